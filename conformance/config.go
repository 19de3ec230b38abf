package conformance

import (
	"io"
	"regexp"
	"time"
)

// Config holds the settings that [RunVectors], [RunController] and [RunAgent] share. Every field is optional.
type Config struct {
	// Filter selects the checks to run by their id, which has the form "SUITE/NAME". It must match at
	// least one. Nil selects all.
	Filter *regexp.Regexp

	// KnownFailures lists the ids of the checks that may fail. Blank entries and comments that start with
	// "#" are ignored, so you can pass the lines of a file. An id that does not exist is an error.
	KnownFailures []string

	// Strict makes every unsupported check fail.
	Strict bool

	// Timeout is how long to wait for each reply of an adapter or a controller, and for each request of an
	// agent. The default is 30 seconds for an adapter, and 20 seconds for the others.
	//
	// A run against a controller or an agent stops after 55 seconds if a check has failed, and otherwise
	// after 275. A longer Timeout, or a lower [Agent.Parallel], extends both in proportion.
	Timeout time.Duration

	// Output receives each failure, and then a table of the suites. Nil discards them.
	Output io.Writer
}

// Result is the outcome of a run. Each list holds the ids of checks or vectors, in the order in which they began.
type Result struct {
	// OK is true when the run finished, something passed, and nothing failed.
	OK bool

	// Passed lists the checks that passed.
	Passed []string

	// Failed lists the checks that failed and are not in [Config.KnownFailures].
	Failed []string

	// Unsupported lists the checks of optional behaviour that the implementation lacks. They count
	// neither as passed nor as failed.
	Unsupported []string

	// Known lists the checks that failed and are in [Config.KnownFailures].
	Known []string
}

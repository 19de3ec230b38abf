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

	// KnownFailures lists the ids of the checks that may fail. An entry may be blank or end in a comment
	// from "#", so the lines of a file fit as they are. An id that does not exist is an error.
	KnownFailures []string

	// Timeout is how long to wait for each reply of an adapter or a controller, and for each request of an
	// agent. The default is 30 seconds for an adapter, and otherwise 20.
	//
	// A run against a controller or an agent stops after 55 seconds. A Timeout above 20 seconds extends
	// that in proportion.
	Timeout time.Duration

	// Output receives each failure, and then a table of the suites. Nil discards them.
	Output io.Writer
}

// Result is the verdict of a run. Each list holds ids, in the order of the checks.
type Result struct {
	// OK is true when the run finished, something passed, and nothing failed.
	OK bool

	// Passed lists the checks that passed.
	Passed []string

	// Failed lists those that failed, except the known failures.
	Failed []string

	// Unsupported lists the checks of optional behaviour that the implementation lacks. They prove nothing.
	Unsupported []string

	// Known lists the checks that failed and are in [Config.KnownFailures].
	Known []string
}

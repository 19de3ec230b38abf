// Package runner runs a list of checks and reports how they went. It serves the vectors and both HTTP
// suites: it applies the filter and the known failures, prints the table, and runs the programs under test.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"
)

// A run goes on after a [Breakdown], but not for ever.
const (
	maxBreakdownsInARow = 3
	maxBreakdowns       = 20
)

// Config mirrors conformance.Config, which documents the fields.
type Config struct {
	Filter        *regexp.Regexp
	KnownFailures []string
	Timeout       time.Duration
	Output        io.Writer
}

// Result mirrors conformance.Result, which documents the fields.
type Result struct {
	OK                                 bool
	Passed, Failed, Unsupported, Known []string
}

// Check is one vector, or one scenario of an HTTP suite.
type Check struct {
	ID  string // "SUITE/NAME"
	Why string

	// Run returns nil for a pass. An error is a failure, unless it is an [Unsupported] or an [Abort].
	Run func(context.Context) error
}

// Unsupported is the outcome of a check of something optional that the subject lacks. It says what, or is empty.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Breakdown is a failure that the checks after it are likely to share, such as a crash.
type Breakdown struct{ error }

// Broke marks err as a [Breakdown].
func Broke(err error) error { return Breakdown{err} }

// Abort ends a run without a verdict, because the subject cannot be started or reached.
type Abort struct{ Cause error }

func (a Abort) Error() string { return a.Cause.Error() }

// Plan is what to run.
type Plan struct {
	Subject string  // "adapter", "controller" or "agent"
	Noun    string  // "vector" or "check"
	Checks  []Check // those of one suite are adjacent

	Parallel int           // how many checks run at once; 0 is 1
	Limit    time.Duration // for the whole run; 0 is none
	Finish   func() error  // runs after the last check, and may fail the run
}

// DefaultHTTPTimeout is the timeout of the HTTP suites. It allows for a back-off of 15 seconds.
const DefaultHTTPTimeout = 20 * time.Second

// HTTPLimit returns how long an HTTP suite may run: 55 seconds, and more in proportion for a longer timeout.
func HTTPLimit(timeout time.Duration) time.Duration { return max(timeout, DefaultHTTPTimeout) / 4 * 11 }

// Run prints each failure and then a table of the suites. An error means that there is no verdict.
func Run(ctx context.Context, plan Plan, cfg Config) (Result, error) {
	if cfg.Timeout < 0 {
		return Result{}, errors.New("the timeout must not be negative")
	}
	known, err := plan.parseKnown(cfg.KnownFailures)
	if err != nil {
		return Result{}, err
	}
	if plan.Checks, err = plan.filter(cfg.Filter); err != nil {
		return Result{}, err
	}
	results := &tally{out: cmp.Or(cfg.Output, io.Discard), noun: plan.Noun, known: known}
	complete, err := plan.runChecks(ctx, results)
	if err != nil {
		return Result{}, err
	}
	if complete && plan.Finish != nil {
		if err := plan.Finish(); err != nil {
			fmt.Fprintf(results.out, "FAIL after the last reply\n%s\n\n", Indent(err.Error()))
			complete = false
		}
	}
	results.print()
	results.total.OK = complete && len(results.total.Passed) > 0 && len(results.total.Failed) == 0
	return results.total, nil
}

// runChecks records the outcomes in the order of the checks, and reports whether it got to the last one.
func (p Plan) runChecks(ctx context.Context, results *tally) (complete bool, err error) {
	var running sync.WaitGroup
	defer running.Wait()
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if p.Limit > 0 {
		defer time.AfterFunc(p.Limit, func() { cancel(fmt.Errorf("the run reached its time limit of %v", p.Limit)) }).Stop()
	}

	outcomes := make(chan chan error, len(p.Checks))
	running.Go(func() { p.startChecks(limited, &running, outcomes) })
	var done, breakdowns, inARow int
	for outcome := range outcomes {
		check, err := p.Checks[done], <-outcome
		done++
		if ctx.Err() != nil {
			break
		}
		if abort, ok := errors.AsType[Abort](err); ok {
			return false, abort.Cause
		}
		results.record(check, err)
		if _, broke := errors.AsType[Breakdown](err); !broke {
			inARow = 0
		} else if !results.known[check.ID] {
			breakdowns, inARow = breakdowns+1, inARow+1
		}
		if inARow == maxBreakdownsInARow || breakdowns == maxBreakdowns {
			fmt.Fprintf(results.out, "The %s broke down %d times; %d %ss were not run.\n\n", p.Subject, breakdowns, len(p.Checks)-done, p.Noun)
			return false, nil
		}
	}
	if ctx.Err() != nil {
		return false, fmt.Errorf("stopped at %s: %w", p.Checks[max(done-1, 0)].ID, context.Cause(ctx))
	}
	if done < len(p.Checks) {
		fmt.Fprintf(results.out, "The run reached its time limit of %v; %d %ss were not run.\n\n", p.Limit, len(p.Checks)-done, p.Noun)
	}
	return done == len(p.Checks), nil
}

// startChecks starts the checks in order until ctx ends, and sends a channel for the outcome of each. The
// first one runs alone, so that a command which compiles itself, such as "go run", does so once.
func (p Plan) startChecks(ctx context.Context, running *sync.WaitGroup, outcomes chan<- chan error) {
	defer close(outcomes)
	slots := make(chan struct{}, max(p.Parallel, 1))
	for i, check := range p.Checks {
		slots <- struct{}{}
		if ctx.Err() != nil {
			return
		}
		outcome := make(chan error, 1)
		outcomes <- outcome
		run := func() {
			outcome <- check.Run(ctx)
			<-slots
		}
		if i == 0 {
			run()
		} else {
			running.Go(run)
		}
	}
}

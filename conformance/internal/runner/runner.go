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
	Strict        bool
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
	Subject string // "adapter", "controller" or "agent"
	Noun    string // "vector" or "check"
	Checks  []Check

	Parallel int          // how many checks run at once; 0 is 1
	Finish   func() error // runs after the last check, and may fail the run

	// Limit is when a run that has a failure ends; 0 is never. One without goes on for up to five times
	// as long, so that a busy machine does not fail a subject that is right.
	Limit time.Duration
}

// DefaultHTTPTimeout is the timeout of the HTTP suites. It allows for a back-off of 15 seconds.
const DefaultHTTPTimeout = 20 * time.Second

// HTTPLimit returns the limit of an HTTP suite: 55 seconds, and more in proportion for a longer timeout.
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
	results := &tally{out: cmp.Or(cfg.Output, io.Discard), noun: plan.Noun, known: known, strict: cfg.Strict}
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

// errCut is the outcome of a check that the end of the run interrupted.
var errCut = errors.New("the check was not finished")

// runChecks records the outcomes in the order of the checks, and reports whether all were finished.
func (p Plan) runChecks(ctx context.Context, results *tally) (complete bool, err error) {
	var running sync.WaitGroup
	defer running.Wait()
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	start, onFailure := time.Now(), func() {}
	if p.Limit > 0 {
		limit := time.AfterFunc(5*p.Limit, cancel)
		defer limit.Stop()
		onFailure = func() { limit.Reset(p.Limit - time.Since(start)) }
	}

	outcomes := make(chan chan error, len(p.Checks))
	running.Go(func() {
		p.startChecks(limited, &running, outcomes, func(check Check) error {
			err := check.Run(limited)
			if err != nil && limited.Err() != nil {
				return errCut
			}
			if results.fails(check, err) {
				onFailure()
			}
			return err
		})
	})
	var seen, done, breakdowns, inARow int
	for outcome := range outcomes {
		check, err := p.Checks[seen], <-outcome
		seen++
		if ctx.Err() != nil {
			break
		}
		if abort, ok := errors.AsType[Abort](err); ok {
			return false, abort.Cause
		}
		if errors.Is(err, errCut) {
			continue
		}
		done++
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
		return false, fmt.Errorf("stopped at %s: %w", p.Checks[max(seen-1, 0)].ID, context.Cause(ctx))
	}
	if done < len(p.Checks) {
		fmt.Fprintf(results.out, "The run reached its time limit after %v; %d %ss were not finished.\n\n", time.Since(start).Round(time.Second), len(p.Checks)-done, p.Noun)
	}
	return done == len(p.Checks), nil
}

// startChecks starts the checks in order until ctx ends, and sends a channel for the outcome of each.
func (p Plan) startChecks(ctx context.Context, running *sync.WaitGroup, outcomes chan<- chan error, run func(Check) error) {
	defer close(outcomes)
	slots := make(chan struct{}, max(p.Parallel, 1))
	for _, check := range p.Checks {
		slots <- struct{}{}
		if ctx.Err() != nil {
			return
		}
		outcome := make(chan error, 1)
		outcomes <- outcome
		running.Go(func() {
			outcome <- run(check)
			<-slots
		})
	}
}

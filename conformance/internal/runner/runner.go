// Package runner runs vectors against an adapter program and reports how it did.
package runner

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// An adapter that breaks down is started again for the next vector, but not without end.
const (
	maxBreakdownsInARow = 3
	maxBreakdowns       = 20
)

// Config says what to run.
type Config struct {
	Command []string
	Timeout time.Duration   // for each reply
	Known   map[string]bool // ids of the vectors that may fail
	Out     io.Writer
}

// Run prints each failure and then a table of the suites. It reports whether something passed and nothing
// failed. Its error means that the adapter could not be started, or that ctx ended.
func Run(ctx context.Context, vectors []vector.Vector, config Config) (bool, error) {
	var (
		running            *process
		results            tally
		breakdowns, inARow int
	)
	defer func() { running.kill() }()

	for i, v := range vectors {
		if running == nil {
			var err error
			if running, err = start(config.Command); err != nil {
				return false, fmt.Errorf("cannot start the adapter: %w", err)
			}
		}
		reply, err := running.ask(ctx, v.Line(), config.Timeout)
		if ctx.Err() != nil {
			return false, fmt.Errorf("stopped at %s: %w", v.ID(), context.Cause(ctx))
		}
		if err == nil {
			inARow = 0
			results.record(config, v, vector.Unsupported(reply), v.Judge(reply))
			continue
		}
		running = nil // ask has ended it
		results.record(config, v, false, []string{err.Error()})
		if config.Known[v.ID()] {
			continue
		}
		if breakdowns, inARow = breakdowns+1, inARow+1; inARow == maxBreakdownsInARow || breakdowns == maxBreakdowns {
			fmt.Fprintf(config.Out, "The adapter broke down %d times; %d vectors were not run.\n\n", breakdowns, len(vectors)-i-1)
			break
		}
	}
	ended := running.finish(config.Timeout)
	if ended != nil {
		fmt.Fprintf(config.Out, "FAIL after the last reply\n%s\n\n", indent(ended.Error()))
	}
	results.print(config.Out)
	return results.total[passed] > 0 && results.total[failed] == 0 && ended == nil, nil
}

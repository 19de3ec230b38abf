package conformance

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// Config holds the settings of a run.
type Config struct {
	// KnownFailures lists the ids that may fail.
	KnownFailures []string

	// Timeout is how long to wait for each reply. The default is 30 seconds.
	Timeout time.Duration

	// Output receives each failure, and then a table of the suites. Nil discards them.
	Output io.Writer
}

// RunVectors starts the adapter that command names, and runs vectors, from [Vectors], against it. It reports
// whether something passed and nothing failed. An error means that the adapter could not be started, or
// that ctx ended.
func RunVectors(ctx context.Context, command []string, vectors []Vector, cfg Config) (bool, error) {
	if len(command) == 0 {
		return false, errors.New("cannot start the adapter: the command is empty")
	}
	config := runner.Config{
		Command: command, Timeout: cmp.Or(cfg.Timeout, 30*time.Second), Known: map[string]bool{}, Out: cmp.Or(cfg.Output, io.Discard),
	}
	for _, id := range cfg.KnownFailures {
		config.Known[id] = true
	}
	sources := make([]vector.Vector, len(vectors))
	for i, v := range vectors {
		sources[i] = v.source
	}
	return runner.Run(ctx, sources, config)
}

// ServeAdapter is this library's adapter. It answers each line of in with one line on out, until in ends.
func ServeAdapter(in io.Reader, out io.Writer) error { return adapter.Serve(in, out) }

package runner_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
)

// sleepers returns a plan whose checks pass after the given numbers of seconds.
func sleepers(seconds ...time.Duration) runner.Plan {
	plan := runner.Plan{Noun: "check", Limit: runner.HTTPLimit(0)}
	for i, n := range seconds {
		plan.Checks = append(plan.Checks, runner.Check{ID: fmt.Sprint("s/", i), Run: func(ctx context.Context) error {
			select {
			case <-time.After(n * time.Second):
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}})
	}
	return plan
}

func TestParallelChecksAreReportedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan, start := sleepers(1, 9, 3, 3, 3), time.Now()
		plan.Parallel = 2
		result, err := runner.Run(t.Context(), plan, runner.Config{})
		require.NoError(t, err)
		require.Equal(t, runner.Result{OK: true, Passed: []string{"s/0", "s/1", "s/2", "s/3", "s/4"}}, result)
		require.Equal(t, 10*time.Second, time.Since(start), "the first alone, and then the longest beside the rest")
	})
}

func TestAnHTTPSuiteEndsWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		start := time.Now()
		result, err := runner.Run(t.Context(), sleepers(19, 19, 19, 19), runner.Config{KnownFailures: []string{"s/2"}, Output: &out})
		require.NoError(t, err)
		require.Equal(t, runner.Result{Passed: []string{"s/0", "s/1"}, Known: []string{"s/2"}}, result, "an unfinished run is not OK")
		require.Equal(t, 55*time.Second, time.Since(start))
		require.Contains(t, out.String(), "time limit of 55s; 1 checks were not run")
	})
}

func TestAnInterruptedRunHasNoVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupt := errors.New("interrupt")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 3*time.Second, interrupt)
		defer cancel()
		_, err := runner.Run(ctx, sleepers(2, 2, 2), runner.Config{})
		require.ErrorIs(t, err, interrupt)
		require.ErrorContains(t, err, "stopped at s/1")
	})
}

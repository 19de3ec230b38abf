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

// sleepers returns a plan whose checks pass after the given numbers of seconds, or fail if that is negative.
func sleepers(seconds ...time.Duration) runner.Plan {
	plan := runner.Plan{Noun: "check", Limit: runner.HTTPLimit(0)}
	for i, n := range seconds {
		plan.Checks = append(plan.Checks, runner.Check{ID: fmt.Sprint("s/", i), Run: func(ctx context.Context) error {
			select {
			case <-time.After(n.Abs() * time.Second):
				if n < 0 {
					return errors.New("wrong")
				}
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
		require.Equal(t, 10*time.Second, time.Since(start), "the longest beside the rest")
	})
}

func TestTheTimeLimit(t *testing.T) {
	for name, c := range map[string]struct {
		seconds []time.Duration
		known   []string
		want    runner.Result
		took    time.Duration
	}{
		"a run with a failure ends within a minute": {[]time.Duration{-19, 19, 19, 19}, nil, runner.Result{Passed: []string{"s/1"}, Failed: []string{"s/0"}}, 55},
		"or at its first failure after that":        {[]time.Duration{50, -19, 19}, nil, runner.Result{Passed: []string{"s/0"}, Failed: []string{"s/1"}}, 69},
		"a slow run without one goes on":            {[]time.Duration{-50, 50}, []string{"s/0"}, runner.Result{OK: true, Passed: []string{"s/1"}, Known: []string{"s/0"}}, 100},
		"but not for ever":                          {[]time.Duration{200, 200}, nil, runner.Result{Passed: []string{"s/0"}}, 275},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			start := time.Now()
			result, err := runner.Run(t.Context(), sleepers(c.seconds...), runner.Config{KnownFailures: c.known, Output: &out})
			require.NoError(t, err)
			require.Equal(t, c.want, result, name)
			require.Equal(t, c.took*time.Second, time.Since(start), name)
			require.Equal(t, !result.OK, strings.Contains(out.String(), "were not finished"), name)
		})
	}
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

func TestAStrictRunFailsWhatIsUnsupported(t *testing.T) {
	plan := sleepers(0)
	for _, id := range []string{"t/1", "s/2"} {
		plan.Checks = append(plan.Checks, runner.Check{ID: id, Run: func(context.Context) error { return runner.Unsupported("it has no heartbeat") }})
	}
	var out strings.Builder
	result, err := runner.Run(t.Context(), plan, runner.Config{Strict: true, KnownFailures: []string{"s/2"}, Output: &out})
	require.NoError(t, err)
	require.Equal(t, runner.Result{Passed: []string{"s/0"}, Failed: []string{"t/1"}, Known: []string{"s/2"}}, result)
	require.Contains(t, out.String(), "fails a strict run: it has no heartbeat")
	require.Regexp(t, `\ns +1 +0 +0 +1\nt +0 +1 +0 +0\ntotal`, out.String())
}

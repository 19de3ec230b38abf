package agentsuite_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
)

type outcome struct {
	runner.Result
	out string
	err error
}

// start runs the checks that match filter in the background. They mostly wait, so the tests start all
// their runs at once, which t.Parallel would not allow.
func start(t *testing.T, agent agentsuite.Agent, filter string, timeout time.Duration) (wait func() outcome) {
	wait = sync.OnceValue(func() outcome {
		var out strings.Builder
		result, err := agentsuite.Run(t.Context(), agent, runner.Config{Filter: regexp.MustCompile(filter), Timeout: timeout, Output: &out})
		return outcome{result, out.String(), err}
	})
	go wait()
	return wait
}

func TestEachWrongAgentFailsTheCheckForItsFault(t *testing.T) {
	t.Parallel()
	cases := []struct{ fault, id, says string }{
		{"stamps seconds", "reports/accepted", "in Unix milliseconds"},
		{"sends another token", "reports/accepted", "the token that the agent was given"},
		{"never counts", "reports/accepted", "want the next sequence"},
		{"needs the heartbeat endpoint", "reports/accepted", "heartbeat: status 404"},
		{"has a fixed session id", "reports/random-session", "the same session id"},
		{"reports twice at once", "reports/one-in-flight", "while another was waiting"},
		{"has no timeout", "reports/no-answer", "want the same observation again, and it did not come"},
		{"observes again after a lost reply", "reports/lost-reply", "want the same observation again\n"},
		{"takes 429 for a refusal", "reports/status-429", "want the same observation again\n"},
		{"moves on after an error", "reports/status-503", "want the same observation again\n"},
		{"does not validate receipts", "reports/invalid-receipt", "want the same observation again\n"},
		{"does not bind receipts", "reports/unbound-digest", "want the same observation again\n"},
		{"leaves the session after a race", "reports/acceptance-race", "want the same observation again\n"},
		{"never leaves its session", "reports/session-retired", "want a new session"},
		{"keeps its sequence in a new session", "reports/sequence-gap", "want a new session at sequence 1"},
		{"repeats an untimely observation", "reports/observation-too-old", "want the same session and sequence, with a new"},
		{"counts a rejection", "reports/observation-from-future", "want the same session and sequence"},
		{"reads receipts only under 200", "reports/receipt-under-error", "want the next sequence"},
		{"repeats after 401", "reports/status-401", "want the same session and sequence, with a new"},
		{"follows redirects", "reports/redirect", "followed a redirect"},
		{"posts no start", "actions/run", "had not accepted a post of running"},
		{"queues every repeat", "actions/repeated", "took action-1 twice"},
		{"starts when refused", "actions/refused", "had not accepted a post of running"},
		{"insists on a refused result", "actions/refused-result", "want a post of running for action-2, and it did not come"},
		{"takes no answer for a yes", "actions/lost-start", "had not accepted a post of running"},
		{"posts a result once", "actions/lost-result", "want a post of succeeded for action-1, and it did not come"},
		{"runs invalid actions", "actions/invalid", "want failed for action-1"},
		{"ignores invalid actions", "actions/unknown", "want failed for action-1"},
		{"validates the reply as a whole", "actions/no-id", "want a post of running for action-2"},
		{"refuses unknown members", "actions/unknown-members", "want a post of running for action-1"},
		{"fails what it has finished", "actions/offered-again", "want the same result again"},
		{"sends a negative reading", "samples/refused", "$.sample.memoryUsedMB"},
		{"stops sampling after an error", "samples/status-503", "want another sample"},
	}
	var waits []func() outcome
	for _, c := range cases {
		waits = append(waits, start(t, modelWith(c.fault), "^"+c.id+"$", 4*time.Second))
	}
	for i, c := range cases {
		t.Run(c.fault, func(t *testing.T) {
			got := waits[i]()
			require.NoError(t, got.err)
			require.Equal(t, []string{c.id}, got.Failed, got.out)
			require.Contains(t, got.out, c.says)
			require.NotRegexp(t, `"nodeToken":"(Bearer:)?[A-Z2-7]{8}`, got.out)
		})
	}
}

// A busy machine's delays look like pauses, and then the checks pass. So this test does not run in parallel
// with the others, and tries again until a check has caught the agent.
func TestAnAgentThatNeverPausesFails(t *testing.T) {
	for _, id := range []string{"reports/back-off", "reports/next-interval"} {
		var got outcome
		for deadline := time.Now().Add(time.Minute); got.Failed == nil && got.err == nil && time.Now().Before(deadline); {
			got = start(t, modelWith("never pauses"), id, 0)()
		}
		require.NoError(t, got.err)
		require.Equal(t, []string{id}, got.Failed, got.out)
		require.Contains(t, got.out, "without a pause")
	}
}

// Without a fault the model passes, so it is the faults that the checks catch.
func TestCorrectAgentsPass(t *testing.T) {
	t.Parallel()
	full, least := start(t, modelWith(""), "", 0), start(t, modelWith("does only what it must"), "actions/|retry-after", 0)
	require.True(t, full().OK, full().out)
	require.Empty(t, full().Unsupported)
	require.True(t, least().OK, least().out)
	require.Equal(t, []string{"reports/retry-after", "actions/offered-again"}, least().Unsupported)
}

func TestTheReportsOfAV1AgentAreUnsupported(t *testing.T) {
	t.Parallel()
	got := start(t, modelWith("reports in V1"), "^(reports/accepted|actions/run)$", 0)()
	require.Equal(t, runner.Result{OK: true, Passed: []string{"actions/run"}, Unsupported: []string{"reports/accepted"}}, got.Result, got.out)
}

func TestAnAgentThatEndsStopsTheRunEarly(t *testing.T) {
	t.Parallel()
	got := start(t, agentsuite.Agent{Run: func(_ context.Context, s agentsuite.Settings) error {
		return errors.New("cannot use " + s.Token.Reveal())
	}}, "", 0)()
	require.Len(t, got.Failed, 3)
	require.Contains(t, got.out, "must run until it is stopped (Run returned cannot use [redacted])")
}

func TestWrongSettingsGiveNoVerdict(t *testing.T) {
	require.ErrorContains(t, start(t, agentsuite.Agent{}, "", 0)().err, "either Command or Run")
	require.ErrorContains(t, start(t, agentsuite.Agent{Command: []string{t.TempDir()}}, "", 0)().err, "cannot start the agent")
}

package agentsuite_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// busy is a machine that holds up a request, and then its reply, for up to this long.
const busy = 150 * time.Millisecond

// run runs the checks that match filter on a fake clock, by which they must end within a minute.
func run(t *testing.T, stall time.Duration, filter string, agent func(*network) agentsuite.Agent) (result runner.Result, out string) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		var err error
		start := time.Now()
		result, err = agentsuite.Run(t.Context(), agent(newNetwork(stall)), runner.Config{Filter: regexp.MustCompile(filter), Output: &text})
		require.NoError(t, err)
		require.Less(t, time.Since(start), time.Minute)
		out = text.String()
		time.Sleep(time.Second) // for the servers' goroutines to end
	})
	require.NotRegexp(t, `(Token":"|token=|TOKEN=)[A-Z2-7]{8}`, out)
	return result, out
}

func with(faults ...string) func(*network) agentsuite.Agent {
	return func(n *network) agentsuite.Agent { return modelWith(n, faults...) }
}

type wrongAgent struct{ fault, id, says string }

// inEach gives a fault to one kind of request at a time.
func inEach(kinds, fault, check, says string) (agents []wrongAgent) {
	for kind := range strings.FieldsSeq(kinds) {
		agents = append(agents, wrongAgent{fault + " in " + kind, kind + "/" + check, says})
	}
	return agents
}

const (
	posts = "claims results"
	all   = "reports samples " + posts
)

func wantEachToFail(t *testing.T, stall time.Duration, groups ...[]wrongAgent) {
	for _, group := range groups {
		for _, c := range group {
			t.Run(c.fault, func(t *testing.T) {
				t.Parallel()
				result, out := run(t, stall, "^"+c.id+"$", with(c.fault))
				require.Equal(t, []string{c.id}, result.Failed, out)
				require.Regexp(t, c.says, out)
			})
		}
	}
}

func TestAFaultInAnyKindOfRequestFails(t *testing.T) {
	const silent = "did not come within 20s"
	wantEachToFail(t, 0,
		inEach(all, "follows 301 to 303", "redirect", "after status 301: the agent followed a redirect"),
		inEach(all, "follows 307 and 308", "redirect", "after status 307: the agent followed a redirect"),
		inEach(all, "has no timeout", "no-answer", "after a request that hangs: .*"+silent),
		inEach(all, "times only the headers", "no-answer", "never ends: .*"+silent),
		inEach(all, "times each read", "no-answer", "never ends: .*"+silent),
		inEach(all, "dies when a reply breaks off", "lost-reply", silent),
		inEach(all, "dies on a reply that is not JSON", "invalid-reply", silent),
		inEach(all, "reads JSON leniently", "invalid-reply", "no object|duplicate member|action-of-an-invalid-reply"),
		inEach(all, "stops after a 401", "client-error", "after status 401: .*"+silent),
		inEach(all, "logs error pages", "server-error", "output holds the token"),
		inEach(all, "shortens before it masks", "server-error", "output holds the token"),
		inEach(all, "stops reading after the value", "invalid-reply", "after a reply with data after"),
		inEach("samples "+posts, "repairs bad UTF-8", "invalid-reply", "after a reply that is not UTF-8"),
		inEach("samples "+posts, "does not look at message", "invalid-reply", "after a reply whose message"),
		inEach(all, "puts the token in the URL", "lost-reply", "the URL holds the token"),
		inEach(all, "puts the token in a header", "lost-reply", "the header Authorization holds the token"),
		inEach(all, "sends a form's content type", "lost-reply", "want Content-Type application/json"),
		inEach(all, "gives up after five tries", "outage", "failure 5 in a row"),
		inEach(all, "gives up after twenty tries", "outage", "failure 20 in a row"),
		inEach(all, "reads Retry-After only under 503", "retry-after", "after status 429 .* too early"),
		inEach(all, "takes Retry-After for milliseconds", "retry-after", "after status 503 .* too early"),
		inEach(all, "ignores a date in Retry-After", "retry-after", "GMT: .* too early"),
		inEach(all, "dies on a malformed Retry-After", "retry-after", "soon: .*"+silent),
		inEach(all, "retries every 500 ms", "back-off", "want pauses"),
		inEach(all, "does not pause after a lost reply", "back-off", "closed connection: want pauses"),
		inEach("samples "+posts, "reads an answer under an error status", "server-error", "after status 500|action-of-an-invalid-reply"),
		inEach(posts, "gives up after a 4xx", "client-error", "after status 400: .*"+silent),
		inEach(posts, "gives up after a redirect", "redirect", silent),
		inEach(posts, "takes any 200 for a yes", "invalid-reply", "after a web page"),
		inEach("reports samples heartbeat", "stamps seconds", "lost-reply", "(observedAt|timestamp|checkedAt) must be the current time in Unix milliseconds"),
		inEach("reports samples", "waits an interval first", "at-once", silent),
		inEach("heartbeat", "follows 301 to 303", "redirect-302", "followed a redirect"),
		inEach("heartbeat", "follows 307 and 308", "redirect-307", "followed a redirect"),
		inEach("heartbeat", "logs error pages", "server-error", "output holds the token"),
	)
}

func TestEachOtherFaultFails(t *testing.T) {
	const same, notAccepted = "want the same observation again, but ", "no post of running had been accepted"
	wantEachToFail(t, 0, []wrongAgent{
		{"prints its settings", "reports/accepted", "output holds the token"},
		{"never counts", "reports/accepted", "observationSequence is 1, not 2"},
		{"does not escape the token", "reports/odd-token", "the request is invalid"},
		{"has a fixed session id", "reports/random-session", "the same reporterSessionId"},
		{"reports twice at once", "reports/one-in-flight", "while another was waiting"},
		{"sends one request at a time", "reports/one-in-flight", "samples, which wait for nothing else"},
		{"sends one request at a time", "samples/side-by-side", "observations, which wait for nothing else"},
		{"sends one request at a time", "heartbeat/no-answer", "samples, which wait for nothing else"},
		{"stamps a retry anew", "reports/lost-reply", same + "observedAt differs"},
		{"takes 429 for a refusal", "reports/server-error", "after status 429: " + same},
		{"moves on after an error", "reports/server-error", same + "observationSequence differs"},
		{"repeats after 401", "reports/client-error", "after status 401: .* observedAt is no later"},
		{"does not bind $.nodeId", "reports/unbound-receipt", `nodeId "another`},
		{"does not bind $.reporterSessionId", "reports/unbound-receipt", `reporterSessionId "another`},
		{"does not bind $.observationSequence", "reports/unbound-receipt", "observationSequence 1 "},
		{"does not bind $.observationDigest", "reports/unbound-receipt", `observationDigest "sha256:0`},
		{"does not bind a rejection", "reports/unbound-receipt", "after sequence-gap"},
		{"ignores a receipt's unknown members", "reports/invalid-receipt", "addedLater"},
		{"takes true for a number", "reports/invalid-receipt", "targetGenerationAtAcceptance true"},
		{"takes 0 for absent", "reports/accepted", "targetGenerationAtAcceptance 0 .*want the next sequence"},
		{"knows only 500 to 504", "reports/server-error", "after status 520: " + same},
		{"reads JSON leniently", "reports/spelling", "want the next sequence"},
		{"needs Content-Length", "reports/spelling", "want the next sequence"},
		{"reads 64 KiB of a reply", "actions/spelling", "want a post of running"},
		{"leaves the session after a race", "reports/acceptance-race", same},
		{"stays in its session when stale", "reports/new-session", "after sequence-stale"},
		{"keeps its sequence in a new session", "reports/new-session", "observationSequence is 2, not 1"},
		{"repeats an untimely observation", "reports/untimely", "observedAt is no later"},
		{"counts a rejection", "reports/untimely", "observationSequence is 3, not 2"},
		{"reads receipts only under 2xx", "reports/receipt-under-error", "want the next sequence"},
		{"takes an invalid receipt under 400 for a refusal", "reports/receipt-under-error", "under status 400: " + same},
		{"sends a negative reading", "samples/refused", `\$.sample.memoryUsedMB`},
		{"stops when a sample is refused", "samples/refused", "want another sample"},
		{"sends a sample again", "samples/server-error", "the same sample twice"},
		{"sends a heartbeat again", "heartbeat/server-error", "the same heartbeat twice"},
		{"retries a heartbeat like a sample", "heartbeat/lost-reply", "one heartbeat a minute"},
		{"posts no start", "actions/run", notAccepted},
		{"runs before it claims", "actions/run", notAccepted},
		{"starts when refused", "actions/refused", notAccepted},
		{"takes any 200 for a yes in claims", "actions/refused", notAccepted},
		{"fails an action when refused", "actions/refused", "failed for action-1, although its claim was refused"},
		{"insists when refused in claims", "actions/refused", "want a post of running for action-2"},
		{"insists when refused in results", "actions/refused-result", "after its result was answered"},
		{"queues every repeat", "actions/repeated", "after its result was answered"},
		{"runs actions side by side", "actions/one-at-a-time", "action-2"},
		{"acts in its sampling loop", "actions/one-at-a-time", "samples, which wait for nothing else"},
		{"stops reporting while it runs", "actions/one-at-a-time", "an observation while a handler is running"},
		{"runs the newest action first", "actions/many", "listed earlier"},
		{"sorts actions by requestedAt", "actions/many", "listed earlier"},
		{"allows no colon in an id", "actions/ids", "listed earlier"},
		{"ignores an id's case", "actions/ids", "listed earlier"},
		{"lets an id end in a line break", "actions/no-id", `\$.actionId`},
		{"remembers 50 actions", "actions/many", "claimed action-1 again"},
		{"remembers no action", "actions/offered-again", "claimed action-1 again"},
		{"remembers only successes", "actions/handler-fails", "claimed action-1 again"},
		{"posts every old result as a success", "actions/handler-fails", "status differs"},
		{"reports every run as a success", "actions/handler-fails", "want a post of failed for action-1, got succeeded"},
		{"tries a failed handler again", "actions/handler-fails", "after it had run"},
		{"does not mask a handler's output", "actions/handler-output", "other than nodeToken holds the token"},
		{"does not mask a handler's error", "actions/handler-output", "other than nodeToken holds the token"},
		{"masks the first token only", "actions/handler-output", "other than nodeToken holds the token"},
		{"shortens a result before it masks", "actions/handler-output", "other than nodeToken holds the token"},
		{"does not shorten a result", "actions/handler-output", `\$.resultText`},
		{"runs invalid actions", "actions/invalid", "must not run"},
		{"ignores invalid actions", "actions/unknown", "want a post of failed for action-1"},
		{"reports an invalid action once", "actions/unknown", "after status 503: want a post of failed"},
		{"runs another node's action", "actions/another-node", "must not run"},
		{"runs actions that are not pending", "actions/not-pending", "no valid reply listed as pending"},
		{"validates the reply as a whole", "actions/no-id", "want a post of running"},
		{"takes any string for an id", "actions/no-id", `\$.actionId`},
		{"refuses unknown members in actions", "actions/unknown-members", "got failed"},
		{"refuses unknown members in samples", "actions/unknown-members", "want a post of running"},
		{"refuses unknown members in claims", "actions/unknown-members", "got running"},
		{"refuses unknown members in results", "actions/unknown-members", "after its result was answered"},
		{"derives its claimId from the action", "actions/claim-id", "the same claimId"},
		{"has one claimId", "actions/run", "used for another action"},
		{"leaves the claimId off its result", "actions/run", "claimId differs"},
		{"makes a claimId for each attempt", "claims/lost-reply", "claimId differs"},
	})
}

// The machine's delays are longer than a right agent's first pauses, and must not pass for pauses.
func TestABusyMachineHidesNoFaultOfPacing(t *testing.T) {
	for _, stall := range []time.Duration{0, busy, 5 * busy} {
		const says = "want pauses|too early"
		wantEachToFail(t, stall,
			inEach(all, "never pauses", "back-off", says),
			inEach(all, "ignores Retry-After", "retry-after", says),
			inEach("reports samples", "ignores its interval", "interval", says),
			[]wrongAgent{
				{"samples at its interval after an error", "samples/back-off", says},
				{"observes at once after a refusal", "reports/next-interval", says},
				{"observes at once after a rejection", "reports/rejected", says},
			})
	}
}

// Without a fault the model passes, so it is the faults that the checks catch.
func TestRightAgentsPass(t *testing.T) {
	for name, c := range map[string]struct {
		stall       time.Duration
		filter      string
		agent       func(*network) agentsuite.Agent
		unsupported []string
	}{
		"this library's":    {0, "", ourAgent, nil},
		"on a busy machine": {busy / 3, "", with(), nil},
		"on a starved one":  {2 * busy, "^(samples|results)/(retry-after|no-answer)", with(), nil},
		"results overtaken": {busy / 3, "^actions/", with("posts results in the background"), nil},
		"slow to try again": {0, "", with("has the longest pauses"), nil},
		"the least": {
			0, "^actions/|credentials|heartbeat/no-answer",
			with("posts results in the background", "does not post a result again", "calls no handler URL", "sends no claimId", "sends no heartbeat", "writes its credentials last"),
			[]string{"actions/one-at-a-time", "actions/offered-again", "actions/handler-fails", "actions/handler-output", "actions/claim-id", "heartbeat/no-answer", "reports/credentials-first"},
		},
		"in V1": {0, "^(reports/accepted|actions/run)$", with("reports in V1"), []string{"reports/accepted"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, out := run(t, c.stall, c.filter, c.agent)
			require.True(t, result.OK, out)
			require.Equal(t, c.unsupported, result.Unsupported)
		})
	}
}

func ourAgent(n *network) agentsuite.Agent {
	return agentsuite.Agent{Listen: n.listen, Run: func(ctx context.Context, s agentsuite.Settings) error {
		transport := n.transport()
		node, err := agent.New(agent.Config{
			Client:              agent.ClientConfig{URL: s.URL, NodeID: s.NodeID, Token: s.Token, RequestTimeout: s.RequestTimeout, Transport: transport},
			ObservationInterval: s.ObservationInterval, SampleInterval: s.SampleInterval,
			Logger: slog.New(slog.NewTextHandler(s.Output, &slog.HandlerOptions{Level: slog.LevelDebug})),
			Observe: func(context.Context) (contract.ObservationV2, error) {
				return contract.NewObservationV2NotMember(), nil
			},
			Sample: func(context.Context) (contract.NodeMetricsSample, error) { return contract.NodeMetricsSample{}, nil },
			Heartbeat: func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) {
				return contract.NodeMetrics{}, contract.NodeRuntimeInfo{}, nil
			},
			Actions: map[contract.NodeActionName]agent.ActionFunc{
				contract.NodeActionNameServeZoneServiceUpdate: func(ctx context.Context, action contract.NodeAction) (string, error) {
					request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.HandlerURL+"/"+action.ID, nil)
					response, err := transport.RoundTrip(request)
					if err != nil {
						return "", err
					}
					defer response.Body.Close()
					output, err := io.ReadAll(response.Body)
					if response.StatusCode != http.StatusOK {
						return "", errors.New(string(output))
					}
					return string(output), err
				},
			},
		})
		if err != nil {
			return err
		}
		return node.Run(ctx)
	}}
}

func TestAnAgentThatEndsStopsTheRunEarly(t *testing.T) {
	result, out := run(t, 0, "", func(n *network) agentsuite.Agent {
		return agentsuite.Agent{Listen: n.listen, Run: func(_ context.Context, s agentsuite.Settings) error {
			return errors.New("cannot use " + s.Token.Reveal())
		}}
	})
	require.Len(t, result.Failed, 3)
	require.Contains(t, out, "must run until it is stopped (Run returned cannot use [redacted])")
}

func TestASilentAgentStopsTheRunWithinAMinute(t *testing.T) {
	result, out := run(t, 0, "", func(n *network) agentsuite.Agent {
		return agentsuite.Agent{Listen: n.listen, Run: func(ctx context.Context, _ agentsuite.Settings) error {
			<-ctx.Done()
			return nil
		}}
	})
	require.NotEmpty(t, result.Failed)
	require.Contains(t, out, "did not come within 20s")
}

func TestWrongSettingsGiveNoVerdict(t *testing.T) {
	_, err := agentsuite.Run(t.Context(), agentsuite.Agent{}, runner.Config{})
	require.ErrorContains(t, err, "either Command or Run")
	_, err = agentsuite.Run(t.Context(), agentsuite.Agent{Command: []string{t.TempDir()}}, runner.Config{})
	require.ErrorContains(t, err, "cannot start the agent")
}

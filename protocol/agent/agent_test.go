package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

func TestRunOnceAtATimeAndAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot")}}
		a, stop := start(t, s.config(t, func(ctx context.Context, _ contract.NodeAction) (string, error) {
			<-ctx.Done()
			time.Sleep(time.Minute)
			return "", nil
		}))
		synctest.Wait()
		assert.ErrorIs(t, a.Run(t.Context()), agent.ErrRunning)
		began := time.Now()
		stop()
		assert.Equal(t, time.Minute, time.Since(began), "Run waits for the handler")

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, a.Run(ctx))
		events := s.events.all()
		assert.Contains(t, events, "a succeeded") // twice, if a reply that lists a overtakes the answer
		assert.Equal(t, []string{"a running", "a ran", "b running", "b ran"},
			slices.DeleteFunc(events, func(event string) bool { return event == "a succeeded" }))
	})
}

// The server stays up, so a connection that the agent kept would show as goroutines at both ends.
func TestCancelLeavesNoGoroutine(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		requests.Add(1)
		if r.URL.Path == contract.MetricsSampleEndpoint {
			fmt.Fprint(w, listing(entry("a", "reboot"), entry("b", "unknown")))
			return
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	before := goleak.IgnoreCurrent()
	_, stop := start(t, agent.Config{
		Client:  agent.ClientConfig{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token)},
		Observe: observeWorker, Sample: sampleIdle, Actions: handlers{"reboot": succeed},
	})
	require.Eventually(t, func() bool { return requests.Load() >= 5 }, time.Minute, 10*time.Millisecond)
	stop()
	goleak.VerifyNone(t, before)
}

func TestTokenReachesNoLogOrError(t *testing.T) {
	// One token has characters that JSON and Go escape, and one is longer than a problem quotes.
	for _, secret := range []string{token, token + `"<\`, token + strings.Repeat("x", 100)} {
		quoted, _ := json.Marshal(secret)
		for name, network := range map[string]transport{
			"echo": func(r *http.Request) (*http.Response, error) {
				body, _ := io.ReadAll(r.Body)
				return respond(400, string(body))
			},
			"in the transport's error": func(r *http.Request) (*http.Response, error) {
				body, _ := io.ReadAll(r.Body)
				return nil, fmt.Errorf("cannot send %s or %q: %w", body, secret, io.EOF)
			},
			"as a member's name": always(200, fmt.Sprintf(`{%s:1,%[1]s:2}`, quoted)),
			"in an action":       always(200, listing(entry("a", "reboot", fmt.Sprintf(`,%s:1,%[1]s:2`, quoted)))),
			"in a message":       always(200, fmt.Sprintf(`{"accepted":false,"message":%s,"pendingActions":[%s]}`, quoted, entry("a", "reboot"))),
			"from the handler":   always(200, listing(entry("a", "reboot"))),
		} {
			synctest.Test(t, func(t *testing.T) {
				var seen logBuffer
				careless := errors.New("with " + secret)
				cfg := agent.Config{
					Client:  clientConfig(network),
					Observe: func(context.Context) (contract.ObservationV2, error) { return contract.ObservationV2{}, careless },
					Sample: func(context.Context) (contract.NodeMetricsSample, error) {
						return contract.NodeMetricsSample{}, careless
					},
					Actions:       handlers{"reboot": func(context.Context, contract.NodeAction) (string, error) { return "", careless }},
					OnObservation: func(o agent.ObservationOutcome) { fmt.Fprintf(&seen, "%+v\n", o) },
					OnAction:      func(o agent.ActionOutcome) { fmt.Fprintf(&seen, "%+v\n", o) },
					OnSample: func(o agent.SampleOutcome) {
						fmt.Fprintf(&seen, "%+v\n", o)
						assert.ErrorIs(t, o.SourceErr, careless)
					},
					Logger: slog.New(slog.NewJSONHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug})),
				}
				cfg.Client.Token = contract.NewSecret(secret)
				runFor(t, 3*time.Second, cfg)
				assert.Contains(t, seen.String(), "reporting failed", name)
				assert.NotContains(t, seen.String(), token, name)
			})
		}
	}
}

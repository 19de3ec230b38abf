package agent_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

const newToken = "Vb81-the-next-token-c0Lm"

// The controller revokes the old token at one moment, and the node gets the new one at another. The action
// ends at 62 s, and each request takes 1 s to arrive.
func TestRotationLosesNoResult(t *testing.T) {
	for name, tt := range map[string]struct{ revoked, set time.Duration }{
		"with overlap":                  {40 * time.Second, 30 * time.Second},
		"while the claim is in flight":  {1500 * time.Millisecond, 1500 * time.Millisecond},
		"while the result is in flight": {62500 * time.Millisecond, 62500 * time.Millisecond},
		"long after the revocation":     {30 * time.Second, 3 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				revoked := time.Now().Add(tt.revoked)
				s := &actionServer{entries: []string{entry("a", "reboot")}}
				cfg := s.config(t, func(context.Context, contract.NodeAction) (string, error) {
					time.Sleep(time.Minute)
					return "used " + token, nil
				})
				sent := observing(t, &cfg, accepting)
				server := cfg.Client.Transport
				cfg.Client.Transport = transport(func(r *http.Request) (*http.Response, error) {
					time.Sleep(time.Second)
					body, _ := io.ReadAll(r.Body)
					if bytes.Contains(body, []byte(token)) && time.Now().After(revoked) {
						return respond(401, "")
					}
					r.Body = io.NopCloser(bytes.NewReader(body))
					return server.RoundTrip(r)
				})
				a, _ := start(t, cfg)
				time.Sleep(tt.set)
				require.NoError(t, a.SetToken(contract.NewSecret(newToken)))
				before := len(sent.all())
				time.Sleep(90 * time.Second)

				assert.Equal(t, []agent.ActionOutcome{
					{ActionID: "a", ActionName: "reboot", Ran: true, Status: "succeeded", ResultText: "used [redacted]"},
				}, s.outcomes.all())
				assert.Greater(t, len(sent.all()), before)
				for i, observation := range sent.all() {
					assert.EqualValues(t, i+1, observation.ObservationSequence, "the session goes on")
				}
			})
		})
	}
}

func TestRetriedObservationHasTheNewTokenAndLogsNeither(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBuffer
		var requests list[contract.ObservationV2Request]
		a, stop := start(t, agent.Config{
			Client: clientConfig(func(r *http.Request) (*http.Response, error) {
				request := decode[contract.ObservationV2Request](t, r)
				requests.add(request)
				time.Sleep(time.Second)
				return nil, fmt.Errorf("cannot send %s", request.NodeToken.Reveal())
			}),
			Observe: observeWorker, Logger: slog.New(slog.NewTextHandler(&log, nil)),
		})
		synctest.Wait()
		require.NoError(t, a.SetToken(contract.NewSecret(newToken)))
		time.Sleep(2 * time.Minute)
		stop()
		first, second := requests.all()[0], requests.all()[1]
		assert.Equal(t, first.Observation, second.Observation)
		assert.Equal(t, []string{token, newToken}, []string{first.NodeToken.Reveal(), second.NodeToken.Reveal()})
		assert.Contains(t, log.String(), "cannot send [redacted]")
		for _, secret := range []string{token, newToken} {
			assert.NotContains(t, log.String()+fmt.Sprintf("%#v", a), secret)
		}
	})
}

func TestMalformedTokenChangesNothing(t *testing.T) {
	client := newClient(t, func(r *http.Request) (*http.Response, error) {
		assert.Equal(t, token, decode[contract.MetricsSampleRequest](t, r).NodeToken.Reveal())
		return respond(200, `{"accepted":true}`)
	})
	for _, bad := range []string{"", newToken + "\r\n", "\uFEFF" + newToken} {
		err := client.SetToken(contract.NewSecret(bad))
		require.ErrorIs(t, err, agent.ErrInvalid)
		assert.NotContains(t, err.Error(), newToken)
	}
	assert.NoError(t, endpoints[contract.MetricsSampleEndpoint](t.Context(), client))
}

func TestConcurrentTokensAreAllHidden(t *testing.T) {
	client := newClient(t, always(200, `{"accepted":false,"message":"secret-0 secret-1 secret-2 secret-3"}`))
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			assert.NoError(t, client.SetToken(contract.NewSecret(fmt.Sprint("secret-", i))))
			assert.NoError(t, endpoints[contract.MetricsSampleEndpoint](t.Context(), client))
		})
	}
	wg.Wait()
	reply, err := client.SendSample(t.Context(), contract.NodeMetricsSample{})
	require.NoError(t, err)
	assert.Equal(t, "[redacted] [redacted] [redacted] [redacted]", reply.Message)
}

func TestSettingsAreLoggedMasked(t *testing.T) {
	client := agent.ClientConfig{URL: "https://controller.invalid", NodeID: nodeID, Token: contract.NewSecret(token), TLSConfig: new(tls.Config)}
	cfg := agent.Config{Client: client, Sample: sampleIdle}
	a, err := agent.New(cfg)
	require.NoError(t, err)
	var text, json bytes.Buffer
	for log, handler := range map[*bytes.Buffer]slog.Handler{&text: slog.NewTextHandler(&text, nil), &json: slog.NewJSONHandler(&json, nil)} {
		for _, value := range []any{client, &client, []agent.ClientConfig{client}, cfg, &cfg} {
			log.Reset()
			slog.New(handler).Info("starting", "value", value, "agent", a, "client", newClient(t, hang))
			assert.NotContains(t, log.String(), token)
			assert.Regexp(t, nodeID+`.*\[redacted]`, log.String(), "%T", value)
		}
	}
}

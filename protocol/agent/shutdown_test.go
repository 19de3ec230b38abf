package agent_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// takeAMinute is a handler that fails if it is interrupted.
func takeAMinute(ctx context.Context, _ contract.NodeAction) (string, error) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Minute):
	}
	return "", ctx.Err()
}

// observing adds a reporter to cfg, whose observations go to answer and are then listed.
func observing(t *testing.T, cfg *agent.Config, answer answer) *list[contract.ObservationV2] {
	others, sent := cfg.Client.Transport, new(list[contract.ObservationV2])
	cfg.Observe = observeWorker
	cfg.Client.Transport = transport(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path != contract.ObservationV2Endpoint {
			return others.RoundTrip(r)
		}
		request := decode[contract.ObservationV2Request](t, r)
		sent.add(request.Observation)
		return answer(r, request)
	})
	return sent
}

func TestShutdownFinishesTheRunningActionAndClaimsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot")}}
		s.answer = func(contract.ActionResultRequest) (*http.Response, error) {
			if len(s.posts.all()) == 2 {
				return nil, io.EOF
			}
			return respond(200, `{"accepted":true}`)
		}
		cfg := s.config(t, takeAMinute)
		sent := observing(t, &cfg, accepting)
		a, _ := start(t, cfg)
		time.Sleep(time.Second)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, a.Shutdown(impatient), context.DeadlineExceeded)
		require.NoError(t, a.Shutdown(t.Context()))
		assert.WithinRange(t, time.Now(), began.Add(time.Minute), began.Add(61*time.Second))
		assert.Equal(t, []string{"a running", "a ran", "a succeeded", "a succeeded"}, s.events.all())
		assert.Equal(t, []agent.ActionOutcome{{ActionID: "a", ActionName: "reboot", Ran: true, Status: "succeeded"}}, s.outcomes.all())
		assert.GreaterOrEqual(t, len(sent.all()), 5, "it reported meanwhile")
		assert.EqualValues(t, "member", sent.all()[len(sent.all())-1].State)
		assert.NoError(t, a.Run(t.Context()), "the first Run has returned, and this one does at once")
	})
}

func TestShutdownDoesNotAbandonAClaimInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot")}}
		s.answer = func(contract.ActionResultRequest) (*http.Response, error) {
			time.Sleep(time.Second)
			return respond(200, `{"accepted":true}`)
		}
		a, _ := start(t, s.config(t, succeed))
		synctest.Wait()
		require.NoError(t, a.Shutdown(t.Context()))
		assert.Equal(t, []string{"a running", "a ran", "a succeeded"}, s.events.all())
	})
}

func TestIdleShutdownDoesNotWaitForTheController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := start(t, agent.Config{Client: clientConfig(hang), Observe: observeWorker, Sample: sampleIdle, Heartbeat: emptyHeartbeat})
		synctest.Wait()
		began := time.Now()
		require.NoError(t, a.Shutdown(t.Context()))
		assert.Zero(t, time.Since(began))
	})
}

// A signal can come between "go Run" and the start of Run.
func TestShutdownBeforeRun(t *testing.T) {
	network, times := arrivals(contract.ObservationV2Endpoint, healthy(t))
	a, err := agent.New(agent.Config{Client: clientConfig(network), Observe: observeWorker})
	require.NoError(t, err)
	require.NoError(t, a.Shutdown(t.Context()))
	require.NoError(t, a.Run(t.Context()))
	assert.Empty(t, times.all())
}

func TestRetireReportsUnknownAtOnceAndNothingAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot")}}
		cfg := s.config(t, takeAMinute)
		sent := observing(t, &cfg, func(r *http.Request, request contract.ObservationV2Request) (*http.Response, error) {
			if request.Observation.State != "unknown" {
				return hang(r)
			}
			return accepting(r, request)
		})
		a, _ := start(t, cfg)
		synctest.Wait()
		require.NoError(t, a.Retire(t.Context()))
		require.NoError(t, a.Retire(t.Context()))
		require.Len(t, sent.all(), 2)
		inFlight, last := sent.all()[0], sent.all()[1]
		assert.NotEqual(t, inFlight.ReporterSessionID, last.ReporterSessionID)
		assert.Equal(t, contract.NewObservationV2Unknown("docker-unavailable").Stamped(last.ReporterSessionID, 1, inFlight.ObservedAt+1), last)
		assert.Equal(t, []string{"a running", "a ran", "a succeeded"}, s.events.all())
	})
}

// A program exits when Run returns.
func TestRunWaitsForTheLastObservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := agent.Config{Client: clientConfig(nil)}
		up := time.Now().Add(10 * time.Second)
		observing(t, &cfg, func(r *http.Request, request contract.ObservationV2Request) (*http.Response, error) {
			if time.Now().Before(up) {
				return nil, io.EOF
			}
			return accepting(r, request)
		})
		var last agent.ObservationOutcome
		cfg.OnObservation = func(o agent.ObservationOutcome) { last = o }
		a, err := agent.New(cfg)
		require.NoError(t, err)
		time.AfterFunc(time.Second, func() { assert.NoError(t, a.Retire(context.Background())) })
		require.NoError(t, a.Run(t.Context()))
		assert.EqualValues(t, "unknown", last.Observation.State)
		assert.EqualValues(t, "accepted", last.Receipt.State)
	})
}

func TestRetireSaysWhenTheNodeStillCounts(t *testing.T) {
	for want, answer := range map[string]answer{"401": failing(401), "observation-too-old": rejecting("observation-too-old"), "deadline": silent} {
		for _, running := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				cfg := agent.Config{Client: clientConfig(nil)}
				observing(t, &cfg, answer)
				a, err := agent.New(cfg)
				require.NoError(t, err)
				if running {
					a, _ = start(t, cfg)
					synctest.Wait()
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				assert.ErrorContains(t, a.Retire(ctx), want)
			})
		}
	}
}

func TestStillRunningActionHoldsUpTheNextButNotShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot"), entry("c", "reboot")}}
		a, _ := start(t, s.config(t, stillRunning))
		time.Sleep(30 * time.Second)
		assert.Equal(t, []string{"a running", "a ran"}, s.events.all())
		assert.Equal(t, []agent.ActionOutcome{{ActionID: "a", ActionName: "reboot", Ran: true, Status: "running"}}, s.outcomes.all())

		require.NoError(t, a.FinishAction(t.Context(), "a", "", nil))
		synctest.Wait()
		require.NoError(t, a.Shutdown(t.Context()))
		assert.ElementsMatch(t, []string{"a running", "a ran", "a succeeded", "b running", "b ran"}, s.events.all())
	})
}

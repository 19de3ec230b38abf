package agent_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// answer is a controller's reaction to one observation.
type answer func(*http.Request, contract.ObservationV2Request) (*http.Response, error)

func accepting(_ *http.Request, r contract.ObservationV2Request) (*http.Response, error) {
	return respond(200, accept(r))
}

func rejecting(code contract.RejectionCode) answer {
	return func(_ *http.Request, r contract.ObservationV2Request) (*http.Response, error) {
		return respond(200, reject(r, code))
	}
}

func failing(status int) answer {
	return func(*http.Request, contract.ObservationV2Request) (*http.Response, error) {
		return respond(status, "no")
	}
}

func silent(r *http.Request, _ contract.ObservationV2Request) (*http.Response, error) { return hang(r) }

// attempt is an observation as a controller got it, and how long after the start.
type attempt struct {
	contract.ObservationV2
	after time.Duration
}

// report runs a reporter against the answers in turn; the last is repeated.
func report(t *testing.T, d time.Duration, cfg agent.Config, answers ...answer) (attempts []attempt, outcomes []agent.ObservationOutcome) {
	began := time.Now()
	cfg.Client = clientConfig(func(r *http.Request) (*http.Response, error) {
		request := decode[contract.ObservationV2Request](t, r)
		attempts = append(attempts, attempt{request.Observation, time.Since(began)})
		return answers[min(len(attempts), len(answers))-1](r, request)
	})
	if cfg.Observe == nil {
		cfg.Observe = observeWorker
	}
	cfg.OnObservation = func(o agent.ObservationOutcome) { outcomes = append(outcomes, o) }
	runFor(t, d, cfg)
	return attempts, outcomes
}

func TestAcceptedObservationsCountUpEveryFifteenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := contract.MillisOf(time.Now())
		slow := agent.Config{Observe: func(ctx context.Context) (contract.ObservationV2, error) {
			time.Sleep(2 * time.Second)
			return observeWorker(ctx)
		}}
		attempts, outcomes := report(t, 47*time.Second+time.Millisecond, slow, accepting)
		require.GreaterOrEqual(t, len(attempts), 4)
		require.Len(t, outcomes, len(attempts))
		assert.LessOrEqual(t, attempts[1].ObservedAt, began+15000)
		for i, got := range attempts {
			at := began
			if i > 0 {
				at = attempts[1].ObservedAt + contract.Millis((i-1)*15000)
			}
			want := contract.NewObservationV2Worker("swarm-1").Stamped(attempts[0].ReporterSessionID, int64(i+1), at)
			assert.Equal(t, want, got.ObservationV2)
			assert.Equal(t, want, outcomes[i].Observation)
			assert.Equal(t, accept(contract.ObservationV2Request{NodeID: nodeID, Observation: want}), outcomes[i].Receipt)
		}
		again, _ := report(t, time.Second, agent.Config{}, accepting)
		assert.NotEqual(t, attempts[0].ReporterSessionID, again[0].ReporterSessionID)
	})
}

func TestSessionRules(t *testing.T) {
	const (
		same           = "the same observation"
		newSession     = "a new session"
		newObservation = "the same sequence"
		nextInterval   = "the same sequence at the next interval"
	)
	for name, tt := range map[string]struct {
		answer answer
		want   string
	}{
		"no answer": {silent, same},
		"no connection": {func(*http.Request, contract.ObservationV2Request) (*http.Response, error) {
			return nil, errors.New("connection refused")
		}, same},
		"another digest": {func(_ *http.Request, r contract.ObservationV2Request) (*http.Response, error) {
			return respond(200, contract.NewAcceptedReceipt(r, contract.Digest("sha256:"+strings.Repeat("0", 64)), 1, 1))
		}, same},
		"408": {failing(408), same}, "429": {failing(429), same}, "500": {failing(500), same}, "503": {failing(503), same},
		"invalid receipt":          {failing(200), same},
		"race":                     {rejecting("acceptance-race"), same},
		"sequence conflict":        {rejecting("sequence-conflict"), newSession},
		"sequence stale":           {rejecting("sequence-stale"), newSession},
		"sequence gap":             {rejecting("sequence-gap"), newSession},
		"session retired":          {rejecting("session-retired"), newSession},
		"session sequence invalid": {rejecting("session-sequence-invalid"), newSession},
		"too old":                  {rejecting("observation-too-old"), newObservation},
		"from the future":          {rejecting("observation-from-future"), newObservation},
		"time not advancing":       {rejecting("observation-time-not-advancing"), newObservation},
		"307":                      {failing(307), nextInterval},
		"400":                      {failing(400), nextInterval},
		"401":                      {failing(401), nextInterval},
		"413":                      {failing(413), nextInterval},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts, outcomes := report(t, 59*time.Second, agent.Config{}, accepting, tt.answer, accepting)
				require.Len(t, outcomes, len(attempts), "the application hears of every outcome")
				assert.NotEqual(t, outcomes[1].Err == nil, outcomes[1].Receipt.Code == "")
				failed, next, after := attempts[1], attempts[2], attempts[3]
				require.EqualValues(t, 2, failed.ObservationSequence)
				assert.GreaterOrEqual(t, next.after-failed.after, 500*time.Millisecond)
				assert.Equal(t, tt.want == nextInterval, next.after-failed.after == 15*time.Second)
				assert.Equal(t, tt.want == same, next.ObservedAt == failed.ObservedAt)
				assert.Equal(t, tt.want == newSession, next.ReporterSessionID != failed.ReporterSessionID)
				if tt.want == newSession {
					assert.EqualValues(t, 1, next.ObservationSequence)
				} else {
					assert.EqualValues(t, 2, next.ObservationSequence)
				}
				assert.Equal(t, next.ReporterSessionID, after.ReporterSessionID)
				assert.Equal(t, next.ObservationSequence+1, after.ObservationSequence)
			})
		})
	}
}

func TestNewSessionAfterFiveMinutesWithoutAnAnswer(t *testing.T) {
	for name, failure := range map[string]answer{"503": failing(503), "silence": silent} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// The wall clock runs backwards, which must not matter.
				began := time.Now()
				cfg := agent.Config{Now: func() time.Time { return began.Add(-time.Since(began)) }}
				attempts, _ := report(t, 330*time.Second, cfg, accepting, failure)
				i := 1
				for ; attempts[i].after < attempts[1].after+300*time.Second; i++ {
					assert.Equal(t, attempts[1].ObservationV2, attempts[i].ObservationV2)
				}
				assert.Less(t, i, 48, "it backs off")
				assert.NotEqual(t, attempts[1].ReporterSessionID, attempts[i].ReporterSessionID)
				assert.EqualValues(t, 1, attempts[i].ObservationSequence)
				assert.LessOrEqual(t, attempts[i].after, attempts[1].after+311*time.Second)
			})
		})
	}
}

func TestRejectionAfterAnOutageIsFollowedAtOnce(t *testing.T) {
	for _, code := range []contract.RejectionCode{contract.RejectionCodeObservationTooOld, contract.RejectionCodeSessionSequenceInvalid} {
		synctest.Test(t, func(t *testing.T) {
			answers := append(slices.Repeat([]answer{failing(503)}, 6), rejecting(code), accepting)
			attempts, _ := report(t, 2*time.Minute, agent.Config{}, answers...)
			assert.LessOrEqual(t, attempts[7].after-attempts[6].after, time.Second, code)
		})
	}
}

func TestLastingRejectionIsNoBusyLoop(t *testing.T) {
	for _, code := range contract.RejectionCode("").Values() {
		synctest.Test(t, func(t *testing.T) {
			attempts, _ := report(t, 10*time.Minute, agent.Config{}, rejecting(code))
			assert.InDelta(t, 62, len(attempts), 23, "a pause of 7.5 to 15 s")
			if code.Retryable() {
				assert.Equal(t, attempts[0].ObservationV2, attempts[len(attempts)-1].ObservationV2)
			}
		})
	}
}

func TestFailingSourceIsReportedAsUnknown(t *testing.T) {
	broken := errors.New("broken")
	queryFailed := contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
	noDocker := contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable)
	returning := func(o contract.ObservationV2, err error) func(context.Context) (contract.ObservationV2, error) {
		return func(context.Context) (contract.ObservationV2, error) { return o, err }
	}
	for name, tt := range map[string]struct {
		observe func(context.Context) (contract.ObservationV2, error)
		want    contract.ObservationV2
		cause   string
		after   time.Duration
	}{
		"error":            {returning(contract.ObservationV2{}, broken), queryFailed, "broken", 0},
		"error and reason": {returning(noDocker, broken), noDocker, "broken", 0},
		"invalid":          {returning(contract.NewObservationV2Worker(""), nil), queryFailed, "invalid observation: $.localSwarmNodeId", 0},
		"panic":            {func(context.Context) (contract.ObservationV2, error) { panic("oh, " + token) }, queryFailed, "Observe panicked: oh, [redacted]", 0},
		"nil in an error":  {returning(noDocker, (*fs.PathError)(nil)), queryFailed, "Observe panicked", 0},
		"hanging": {func(ctx context.Context) (contract.ObservationV2, error) {
			<-ctx.Done()
			return contract.ObservationV2{}, ctx.Err()
		}, queryFailed, "deadline", 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts, outcomes := report(t, 10*time.Second, agent.Config{Observe: tt.observe}, accepting)
				require.NotEmpty(t, attempts)
				assert.Equal(t, tt.want, attempts[0].Stamped("", 0, 0))
				assert.Equal(t, tt.after, attempts[0].after)
				assert.ErrorContains(t, outcomes[0].SourceErr, tt.cause)
			})
		})
	}
}

func TestClockBeforeTheEpochStillReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts, _ := report(t, time.Second, agent.Config{Now: func() time.Time { return time.Time{} }}, accepting)
		require.Len(t, attempts, 1)
		assert.Zero(t, attempts[0].ObservedAt)
	})
}

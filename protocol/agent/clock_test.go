package agent_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// stamping answers by the true time, with 100 ms on each leg. An empty code accepts.
func stamping(code contract.RejectionCode) answer {
	return func(_ *http.Request, r contract.ObservationV2Request) (*http.Response, error) {
		time.Sleep(100 * time.Millisecond)
		defer time.Sleep(100 * time.Millisecond)
		sum, now := accept(r).ObservationDigest, contract.MillisOf(time.Now())
		if code != "" {
			return respond(200, contract.NewRejectedReceipt(r, sum, now, code))
		}
		return respond(200, contract.NewAcceptedReceipt(r, sum, now, 1))
	}
}

func TestClockOffsetIsReportedAndLogged(t *testing.T) {
	for _, tt := range []struct {
		offset, want time.Duration
		code         contract.RejectionCode
		logged       string
	}{
		{0, 0, "", ""},
		{2 * time.Second, 1900 * time.Millisecond, "", ""},
		{-90 * time.Second, -89900 * time.Millisecond, "", `clock is behind the controller's" node=node-1 offset=-1m29.9s`},
		{time.Minute, 59900 * time.Millisecond, "observation-from-future", `clock is ahead of the controller's" node=node-1 offset=59.9s`},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log logBuffer
			cfg := agent.Config{Now: func() time.Time { return time.Now().Add(tt.offset) }, Logger: slog.New(slog.NewTextHandler(&log, nil))}
			_, outcomes := report(t, 50*time.Second, cfg, stamping(tt.code))
			assert.Equal(t, tt.want, outcomes[0].ClockOffset)
			assert.Contains(t, log.String(), tt.logged)
			assert.Equal(t, min(1, len(tt.logged)), strings.Count(log.String(), "node's clock"), "at most once a minute")
		})
	}
}

func TestReplayedReceiptIsNoClockOffset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		acceptedAt := contract.MillisOf(time.Now())
		replay := func(_ *http.Request, r contract.ObservationV2Request) (*http.Response, error) {
			return respond(200, contract.NewAcceptedReceipt(r, accept(r).ObservationDigest, acceptedAt, 1))
		}
		_, outcomes := report(t, 30*time.Second, agent.Config{}, silent, silent, replay)
		require.EqualValues(t, "accepted", outcomes[2].Receipt.State)
		assert.Zero(t, outcomes[2].ClockOffset)
	})
}

func TestCorrectedClockIsLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBuffer
		corrected := time.Now().Add(100 * time.Second)
		report(t, 3*time.Minute, agent.Config{
			Now: func() time.Time {
				if time.Now().Before(corrected) {
					return time.Now().Add(-90 * time.Second)
				}
				return time.Now()
			},
			Logger: slog.New(slog.NewTextHandler(&log, nil)),
		}, stamping(""))
		assert.Equal(t, 2, strings.Count(log.String(), "is behind"))
		assert.Equal(t, 1, strings.Count(log.String(), "agrees with the controller's again"))
	})
}

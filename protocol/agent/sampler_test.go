package agent_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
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

func TestSamplesAreRepaired(t *testing.T) {
	type sample = contract.NodeMetricsSample
	const now = 5000
	valid := sample{Timestamp: 7, CPUUsagePercent: 250, MemoryUsedMB: 2, MemoryAvailableMB: 3, NetworkRxBytesPerSec: new(0.0), NetworkTxBytesPerSec: new(5.0)}
	for name, tt := range map[string]struct {
		read, want sample
		err        error
	}{
		"valid": {read: valid, want: valid},
		"readings": {
			read: sample{Timestamp: -1, CPUUsagePercent: math.NaN(), MemoryUsedMB: -1, MemoryAvailableMB: math.Inf(1)},
			want: sample{Timestamp: now},
		},
		"rates": {
			read: sample{MemoryUsedMB: 2, NetworkRxBytesPerSec: new(-1.0), NetworkTxBytesPerSec: new(math.NaN())},
			want: sample{Timestamp: now, MemoryUsedMB: 2},
		},
		"error": {err: errors.New("no /proc"), want: sample{Timestamp: now}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var got []sample
				var outcomes []agent.SampleOutcome
				runFor(t, 2050*time.Millisecond, agent.Config{
					Client: clientConfig(func(r *http.Request) (*http.Response, error) {
						got = append(got, decode[contract.MetricsSampleRequest](t, r).Sample)
						return respond(200, `{"accepted":true}`)
					}),
					Sample:   func(context.Context) (sample, error) { return tt.read, tt.err },
					OnSample: func(o agent.SampleOutcome) { outcomes = append(outcomes, o) },
					Now:      func() time.Time { return time.UnixMilli(now) },
				})
				assert.Equal(t, []sample{tt.want, tt.want, tt.want}, got, "one a second")
				require.Len(t, outcomes, 3)
				assert.Equal(t, agent.SampleOutcome{Sample: tt.want, SourceErr: tt.err}, outcomes[0])
			})
		})
	}
}

func TestOutageIsLoggedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBuffer
		var outcomes []agent.SampleOutcome
		runFor(t, 200*time.Second, agent.Config{
			Client: clientConfig(func(*http.Request) (*http.Response, error) {
				if len(outcomes) <= 150 {
					return respond(200, `{"accepted":false,"message":"busy"}`)
				}
				return respond(200, `{"accepted":true}`)
			}),
			Sample:   sampleIdle,
			OnSample: func(o agent.SampleOutcome) { outcomes = append(outcomes, o) },
			Logger:   slog.New(slog.NewTextHandler(&log, nil)),
		})
		assert.ErrorIs(t, outcomes[150].Err, agent.ErrRefused)
		assert.ErrorContains(t, outcomes[150].Err, "busy")
		assert.NoError(t, outcomes[151].Err)
		assert.Equal(t, 3, strings.Count(log.String(), "sending samples failed"))
		assert.Equal(t, 1, strings.Count(log.String(), `works again" node=node-1 failures=151`))
	})
}

func TestPanicInSampleIsASourceError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBuffer
		var outcomes list[agent.SampleOutcome]
		runFor(t, 5*time.Second, agent.Config{
			Client:   clientConfig(healthy(t)),
			Sample:   func(context.Context) (contract.NodeMetricsSample, error) { panic("oh") },
			OnSample: outcomes.add,
			Logger:   slog.New(slog.NewTextHandler(&log, nil)),
		})
		require.GreaterOrEqual(t, len(outcomes.all()), 5)
		for _, outcome := range outcomes.all() {
			assert.EqualError(t, outcome.SourceErr, "Sample panicked: oh")
			assert.NoError(t, outcome.Err, "the sample is sent, so that actions arrive")
		}
		assert.Equal(t, 1, strings.Count(log.String(), "stack="))
		assert.Contains(t, log.String(), "TestPanicInSampleIsASourceError")
	})
}

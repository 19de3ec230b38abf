package agent_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

type heartbeatSource = func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error)

func emptyHeartbeat(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) {
	return contract.NodeMetrics{}, contract.NodeRuntimeInfo{}, nil
}

// beat runs an agent for five minutes, and returns its heartbeats and its log.
func beat(t *testing.T, source heartbeatSource, answer transport) (sent []contract.HeartbeatRequest, log string) {
	var lines logBuffer
	synctest.Test(t, func(t *testing.T) {
		runFor(t, 5*time.Minute+time.Millisecond, agent.Config{
			Client: clientConfig(func(r *http.Request) (*http.Response, error) {
				if r.URL.Path != "/spark/v1/nodes/heartbeat" {
					return healthy(t)(r)
				}
				sent = append(sent, decode[contract.HeartbeatRequest](t, r))
				return answer(r)
			}),
			Sample: sampleIdle, SampleInterval: time.Minute,
			OnSample:  func(o agent.SampleOutcome) { assert.NoError(t, o.Err) },
			Heartbeat: source,
			Logger:    slog.New(slog.NewTextHandler(&lines, nil)),
		})
	})
	return sent, lines.String()
}

func TestHeartbeatIsCompletedAndSentOnceAMinute(t *testing.T) {
	services := []contract.ServeZoneServiceRuntimeInfo{{Name: "proxy", Error: token}}
	sent, log := beat(t, func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) {
		return contract.NodeMetrics{CPUUsagePercent: math.NaN(), DiskUsedGB: 3, DiskAvailableGB: -1, ContainerCount: -1},
			contract.NodeRuntimeInfo{NodeID: "other", Arch: "x86_64", LastError: "\xff " + token, ServeZoneServices: services}, nil
	}, always(200, `{"accepted":true}`))
	require.Len(t, sent, 6)
	const began = 946684800000 // of a synctest bubble
	assert.Equal(t, contract.NodeMetrics{DiskUsedGB: 3, Timestamp: began}, sent[0].Metrics)
	assert.Equal(t, contract.NodeRuntimeInfo{
		Runtime: "spark", NodeID: nodeID, Platform: runtime.GOOS, Arch: "x86_64", SparkVersion: "unknown",
		CloudlyURL: "https://controller.invalid", CloudlyConnectionStatus: "connected", CheckedAt: began, LastError: "\uFFFD [redacted]",
		ServeZoneServices: []contract.ServeZoneServiceRuntimeInfo{{Name: "proxy", CheckedAt: began, Error: "[redacted]"}},
	}, sent[0].RuntimeInfo)
	assert.EqualValues(t, 60000, sent[5].Metrics.Timestamp-sent[4].Metrics.Timestamp)
	assert.Equal(t, token, services[0].Error, "the source's slice is not changed")
	assert.Empty(t, log)
}

func TestHeartbeatFailures(t *testing.T) {
	accepted := always(200, `{"accepted":true}`)
	returning := func(info contract.NodeRuntimeInfo, err error) heartbeatSource {
		return func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) {
			return contract.NodeMetrics{}, info, err
		}
	}
	for name, tt := range map[string]struct {
		source      heartbeatSource
		answer      transport
		sent, lines int
		logged      string
	}{
		"no source":    {nil, accepted, 0, 0, ""},
		"404":          {emptyHeartbeat, always(404, "no"), 6, 1, "does not support heartbeats"},
		"503":          {emptyHeartbeat, always(503, "no"), 6, 5, "503"},
		"refused":      {emptyHeartbeat, always(200, `{"accepted":false,"message":"not `+token+`"}`), 6, 5, "not [redacted]"},
		"source error": {returning(contract.NodeRuntimeInfo{}, errors.New("no disk")), accepted, 0, 5, "no disk"},
		"invalid":      {returning(contract.NodeRuntimeInfo{Mode: "other"}, nil), accepted, 0, 5, "$.runtimeInfo.mode"},
		"panic": {
			func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) { panic("oh") },
			accepted, 0, 5, "Heartbeat panicked",
		},
	} {
		sent, log := beat(t, tt.source, tt.answer)
		assert.Len(t, sent, tt.sent, name)
		assert.Equal(t, tt.lines, strings.Count(log, "\n"), name)
		assert.Contains(t, log, tt.logged, name)
	}
}

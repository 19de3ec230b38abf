package agent

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// heartbeater sends each heartbeat once: the next one replaces it.
type heartbeater struct {
	*Agent
	source, delivery failureLog
	notFound         bool // a 404 has been logged
}

func newHeartbeater(a *Agent) *heartbeater {
	return &heartbeater{
		Agent:    a,
		source:   failureLog{log: a.log, activity: "reading the heartbeat"},
		delivery: failureLog{log: a.log, activity: "sending heartbeats"},
	}
}

func (h *heartbeater) run(ctx context.Context) {
	for gap := spread(contract.HeartbeatInterval); ctx.Err() == nil; gap = contract.HeartbeatInterval {
		due := time.Now().Add(gap)
		err := h.sendOne(ctx)
		sleep(ctx, max(time.Until(due), retryAfter(err)))
	}
}

func (h *heartbeater) sendOne(ctx context.Context) error {
	at := h.now()
	beat, err := read(ctx, h.Agent, "Heartbeat", func(ctx context.Context) (beat contract.HeartbeatRequest, err error) {
		beat.Metrics, beat.RuntimeInfo, err = h.cfg.Heartbeat(ctx)
		return beat, err
	})
	if ctx.Err() != nil {
		return nil
	}
	if h.source.note(err); err != nil {
		return nil // zeros would look like a full disk
	}
	response, err := h.client.SendHeartbeat(ctx, repairMetrics(beat.Metrics, at), h.complete(beat.RuntimeInfo, at))
	status, _ := errors.AsType[*StatusError](err)
	switch {
	case ctx.Err() != nil:
	case status != nil && status.StatusCode == http.StatusNotFound:
		if !h.notFound {
			h.log.Info("the controller does not support heartbeats", "status", status.StatusCode)
		}
		h.notFound = true
	case err == nil && !response.Accepted:
		h.delivery.note(refusal(response.Message))
	default:
		h.delivery.note(err)
	}
	return err
}

// complete fills in what the source left empty, and makes its error texts safe to send.
func (h *heartbeater) complete(info contract.NodeRuntimeInfo, now contract.Millis) contract.NodeRuntimeInfo {
	info.Runtime = cmp.Or(info.Runtime, contract.RuntimeSpark)
	info.Platform, info.Arch = cmp.Or(info.Platform, runtime.GOOS), cmp.Or(info.Arch, runtime.GOARCH)
	info.SparkVersion = cmp.Or(info.SparkVersion, "unknown")
	info.CloudlyURL = cmp.Or(info.CloudlyURL, h.client.base.String())
	info.CloudlyConnectionStatus = cmp.Or(info.CloudlyConnectionStatus, contract.CloudlyConnectionStatusConnected)
	info.CheckedAt = repairTime(info.CheckedAt, now)
	info.LastError = h.safeText(info.LastError)
	info.ServeZoneServices = slices.Clone(info.ServeZoneServices)
	for i := range info.ServeZoneServices {
		service := &info.ServeZoneServices[i]
		service.CheckedAt, service.Error = repairTime(service.CheckedAt, now), h.safeText(service.Error)
	}
	return info
}

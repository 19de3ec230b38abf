package controller

import (
	"context"
	"errors"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// ObservationOutcome tells [Config.OnObservation] how an observation was answered.
type ObservationOutcome struct {
	// Report is the observation.
	Report Report

	// Code says why it was rejected. It is empty if it was accepted.
	Code contract.RejectionCode

	// Replay is true when it had been accepted before, and got the same answer again.
	Replay bool

	// At is when it was rejected, or first accepted.
	At contract.Millis

	// Generation is the target set's generation in the receipt. It is 0 for a rejection.
	Generation int64

	// ClockOffset is Report.ObservedAt minus At: how far the node's clock is ahead of the controller's,
	// less the time that the report took to arrive. It is negative for a slow clock. A report that is
	// [Config.FreshFor] or more behind can be accepted, but is never fresh.
	ClockOffset time.Duration
}

// SubmitObservationV2 accepts or rejects a node's observation, and returns the receipt. An accepted
// observation is stored before the call returns. A rejection is a receipt too, not an error.
func (c *Controller) SubmitObservationV2(ctx context.Context, id Identity, observation contract.ObservationV2) (contract.ObservationV2Response, error) {
	report, err := NewReport(observation)
	if err != nil {
		return contract.ObservationV2Response{}, err
	}
	outcome, err := c.submit(ctx, id, report)
	if err != nil {
		return contract.ObservationV2Response{}, err
	}
	return outcome.receipt(contract.ObservationV2Request{NodeID: id.NodeID, Observation: observation}), nil
}

// SubmitObservationV1 is [Controller.SubmitObservationV2] for schema version 1. A node's V1 and V2
// observations share its sessions.
func (c *Controller) SubmitObservationV1(ctx context.Context, id Identity, observation contract.ObservationV1) (contract.ObservationV1Response, error) {
	report, err := NewReport(observation)
	if err != nil {
		return contract.ObservationV1Response{}, err
	}
	outcome, err := c.submit(ctx, id, report)
	if err != nil {
		return contract.ObservationV1Response{}, err
	}
	return outcome.responseV1(), nil
}

func (o *ObservationOutcome) receipt(request contract.ObservationV2Request) contract.ObservationV2Response {
	if o.Code != "" {
		return contract.NewRejectedReceipt(request, o.Report.Digest, o.At, o.Code)
	}
	return contract.NewAcceptedReceipt(request, o.Report.Digest, o.At, o.Generation)
}

func (o *ObservationOutcome) responseV1() contract.ObservationV1Response {
	if o.Code != "" {
		return contract.ObservationV1Response{Message: string(o.Code)}
	}
	return contract.ObservationV1Response{Accepted: true, AcceptedSequence: new(o.Report.Sequence), TargetGeneration: new(o.Generation)}
}

// outcome returns the answer to a decision that was made at now, without the report.
func (d *Decision) outcome(now time.Time) ObservationOutcome {
	if d.Code != "" {
		return ObservationOutcome{Code: d.Code, At: contract.MillisOf(now)}
	}
	return ObservationOutcome{Replay: d.Replay, At: d.State.AcceptedAt, Generation: d.State.Generation}
}

// submit answers a report that is known to be valid.
func (c *Controller) submit(ctx context.Context, id Identity, report Report) (ObservationOutcome, error) {
	if err := id.check(); err != nil {
		return ObservationOutcome{}, err
	}
	j := job{kind: submitJob, nodeID: id.NodeID, report: report, vote: report.vote()}
	if report.Snapshot != nil {
		j.snapshot, j.report.Snapshot = record.Snapshot(report.Snapshot), nil
	}
	result, err := c.jobs.Do(ctx, id.ClusterID, j)
	if errors.Is(err, ErrStoredFormat) && j.vote != "" && c.deleteUnreadable(ctx, id.ClusterID, j.snapshot.Key) {
		result, err = c.jobs.Do(ctx, id.ClusterID, j) // this report replaces the snapshot
	}
	outcome := result.outcome
	if errors.Is(err, ErrConflict) {
		var now time.Time
		now, err = c.now()
		outcome = ObservationOutcome{Code: contract.RejectionCodeAcceptanceRace, At: contract.MillisOf(now)}
	}
	if err != nil {
		return ObservationOutcome{}, err
	}
	outcome.Report, outcome.ClockOffset = report, report.ObservedAt.Time().Sub(outcome.At.Time())
	if c.cfg.OnObservation != nil {
		c.cfg.OnObservation(id, outcome)
	}
	return outcome, nil
}

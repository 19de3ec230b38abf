package controller

import (
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Decision is the verdict on one report: rejected, replayed, or else newly accepted.
type Decision struct {
	// Code says why the report was rejected. It is empty if it was not.
	Code contract.RejectionCode

	// Replay is true when the report is the last accepted one again. Its receipt is the stored one.
	Replay bool

	// State is the node's state afterwards, which only a new acceptance changes.
	State NodeState
}

// Changed reports whether the report was newly accepted, so that State must be stored.
func (d Decision) Changed() bool { return d.Code == "" && !d.Replay }

// Accept judges a report against its node's state. It never decides on acceptance-race, which is for the
// caller to answer when it cannot commit.
//
// After a new acceptance, call [Derive] with the decision's State in place, set State.Generation to the
// resulting generation, and store both together before sending the receipt.
func Accept(state NodeState, report Report, now time.Time) Decision {
	at, last := contract.MillisOf(now), &state.Report
	known := last.SessionID != ""
	current := known && report.SessionID == last.SessionID

	var code contract.RejectionCode
	switch {
	case current && report.Sequence == last.Sequence && report.Digest == last.Digest: // row 1
		return Decision{Replay: true, State: state}
	case current && report.Sequence == last.Sequence: // row 2
		code = contract.RejectionCodeSequenceConflict
	case current && report.Sequence < last.Sequence: // row 3
		code = contract.RejectionCodeSequenceStale
	case current && report.Sequence > last.Sequence+1: // row 4
		code = contract.RejectionCodeSequenceGap
	case slices.Contains(state.RetiredSessionIDs, report.SessionID): // row 5
		code = contract.RejectionCodeSessionRetired
	case !current && report.Sequence != 1: // row 6
		code = contract.RejectionCodeSessionSequenceInvalid
	case report.ObservedAt < at.Add(-contract.MaxPastAge): // row 7
		code = contract.RejectionCodeObservationTooOld
	case report.ObservedAt > at.Add(contract.MaxFutureSkew): // row 8
		code = contract.RejectionCodeObservationFromFuture
	case known && report.ObservedAt <= last.ObservedAt && last.ObservedAt <= at.Add(contract.MaxPastAge): // row 9
		code = contract.RejectionCodeObservationTimeNotAdvancing
	}
	if code != "" {
		return Decision{Code: code, State: state}
	}

	retired := state.RetiredSessionIDs
	if known && !current {
		kept := retired[max(0, len(retired)+1-contract.RetainedRetiredSessionIDs):]
		retired = append(slices.Clip(kept), last.SessionID)
	}
	return Decision{State: NodeState{Report: report, AcceptedAt: at, RetiredSessionIDs: retired}}
}

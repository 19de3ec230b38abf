package controller

import (
	"cmp"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Decision is the result of checking one report: rejected, replayed, or else newly accepted.
type Decision struct {
	// Code says why the report was rejected. It is empty if it was not.
	Code contract.RejectionCode

	// Replay is true when the report repeats the last accepted one. It gets the same receipt, built from State.
	Replay bool

	// State is the node's state after the report. Only a new acceptance changes it.
	State NodeState
}

// Changed reports whether the report was newly accepted, so that State must be stored.
func (d Decision) Changed() bool { return d.Code == "" && !d.Replay }

// Accept checks a report against its node's state, by the acceptance rules in docs/protocol.md. It never
// returns acceptance-race; the caller answers that when it cannot commit.
//
// After a new acceptance, put the decision's State into Nodes, call [Derive], and set
// State.Generation to the resulting number. Store the state and the generation together, then send the receipt.
func (c ClusterState) Accept(nodeID string, report Report, now time.Time) Decision {
	return accept(c.Nodes[nodeID], report, now, graceFor(c.FreshFor))
}

// Accept is [ClusterState.Accept] for one node of a cluster whose FreshFor is 2 minutes or more, like the default.
func Accept(state NodeState, report Report, now time.Time) Decision {
	return accept(state, report, now, millis(maxGrace))
}

func accept(state NodeState, report Report, now time.Time, grace contract.Millis) Decision {
	at, last := contract.MillisOf(now), &state.Report
	known := last.SessionID != ""
	current := known && report.SessionID == last.SessionID

	var code contract.RejectionCode
	switch {
	case current && report.Sequence == last.Sequence && report.Digest == last.Digest:
		return Decision{Replay: true, State: state}
	case current && report.Sequence == last.Sequence:
		code = contract.RejectionCodeSequenceConflict
	case current && report.Sequence < last.Sequence:
		code = contract.RejectionCodeSequenceStale
	case current && report.Sequence > last.Sequence+1:
		code = contract.RejectionCodeSequenceGap
	case slices.Contains(state.RetiredSessionIDs, report.SessionID):
		code = contract.RejectionCodeSessionRetired
	case !current && report.Sequence != 1:
		code = contract.RejectionCodeSessionSequenceInvalid
	case report.ObservedAt < at.Add(-contract.MaxPastAge):
		code = contract.RejectionCodeObservationTooOld
	case report.ObservedAt > at.Add(contract.MaxFutureSkew):
		code = contract.RejectionCodeObservationFromFuture
	case known && report.ObservedAt <= last.ObservedAt && last.ObservedAt <= at.Add(contract.MaxPastAge):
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
	next := NodeState{Report: report, AcceptedAt: at, RetiredSessionIDs: retired, Silence: state.silenceAfter(at, grace)}
	if report.SwarmNodeID == "" {
		next.FormerSwarmNodeID = cmp.Or(last.SwarmNodeID, state.FormerSwarmNodeID)
	}
	if report.Reason == contract.UnknownReasonQueryFailed {
		if next.FailingSince = state.FailingSince; last.State == contract.ObservationStateMember {
			next.FailingSince = at
		}
	}
	return Decision{State: next}
}

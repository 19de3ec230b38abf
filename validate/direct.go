package validate

import (
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// direct reports whether a closed document keeps every member rule. It says what the struct tags say,
// many times faster and without naming the fault; tests hold the two equal.
func direct(pointer any) bool {
	switch v := pointer.(type) {
	case *contract.ObservationV1:
		return directV1(v)
	case *contract.ObservationV2:
		return directV2(v)
	case *contract.ObservationV1Request:
		return rule.ID(v.NodeID) && rule.Token(v.NodeToken.Reveal()) && directV1(&v.Observation)
	case *contract.ObservationV2Request:
		return rule.ID(v.NodeID) && rule.Token(v.NodeToken.Reveal()) && directV2(&v.Observation)
	case *contract.ObservationV2Response:
		return directReceipt(v)
	case *contract.SnapshotDocument:
		return rule.ID(v.SwarmClusterID) && directSnapshot(&v.Snapshot)
	case *contract.TargetSet:
		return directTargetSet(v)
	}
	return false
}

func directV1(o *contract.ObservationV1) bool {
	return o.SchemaVersion == 1 && directObservation((*contract.ObservationV2)(o), true)
}

func directV2(o *contract.ObservationV2) bool {
	return o.SchemaVersion == 2 && directObservation(o, o.ControlAvailable)
}

func directObservation(o *contract.ObservationV2, memberNamesSwarm bool) bool {
	if !rule.ID(o.ReporterSessionID) || !rule.Sequence(o.ObservationSequence) || !rule.Time(o.ObservedAt) {
		return false
	}
	noSwarm := o.SwarmClusterID == "" && o.ManagerSnapshot == nil
	outside := noSwarm && o.LocalSwarmNodeID == "" && !o.ControlAvailable
	switch o.State {
	case contract.ObservationStateUnknown:
		return outside && slices.Contains(o.Reason.Values(), o.Reason)
	case contract.ObservationStateNotMember:
		return outside && o.Reason == ""
	case contract.ObservationStateMember:
		if o.Reason != "" || !rule.ID(o.LocalSwarmNodeID) {
			return false
		}
		if !memberNamesSwarm {
			return noSwarm
		}
		return rule.ID(o.SwarmClusterID) && (o.ManagerSnapshot == nil || directSnapshot(o.ManagerSnapshot))
	}
	return false
}

func directSnapshot(s *contract.ManagerSnapshot) bool {
	if s.SnapshotVersion != 1 || !rule.Digest(string(s.SnapshotDigest)) ||
		!rule.Count(s.NodeCount) || !rule.Count(s.ManagerCount) || len(s.Nodes) > contract.MaxArrayLength {
		return false
	}
	var zero contract.SnapshotNode
	roles, availabilities, states := zero.Role.Values(), zero.Availability.Values(), zero.State.Values()
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if !rule.ID(n.SwarmNodeID) || !rule.Name(n.NodeName) || !rule.Platform(string(n.Platform)) ||
			!slices.Contains(roles, n.Role) || !slices.Contains(availabilities, n.Availability) || !slices.Contains(states, n.State) {
			return false
		}
		if m := n.ManagerStatus; m != nil && !slices.Contains(m.Reachability.Values(), m.Reachability) {
			return false
		}
	}
	return true
}

func directReceipt(r *contract.ObservationV2Response) bool {
	if r.SchemaVersion != 2 || !rule.ID(r.NodeID) || !rule.ID(r.ReporterSessionID) ||
		!rule.Sequence(r.ObservationSequence) || !rule.Digest(string(r.ObservationDigest)) {
		return false
	}
	switch r.State {
	case contract.ReceiptStateAccepted:
		return rule.Time(r.AcceptedAt) && rule.Count(r.TargetGenerationAtAcceptance) &&
			r.RejectedAt == 0 && r.Code == "" && !r.Retryable
	case contract.ReceiptStateRejected:
		return rule.Time(r.RejectedAt) && slices.Contains(r.Code.Values(), r.Code) &&
			r.AcceptedAt == 0 && r.TargetGenerationAtAcceptance == 0
	}
	return false
}

func directTargetSet(s *contract.TargetSet) bool {
	if s.SchemaVersion != 1 || !rule.ID(s.CloudlyClusterID) || !rule.Count(s.Generation) {
		return false
	}
	switch s.State {
	case contract.TargetSetStateReady:
		return rule.ID(s.SwarmClusterID) && rule.Digest(string(s.TargetSetDigest)) &&
			rule.Time(s.AcceptedAt) && rule.Time(s.FreshUntil) && directTargets(s.Targets) &&
			s.ChangedAt == 0 && s.Reason == ""
	case contract.TargetSetStateUnavailable:
		return rule.Time(s.ChangedAt) && slices.Contains(s.Reason.Values(), s.Reason) &&
			s.SwarmClusterID == "" && s.TargetSetDigest == "" && s.AcceptedAt == 0 && s.FreshUntil == 0 && s.Targets == nil
	}
	return false
}

func directTargets(targets []contract.Target) bool {
	for i := range targets {
		t := &targets[i]
		if !rule.ID(t.CloudlyNodeID) || !rule.ID(t.SwarmClusterID) || !rule.ID(t.SwarmNodeID) ||
			!rule.Name(t.NodeName) || !rule.Platform(string(t.Platform)) {
			return false
		}
	}
	return len(targets) <= contract.MaxArrayLength
}

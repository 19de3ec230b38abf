package controller

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

// Report holds the parts of a valid observation, V1 or V2, that acceptance and derivation use.
type Report struct {
	// SchemaVersion is the observation's schema version, 1 or 2. It is 0 in a report of stored format 1.
	SchemaVersion int `json:"schemaVersion,omitempty"`

	// SessionID is the observation's ReporterSessionID.
	SessionID string `json:"sessionId"`

	// Sequence is the observation's ObservationSequence.
	Sequence int64 `json:"sequence"`

	// ObservedAt is when the observation was made, by the agent's clock.
	ObservedAt contract.Millis `json:"observedAt"`

	// Digest covers the whole observation, its schema version included.
	Digest contract.Digest `json:"digest"`

	// State says whether the node is in a swarm.
	State contract.ObservationState `json:"state"`

	// Reason says why the state is unknown, if it is.
	Reason contract.UnknownReason `json:"reason,omitempty"`

	// SwarmClusterID is Docker's id for the swarm, if the observation names it.
	SwarmClusterID string `json:"swarmClusterId,omitempty"`

	// SwarmNodeID is Docker's id for the node, if it is a member.
	SwarmNodeID string `json:"swarmNodeId,omitempty"`

	// Snapshot is the swarm's node list, if the observation has one.
	Snapshot *contract.ManagerSnapshot `json:"snapshot,omitempty"`
}

// NewReport validates an observation and returns its report, which shares the observation's snapshot.
// It returns [ErrInvalid] for an invalid observation.
func NewReport[O contract.ObservationV1 | contract.ObservationV2](observation O) (Report, error) {
	if err := validate.Check(observation); err != nil {
		return Report{}, invalid("observation: %w", err)
	}
	return reportOf(observation)
}

// reportOf is NewReport for an observation that is known to be valid.
func reportOf[O contract.ObservationV1 | contract.ObservationV2](observation O) (Report, error) {
	o := contract.ObservationV2(observation)
	if o.SchemaVersion == 1 {
		sum, err := digest.ObservationV1(contract.ObservationV1(observation))
		return reportWithDigest(&o, sum), err
	}
	sum, err := digest.ObservationV2(o)
	return reportWithDigest(&o, sum), err
}

// reportWithDigest is NewReport for a valid observation whose digest is known. It checks neither.
func reportWithDigest(o *contract.ObservationV2, sum contract.Digest) Report {
	return Report{
		SchemaVersion:  o.SchemaVersion,
		SessionID:      o.ReporterSessionID,
		Sequence:       o.ObservationSequence,
		ObservedAt:     o.ObservedAt,
		Digest:         sum,
		State:          o.State,
		Reason:         o.Reason,
		SwarmClusterID: o.SwarmClusterID,
		SwarmNodeID:    o.LocalSwarmNodeID,
		Snapshot:       o.ManagerSnapshot,
	}
}

// vote returns the digest of the report's snapshot, or "" if it has none.
func (r *Report) vote() contract.Digest {
	if r.Snapshot == nil {
		return ""
	}
	return r.Snapshot.SnapshotDigest
}

// NodeState is what a controller stores for one node. The zero value is a node that has never reported.
type NodeState struct {
	// Report is the last accepted report. Its session is the node's current session.
	Report Report `json:"report"`

	// AcceptedAt is when the report was accepted, by the controller's clock.
	AcceptedAt contract.Millis `json:"acceptedAt"`

	// Generation is the target set's generation in the report's receipt.
	Generation int64 `json:"generation"`

	// RetiredSessionIDs holds the 32 most recently retired sessions, oldest first.
	RetiredSessionIDs []string `json:"retiredSessionIds,omitempty"`

	// FormerSwarmNodeID is the swarm node id that the node last reported, if Report has none.
	FormerSwarmNodeID string `json:"formerSwarmNodeId,omitempty"`

	// Silence is the gap that the node's reports of the last minute followed, if any.
	Silence Silence `json:"silence,omitzero"`

	// FailingSince is when the node went from member to query-failed, while it stays so.
	FailingSince contract.Millis `json:"failingSince,omitempty"`
}

// storedNode is a node's record. It refers to its snapshot by digest, so its Report.Snapshot is always nil.
type storedNode struct {
	NodeState
	vote    contract.Digest // empty if the report had no snapshot
	manager bool            // see isManager
	version int64           // of the record that it was read from
}

// state returns the zero state for a nil node.
func (n *storedNode) state() NodeState {
	if n == nil {
		return NodeState{}
	}
	return n.NodeState
}

// followedBy returns the record that replaces n, which may be nil, when a report is accepted.
func (n *storedNode) followedBy(state NodeState, vote contract.Digest) *storedNode {
	next := &storedNode{NodeState: state, vote: vote}
	next.manager = next.isManager() || state.Report.State == contract.ObservationStateUnknown && n.isManager()
	return next
}

// isManager reports whether the node's last report that knew its state was a manager's. In V2, only a manager
// names its swarm.
func (n *storedNode) isManager() bool {
	return n != nil && (n.manager || n.vote != "" || n.Report.SchemaVersion == 2 && n.Report.SwarmClusterID != "")
}

// sameContent reports whether the two reports differ, as far as a derivation is concerned, only in their times.
func (n *storedNode) sameContent(other *storedNode) bool {
	return n.Report.State == other.Report.State && n.Report.SwarmClusterID == other.Report.SwarmClusterID &&
		n.Report.SwarmNodeID == other.Report.SwarmNodeID && n.vote == other.vote &&
		n.Report.Reason == other.Report.Reason && n.FormerSwarmNodeID == other.FormerSwarmNodeID && n.FailingSince == other.FailingSince
}

// freshness returns the interval in which the node's report is fresh.
func (n *storedNode) freshness(freshFor contract.Millis) interval {
	t := min(n.Report.ObservedAt, n.AcceptedAt)
	return interval{t - freshFor, min(t+freshFor, contract.MaxInteger)}
}

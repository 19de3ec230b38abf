package controller

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

// Report is what acceptance and derivation need of a valid observation, V1 or V2.
type Report struct {
	// SessionID is the observation's ReporterSessionID.
	SessionID string `json:"sessionId"`

	// Sequence is its ObservationSequence.
	Sequence int64 `json:"sequence"`

	// ObservedAt is when it was made, by the agent's clock.
	ObservedAt contract.Millis `json:"observedAt"`

	// Digest covers the whole observation, its schema version included.
	Digest contract.Digest `json:"digest"`

	// State says whether the node is in a swarm.
	State contract.ObservationState `json:"state"`

	// SwarmClusterID is Docker's id for the swarm, if the observation names it.
	SwarmClusterID string `json:"swarmClusterId,omitempty"`

	// SwarmNodeID is Docker's id for the node, if it is a member.
	SwarmNodeID string `json:"swarmNodeId,omitempty"`

	// Snapshot is the swarm's node list, if the observation has one.
	Snapshot *contract.ManagerSnapshot `json:"snapshot,omitempty"`
}

// NewReport validates an observation and returns its report, which shares the observation's snapshot.
// An invalid observation gets [ErrInvalid].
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
		SessionID:      o.ReporterSessionID,
		Sequence:       o.ObservationSequence,
		ObservedAt:     o.ObservedAt,
		Digest:         sum,
		State:          o.State,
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

// saysSame reports whether a derivation can tell the two apart only by their times.
func (r *Report) saysSame(other *Report) bool {
	return r.State == other.State && r.SwarmClusterID == other.SwarmClusterID &&
		r.SwarmNodeID == other.SwarmNodeID && r.vote() == other.vote()
}

// NodeState is what a controller keeps of one node. The zero value is a node that has never reported.
type NodeState struct {
	// Report is the last accepted one. Its session is the node's current session.
	Report Report `json:"report"`

	// AcceptedAt is when it was accepted, by the controller's clock.
	AcceptedAt contract.Millis `json:"acceptedAt"`

	// Generation is the one in its receipt.
	Generation int64 `json:"generation"`

	// RetiredSessionIDs holds the 32 most recently retired sessions, oldest first.
	RetiredSessionIDs []string `json:"retiredSessionIds,omitempty"`
}

// time returns the instant that the report's freshness counts from.
func (s *NodeState) time() contract.Millis { return min(s.Report.ObservedAt, s.AcceptedAt) }

// freshness returns the span in which the report is fresh.
func (s *NodeState) freshness(freshFor contract.Millis) span {
	return span{s.time() - freshFor, min(s.time()+freshFor, contract.MaxInteger)}
}

// span is the instants from one up to, but not including, another.
type span struct{ from, until contract.Millis }

func (s span) holds(t contract.Millis) bool { return s.from <= t && t < s.until }

func (s span) covers(inner span) bool { return s.from <= inner.from && inner.until <= s.until }

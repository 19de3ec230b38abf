package controller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Explanation is a target set together with the reports and votes that it was derived from.
type Explanation struct {
	// TargetSet is the set that is explained.
	TargetSet contract.TargetSet `json:"targetSet"`

	// At is the time at which the set was derived.
	At contract.Millis `json:"at"`

	// Nodes lists every node that has reported, sorted by NodeID.
	Nodes []NodeSummary `json:"nodes,omitempty"`

	// SharedSwarmNodeIDs holds each swarm node id that several fresh reports claim, with the ids of
	// those nodes. Any entry is an identity conflict.
	SharedSwarmNodeIDs map[string][]string `json:"sharedSwarmNodeIds,omitempty"`

	// Swarms holds each swarm id that fresh reports name, with the ids of those nodes. More than one
	// entry is an identity conflict.
	Swarms map[string][]string `json:"swarms,omitempty"`

	// Votes lists the snapshots in fresh reports, most votes first.
	Votes []Vote `json:"votes,omitempty"`

	// Snapshot is the node list that the managers agree on. It is nil if there is none, or identities conflict.
	Snapshot *contract.ManagerSnapshot `json:"snapshot,omitempty"`

	// Excluded lists the nodes of Snapshot that are left out, sorted by SwarmNodeID.
	Excluded []Exclusion `json:"excluded,omitempty"`

	// Awaited lists, likewise, those that the controller has not yet had time to hear from, as after a start or an
	// outage. While there are any, for at most a minute, the set is unavailable with the reason stale.
	Awaited []Exclusion `json:"awaited,omitempty"`

	// DamagedNodeIDs lists the nodes whose stored records cannot be read, in order. They are left out of the
	// set, and their reports fail, until [Controller.Forget] removes them.
	DamagedNodeIDs []string `json:"damagedNodeIds,omitempty"`
}

// NodeSummary describes one node's last accepted report.
type NodeSummary struct {
	// NodeID is the controller's id for the node.
	NodeID string `json:"nodeId"`

	// State says whether it is in a swarm.
	State contract.ObservationState `json:"state"`

	// SwarmNodeID is Docker's id for it, if it is a member.
	SwarmNodeID string `json:"swarmNodeId,omitempty"`

	// AcceptedAt is when the report was accepted.
	AcceptedAt contract.Millis `json:"acceptedAt"`

	// ExpiresAt is when the report stops being fresh.
	ExpiresAt contract.Millis `json:"expiresAt"`

	// Fresh is true when the report affects the set. It is false after ExpiresAt, and also while the report's
	// time is more than FreshFor in the future.
	Fresh bool `json:"fresh"`

	// Reason says why the state is unknown, if it is.
	Reason contract.UnknownReason `json:"reason,omitempty"`

	// SchemaVersion is the observation's schema version, 1 or 2. It is 0 for a report of stored format 1.
	SchemaVersion int `json:"schemaVersion,omitempty"`

	// ClockOffsetMillis is the report's [ObservationOutcome.ClockOffset] in milliseconds. It is negative
	// when the node's clock is slow, and the report expires that much sooner.
	ClockOffsetMillis int64 `json:"clockOffsetMillis"`
}

// Vote is one snapshot and the nodes that reported it.
type Vote struct {
	// SnapshotDigest names the snapshot.
	SnapshotDigest contract.Digest `json:"snapshotDigest"`

	// ManagerCount is the number of managers that it lists.
	ManagerCount int64 `json:"managerCount"`

	// NodeIDs lists the nodes that reported it, in order.
	NodeIDs []string `json:"nodeIds"`

	// Agreed is true when more than half of ManagerCount reported it. A ready set needs exactly one such vote.
	Agreed bool `json:"agreed"`
}

// Exclusion is a node of the agreed snapshot that is not a target.
type Exclusion struct {
	// Node is the snapshot's entry.
	Node contract.SnapshotNode `json:"node"`

	// Reason is the first [ExclusionReason] that applies.
	Reason ExclusionReason `json:"reason"`

	// NodeID is the controller's id for the node that last reported this swarm node id, if any has. Its
	// entry in [Explanation.Nodes] has the details.
	NodeID string `json:"nodeId,omitempty"`
}

// ExclusionReason says why a listed node is not a target.
type ExclusionReason string

// The reasons for an [Exclusion], in the order in which they are tried.
const (
	ExclusionReasonNotActive       ExclusionReason = "not-active"       // it is paused or drained
	ExclusionReasonNotReady        ExclusionReason = "not-ready"        // the managers do not hear from it
	ExclusionReasonUnknownPlatform ExclusionReason = "unknown-platform" // Docker does not report its platform
	ExclusionReasonStateUnknown    ExclusionReason = "state-unknown"    // its fresh report has the state unknown
	ExclusionReasonNotMember       ExclusionReason = "not-member"       // its fresh report has the state not-member
	ExclusionReasonNoFreshReport   ExclusionReason = "no-fresh-report"  // no fresh report claims its id
)

// Explain is like [Derive], but also reports why each node was included or excluded.
func Explain(cluster ClusterState, now time.Time) (Explanation, error) {
	d, err := derive(cluster, now)
	if err != nil {
		return Explanation{}, err
	}
	return d.explain(), nil
}

// cloneSet returns a copy of a set that the caller may change.
func cloneSet(set contract.TargetSet) contract.TargetSet {
	set.Targets = slices.Clone(set.Targets)
	return set
}

func (d *derivation) explain() Explanation {
	e := Explanation{TargetSet: cloneSet(d.set), At: d.t, Votes: d.countVotes(), DamagedNodeIDs: slices.Clone(d.damagedNodeIDs)}
	if d.unavailableReason() == "" {
		e.Snapshot = cloneSnapshot(d.agreed().snapshot)
		lastReporters, _ := d.findLastReporters()
		for _, x := range d.excluded {
			list := &e.Excluded
			if x.fate == awaited {
				list = &e.Awaited
			}
			*list = append(*list, d.detail(x, e.Snapshot.Nodes[x.index], lastReporters))
		}
	}
	claims, swarms := map[string][]string{}, map[string][]string{}
	for _, nodeID := range slices.Sorted(maps.Keys(d.nodes)) {
		n := d.nodes[nodeID]
		r, fresh := &n.Report, n.freshness(d.freshFor)
		e.Nodes = append(e.Nodes, NodeSummary{
			NodeID:            nodeID,
			State:             r.State,
			SwarmNodeID:       r.SwarmNodeID,
			AcceptedAt:        n.AcceptedAt,
			ExpiresAt:         fresh.until,
			Fresh:             fresh.contains(d.t),
			Reason:            r.Reason,
			SchemaVersion:     r.SchemaVersion,
			ClockOffsetMillis: int64(r.ObservedAt - n.AcceptedAt),
		})
		if !fresh.contains(d.t) || r.State != contract.ObservationStateMember {
			continue
		}
		claims[r.SwarmNodeID] = append(claims[r.SwarmNodeID], nodeID)
		if r.SwarmClusterID != "" {
			swarms[r.SwarmClusterID] = append(swarms[r.SwarmClusterID], nodeID)
		}
	}
	maps.DeleteFunc(claims, func(_ string, nodeIDs []string) bool { return len(nodeIDs) == 1 })
	if len(claims) > 0 {
		e.SharedSwarmNodeIDs = claims
	}
	if len(swarms) > 0 {
		e.Swarms = swarms
	}
	return e
}

func (d *derivation) countVotes() []Vote {
	var votes []Vote
	for sum, b := range d.ballots {
		v := Vote{SnapshotDigest: sum, ManagerCount: b.snapshot.ManagerCount, Agreed: b.hasMajority()}
		for _, voter := range b.voters {
			v.NodeIDs = append(v.NodeIDs, voter.nodeID)
		}
		slices.Sort(v.NodeIDs)
		votes = append(votes, v)
	}
	slices.SortFunc(votes, func(a, b Vote) int {
		return cmp.Or(cmp.Compare(len(b.NodeIDs), len(a.NodeIDs)), cmp.Compare(a.SnapshotDigest, b.SnapshotDigest))
	})
	return votes
}

func cloneSnapshot(s *contract.ManagerSnapshot) *contract.ManagerSnapshot {
	clone := *s
	clone.Nodes = slices.Clone(s.Nodes)
	for i := range clone.Nodes {
		if status := clone.Nodes[i].ManagerStatus; status != nil {
			clone.Nodes[i].ManagerStatus = new(*status)
		}
	}
	return &clone
}

// detail returns the details of an exclusion. node is the caller's copy of its entry.
func (d *derivation) detail(x exclusion, node contract.SnapshotNode, lastReporters map[string]string) Exclusion {
	e := Exclusion{Node: node, Reason: x.reason, NodeID: cmp.Or(d.members[node.SwarmNodeID].nodeID, lastReporters[node.SwarmNodeID])}
	if n := d.nodes[e.NodeID]; e.Reason == ExclusionReasonNoFreshReport && n != nil && n.freshness(d.freshFor).contains(d.t) {
		e.Reason = ExclusionReasonStateUnknown
		if n.Report.State == contract.ObservationStateNotMember {
			e.Reason = ExclusionReasonNotMember
		}
	}
	return e
}

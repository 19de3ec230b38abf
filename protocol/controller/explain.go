package controller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Explanation says why a target set is as it is.
type Explanation struct {
	// TargetSet is the set that is explained.
	TargetSet contract.TargetSet `json:"targetSet"`

	// At is the time that it was derived for.
	At contract.Millis `json:"at"`

	// Nodes lists every node that has reported, by NodeID.
	Nodes []NodeSummary `json:"nodes,omitempty"`

	// SharedSwarmNodeIDs holds each swarm node id that several fresh reports claim, with the ids of
	// those nodes. Any entry is an identity conflict.
	SharedSwarmNodeIDs map[string][]string `json:"sharedSwarmNodeIds,omitempty"`

	// Swarms holds each swarm id that fresh reports name, with the ids of those nodes. More than one
	// entry is an identity conflict.
	Swarms map[string][]string `json:"swarms,omitempty"`

	// Votes lists the snapshots in fresh reports, most votes first.
	Votes []Vote `json:"votes,omitempty"`

	// Excluded lists the nodes of the agreed snapshot that are not targets, by SwarmNodeID. It is empty
	// unless the set is ready or has no schedulable targets.
	Excluded []Exclusion `json:"excluded,omitempty"`
}

// NodeSummary sums up one node's last accepted report.
type NodeSummary struct {
	// NodeID is the controller's id for the node.
	NodeID string `json:"nodeId"`

	// State says whether it is in a swarm.
	State contract.ObservationState `json:"state"`

	// SwarmNodeID is Docker's id for it, if it is a member.
	SwarmNodeID string `json:"swarmNodeId,omitempty"`

	// AcceptedAt is when the report was accepted.
	AcceptedAt contract.Millis `json:"acceptedAt"`

	// ExpiresAt is when it stops being fresh.
	ExpiresAt contract.Millis `json:"expiresAt"`

	// Fresh is true when the report counts. One from far in the future does not, though it has not expired.
	Fresh bool `json:"fresh"`
}

// Vote is one snapshot and who reported it.
type Vote struct {
	// SnapshotDigest names the snapshot.
	SnapshotDigest contract.Digest `json:"snapshotDigest"`

	// ManagerCount is the number of managers that it lists.
	ManagerCount int64 `json:"managerCount"`

	// NodeIDs lists the nodes that reported it, in order.
	NodeIDs []string `json:"nodeIds"`

	// Agreed is true when those are more than half of ManagerCount. A ready set needs exactly one such vote.
	Agreed bool `json:"agreed"`
}

// Exclusion is a node of the agreed snapshot that is not a target.
type Exclusion struct {
	// Node is the snapshot's entry.
	Node contract.SnapshotNode `json:"node"`

	// Reason is the first that applies.
	Reason ExclusionReason `json:"reason"`
}

// ExclusionReason says why a listed node is not a target.
type ExclusionReason string

// The reasons for an [Exclusion], in the order in which they are tried.
const (
	ExclusionReasonNotActive       ExclusionReason = "not-active"       // it is paused or drained
	ExclusionReasonNotReady        ExclusionReason = "not-ready"        // the managers do not hear from it
	ExclusionReasonUnknownPlatform ExclusionReason = "unknown-platform" // Docker does not report its platform
	ExclusionReasonNoFreshReport   ExclusionReason = "no-fresh-report"  // no fresh report claims its id
)

// Explain is [Derive] with the working shown.
func Explain(cluster ClusterState, now time.Time) (Explanation, error) {
	d, err := derive(cluster, now)
	if err != nil {
		return Explanation{}, err
	}
	return d.explain(), nil
}

// targetSet returns a copy of the set that the caller may change.
func (d *derivation) targetSet() contract.TargetSet {
	set := d.set
	set.Targets = slices.Clone(set.Targets)
	return set
}

func (d *derivation) explain() Explanation {
	e := Explanation{TargetSet: d.targetSet(), At: d.t, Votes: d.votes(), Excluded: d.excluded()}
	claims, swarms := map[string][]string{}, map[string][]string{}
	for _, nodeID := range slices.Sorted(maps.Keys(d.cluster.Nodes)) {
		state := d.cluster.Nodes[nodeID]
		r, fresh := &state.Report, state.freshness(d.freshFor)
		e.Nodes = append(e.Nodes, NodeSummary{nodeID, r.State, r.SwarmNodeID, state.AcceptedAt, fresh.until, fresh.holds(d.t)})
		if !fresh.holds(d.t) || r.State != contract.ObservationStateMember {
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

func (d *derivation) votes() []Vote {
	var votes []Vote
	for sum, b := range d.tally.ballots {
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

func (d *derivation) excluded() []Exclusion {
	if d.obstacle() != "" {
		return nil
	}
	var excluded []Exclusion
	for _, node := range d.tally.agreed().snapshot.Nodes {
		_, reports := d.tally.members[node.SwarmNodeID]
		if reason := exclusion(&node, reports); reason != "" {
			if node.ManagerStatus != nil {
				node.ManagerStatus = new(*node.ManagerStatus)
			}
			excluded = append(excluded, Exclusion{node, reason})
		}
	}
	return excluded
}

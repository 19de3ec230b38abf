package validate

import (
	"fmt"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/wire"
)

const notAscending = "must be above the id before it, bytewise"

func (r rows) observationV2(at string, o *contract.ObservationV2) {
	if o.ControlAvailable { // or else a snapshot is another variant's, or undecided
		r.observationV1(at, (*contract.ObservationV1)(o))
	}
}

func (r rows) observationV1(at string, o *contract.ObservationV1) {
	snapshot := o.ManagerSnapshot
	if snapshot == nil || o.State != contract.ObservationStateMember {
		return
	}
	snapshotAt := at + ".managerSnapshot"
	r.snapshot(snapshotAt, snapshot)
	r.snapshotDigest(at, snapshotAt, o.SwarmClusterID, snapshot)
	if !r.Clean(at, snapshotAt+".snapshotDigest") {
		return
	}
	if !o.ControlAvailable {
		r.add(snapshotAt, RuleConsistency, "must be left out unless controlAvailable is true")
	}
	if !slices.ContainsFunc(snapshot.Nodes, func(n contract.SnapshotNode) bool {
		return n.Role == contract.SwarmRoleManager && n.SwarmNodeID == o.LocalSwarmNodeID
	}) {
		r.add(at+".localSwarmNodeId", RuleConsistency, "must be listed as a manager in the snapshot")
	}
}

func (r rows) snapshot(at string, s *contract.ManagerSnapshot) {
	if !r.Clean(at, at+".snapshotDigest") {
		return
	}
	nodeProblem := func(i int, member string, rule Rule, message string) {
		r.add(wire.Index(at+".nodes", i)+member, rule, message)
	}
	var managers, leaders int64
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if i > 0 && n.SwarmNodeID <= s.Nodes[i-1].SwarmNodeID {
			nodeProblem(i, ".swarmNodeId", RuleOrder, notAscending)
		}
		manager := n.Role == contract.SwarmRoleManager
		if manager {
			managers++
		}
		if manager != (n.ManagerStatus != nil) {
			nodeProblem(i, ".managerStatus", RuleConsistency, "must be there for a manager and left out for a worker")
		}
		if n.ManagerStatus != nil && n.ManagerStatus.Leader {
			if leaders++; leaders > 1 {
				nodeProblem(i, ".managerStatus.leader", RuleConsistency, "must be true for at most one node")
			}
		}
	}
	if len(s.Nodes) == 0 {
		r.add(at+".nodes", RuleRange, "must not be empty")
	}
	if managers == 0 {
		r.add(at+".nodes", RuleConsistency, "must include a manager")
	}
	if s.NodeCount != int64(len(s.Nodes)) {
		r.add(at+".nodeCount", RuleCount, fmt.Sprintf("must be the length of nodes, %d", len(s.Nodes)))
	}
	if s.ManagerCount != managers {
		r.add(at+".managerCount", RuleCount, fmt.Sprintf("must be the number of managers among the nodes, %d", managers))
	}
}

// snapshotDigest is a row of the document around the snapshot, which has the swarm's id.
func (r rows) snapshotDigest(enclosing, at, swarmClusterID string, s *contract.ManagerSnapshot) {
	if !r.Clean(enclosing) {
		return
	}
	if want, err := digest.ManagerSnapshot(swarmClusterID, *s); err != nil || s.SnapshotDigest != want {
		r.add(at+".snapshotDigest", RuleDigest, "must be the digest of the snapshot, "+string(want))
	}
}

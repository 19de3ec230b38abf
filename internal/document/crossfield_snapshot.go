package document

import (
	"fmt"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

const notAscending = "must be greater than the previous id, in byte order"

// snapshotPaths locates a snapshot, its digest, and the document around it, which has the swarm's id.
type snapshotPaths struct{ outer, snapshot, digest string }

func pathsOf(outer, member string) *snapshotPaths {
	return &snapshotPaths{outer, wire.Child(outer, member), wire.Child(outer, member) + ".snapshotDigest"}
}

var (
	inDocument    = pathsOf(wire.Root, "snapshot")
	inObservation = pathsOf(wire.Root, "managerSnapshot")
	inRequest     = pathsOf("$.observation", "managerSnapshot")
)

func snapshotDocument(c *Checker, d contract.SnapshotDocument) {
	c.sealedSnapshot(inDocument, d.SwarmClusterID, &d.Snapshot)
}

func observationV1(c *Checker, o contract.ObservationV1) { c.observationV1(inObservation, &o) }
func observationV2(c *Checker, o contract.ObservationV2) { c.observationV2(inObservation, &o) }

func observationV1Request(c *Checker, r contract.ObservationV1Request) {
	c.observationV1(inRequest, &r.Observation)
}

func observationV2Request(c *Checker, r contract.ObservationV2Request) {
	c.observationV2(inRequest, &r.Observation)
}

func (c *Checker) observationV2(at *snapshotPaths, o *contract.ObservationV2) {
	if o.ControlAvailable { // otherwise the member rules refuse or skip a snapshot
		c.observationV1(at, (*contract.ObservationV1)(o))
	}
}

func (c *Checker) observationV1(at *snapshotPaths, o *contract.ObservationV1) {
	snapshot := o.ManagerSnapshot
	if snapshot == nil || o.State != contract.ObservationStateMember {
		return
	}
	c.sealedSnapshot(at, o.SwarmClusterID, snapshot)
	if !c.Clean(at.outer, at.digest) {
		return
	}
	if !o.ControlAvailable {
		c.Add(at.snapshot, wire.RuleConsistency, "must be left out unless controlAvailable is true")
	}
	if !slices.ContainsFunc(snapshot.Nodes, func(n contract.SnapshotNode) bool {
		return n.Role == contract.SwarmRoleManager && n.SwarmNodeID == o.LocalSwarmNodeID
	}) {
		c.Add(at.outer+".localSwarmNodeId", wire.RuleConsistency, "must be listed as a manager in the snapshot")
	}
}

func (c *Checker) snapshot(at, digestAt string, s *contract.ManagerSnapshot) {
	if !c.Clean(at, digestAt) {
		return
	}
	nodeProblem := func(i int, member string, rule wire.Rule, message string) {
		c.Add(wire.Index(at+".nodes", i)+member, rule, message)
	}
	var managers, leaders int64
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if i > 0 && n.SwarmNodeID <= s.Nodes[i-1].SwarmNodeID {
			nodeProblem(i, ".swarmNodeId", wire.RuleOrder, notAscending)
		}
		manager := n.Role == contract.SwarmRoleManager
		if manager {
			managers++
		}
		if manager != (n.ManagerStatus != nil) {
			nodeProblem(i, ".managerStatus", wire.RuleConsistency, "must be present for a manager and left out for a worker")
		}
		if n.ManagerStatus != nil && n.ManagerStatus.Leader {
			if leaders++; leaders > 1 {
				nodeProblem(i, ".managerStatus.leader", wire.RuleConsistency, "must be true for at most one node")
			}
		}
	}
	if len(s.Nodes) == 0 {
		c.Add(at+".nodes", wire.RuleRange, "must not be empty")
	}
	if managers == 0 {
		c.Add(at+".nodes", wire.RuleConsistency, "must include a manager")
	}
	if s.NodeCount != int64(len(s.Nodes)) {
		c.Add(at+".nodeCount", wire.RuleCount, fmt.Sprintf("must equal the length of nodes, which is %d", len(s.Nodes)))
	}
	if s.ManagerCount != managers {
		c.Add(at+".managerCount", wire.RuleCount, fmt.Sprintf("must equal the number of managers in nodes, which is %d", managers))
	}
}

// sealedSnapshot checks a snapshot and its digest. The digest rule belongs to the document around it.
func (c *Checker) sealedSnapshot(at *snapshotPaths, swarmClusterID string, s *contract.ManagerSnapshot) {
	if c.snapshot(at.snapshot, at.digest, s); !c.Clean(at.outer) {
		return
	}
	want := c.Digests.SnapshotDocumentDigest(contract.SnapshotDocument{SwarmClusterID: swarmClusterID, Snapshot: *s})
	if s.SnapshotDigest != want {
		c.Add(at.digest, wire.RuleDigest, wire.OtherDigest("snapshot", want, s.SnapshotDigest))
	}
}

package exchange

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	swarm      = "swarm-1"
	otherSwarm = "swarm-2"

	sequenceConflict = contract.RejectionCodeSequenceConflict
	sequenceStale    = contract.RejectionCodeSequenceStale
	sequenceGap      = contract.RejectionCodeSequenceGap
	sessionRetired   = contract.RejectionCodeSessionRetired
	badStart         = contract.RejectionCodeSessionSequenceInvalid
	tooOld           = contract.RejectionCodeObservationTooOld
	fromFuture       = contract.RejectionCodeObservationFromFuture
	notAdvancing     = contract.RejectionCodeObservationTimeNotAdvancing

	neverObserved = contract.UnavailableReasonNeverObserved
	stale         = contract.UnavailableReasonStale
	conflict      = contract.UnavailableReasonIdentityConflict
	noConsensus   = contract.UnavailableReasonNoManagerConsensus
	noTargets     = contract.UnavailableReasonNoSchedulableTargets
)

// listed returns a healthy node. It is a manager if its id begins with m.
func listed(id string) contract.SnapshotNode {
	node := contract.SnapshotNode{
		SwarmNodeID: id, NodeName: "host-" + id, Platform: "linux/amd64", Role: contract.SwarmRoleWorker,
		Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
	}
	if strings.HasPrefix(id, "m") {
		node.Role = contract.SwarmRoleManager
		node.ManagerStatus = &contract.ManagerStatus{Reachability: contract.ReachabilityReachable}
	}
	return node
}

func healthy(ids ...string) (nodes []contract.SnapshotNode) {
	for _, id := range ids {
		nodes = append(nodes, listed(id))
	}
	return nodes
}

func drained(id string) contract.SnapshotNode {
	node := listed(id)
	node.Availability = contract.AvailabilityDrain
	return node
}

func target(nodeID, id string) contract.Target {
	return contract.Target{CloudlyNodeID: nodeID, SwarmClusterID: swarm, SwarmNodeID: id, NodeName: "host-" + id, Platform: "linux/amd64"}
}

func outsider() observation { return observation(contract.NewObservationV2NotMember()) }

func unknown() observation {
	return observation(contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable))
}

func worker(id string) observation { return observation(contract.NewObservationV2Worker(id)) }

// manager has a snapshot if it is given nodes.
func manager(id string, nodes ...contract.SnapshotNode) observation {
	return managerOf(swarm, id, nodes...)
}

func managerOf(swarmID, id string, nodes ...contract.SnapshotNode) observation {
	var snapshot *contract.ManagerSnapshot
	if len(nodes) > 0 {
		nodes = slices.SortedFunc(slices.Values(nodes), func(a, b contract.SnapshotNode) int { return strings.Compare(a.SwarmNodeID, b.SwarmNodeID) })
		snapshot = &contract.ManagerSnapshot{SnapshotVersion: 1, NodeCount: int64(len(nodes)), Nodes: nodes}
		for _, node := range nodes {
			if node.Role == contract.SwarmRoleManager {
				snapshot.ManagerCount++
			}
		}
		snapshot.SnapshotDigest = snapshotDigest(swarmID, snapshot)
	}
	return observation(contract.NewObservationV2Manager(swarmID, id, snapshot))
}

// alone is the one node of its swarm, and pair the manager of one with a worker.
func alone() observation { return manager("m1", listed("m1")) }
func pair() observation  { return manager("m1", healthy("m1", "w1")...) }

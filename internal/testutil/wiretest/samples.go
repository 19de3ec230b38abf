package wiretest

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// Token is the node token of every sample.
const Token = "hunter2-token"

// At is the time of every sample.
const At contract.Millis = 1798189200000

// Snapshot returns a valid snapshot of the swarm "swarm-1": the leader "m1" and the worker "w1".
func Snapshot() *contract.ManagerSnapshot {
	worker := contract.SnapshotNode{
		SwarmNodeID: "w1", NodeName: "host", Platform: "linux/amd64",
		Role: contract.SwarmRoleWorker, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
	}
	leader := worker
	leader.SwarmNodeID, leader.Role = "m1", contract.SwarmRoleManager
	leader.ManagerStatus = &contract.ManagerStatus{Leader: true, Reachability: contract.ReachabilityReachable}
	snapshot := must(digest.SealManagerSnapshot("swarm-1", []contract.SnapshotNode{leader, worker}))
	return &snapshot
}

// Request returns a valid request with the leader's observation.
func Request() contract.ObservationV2Request {
	return contract.ObservationV2Request{
		NodeID:      "node-1",
		NodeToken:   contract.NewSecret(Token).Wire(),
		Observation: contract.NewObservationV2Manager("swarm-1", "m1", Snapshot()).Stamped("session-1", 1, At),
	}
}

// ObservationV1 returns the leader's observation in the earlier form.
func ObservationV1() contract.ObservationV1 {
	return contract.NewObservationV1Member("swarm-1", "m1", true, Snapshot()).Stamped("session-1", 1, At)
}

// Receipt returns the receipt that accepts [Request].
func Receipt() contract.ObservationV2Response {
	return contract.NewAcceptedReceipt(Request(), must(digest.ObservationV2(Request().Observation)), At, 1)
}

// TargetSet returns a valid ready set with one target.
func TargetSet() contract.TargetSet {
	return must(digest.SealTargetSet(contract.NewReadyTargetSet("cluster-1", "swarm-1", 1, At, At+300000, []contract.Target{
		{CloudlyNodeID: "node-1", SwarmClusterID: "swarm-1", SwarmNodeID: "m1", NodeName: "host", Platform: "linux/amd64"},
	})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package digest_test

import (
	"fmt"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

func ExampleObservationV2() {
	observation := contract.NewObservationV2Worker("mkkda8qgl18u9muowsqgl6e3l").
		Stamped("7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", 1, 1798189200000)
	fmt.Println(digest.ObservationV2(observation))
	// Output: sha256:b2b2c8c44bfd7df368928dfdddb70e30971da4f66241845cfeea9b07684dfaa6 <nil>
}

func ExampleObservationV2Input() {
	input, _ := digest.ObservationV2Input(contract.NewObservationV2NotMember().Stamped("s1", 1, 1000))
	fmt.Println(string(input))
	// Output:
	// {"domain":"serve.zone/spark-swarm-observation-v2","observation":{"observationSequence":1,"observedAt":1000,"reporterSessionId":"s1","schemaVersion":2,"state":"not-member"}}
}

func ExampleSealManagerSnapshot() {
	snapshot, err := digest.SealManagerSnapshot("zffaxlfyo48vp8vo5ceem9caj", []contract.SnapshotNode{{
		SwarmNodeID:   "og29w733l5um3hg9ovjqnisgk",
		NodeName:      "node1",
		Platform:      "linux/amd64",
		Role:          contract.SwarmRoleManager,
		Availability:  contract.AvailabilityActive,
		State:         contract.SwarmNodeStateReady,
		ManagerStatus: &contract.ManagerStatus{Leader: true, Reachability: contract.ReachabilityReachable},
	}})
	fmt.Println(snapshot.NodeCount, snapshot.ManagerCount, snapshot.SnapshotDigest, err)
	// Output: 1 1 sha256:068114dbb3ca2f71ce21c7986f52b9500ddf58eec9b5d2037ec96f2ba62a0e65 <nil>
}

func ExampleSealTargetSet() {
	const swarm = "zffaxlfyo48vp8vo5ceem9caj"
	set, err := digest.SealTargetSet(contract.NewReadyTargetSet("cluster-1", swarm, 1, 1798189200040, 1798189500000, []contract.Target{
		{CloudlyNodeID: "node-1", SwarmClusterID: swarm, SwarmNodeID: "og29w733l5um3hg9ovjqnisgk", NodeName: "node1", Platform: "linux/amd64"},
	}))
	fmt.Println(set.TargetSetDigest, err)
	// Output: sha256:e0c2d7797848c266a558a800ce2bc58f068e49546839a36cc891100a3af5ae12 <nil>
}

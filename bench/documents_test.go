package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

// sizes are numbers of nodes; 0 is a worker's report.
var sizes = []int{0, 10, 1000, 10000}

func sizeName(nodes int) string {
	if nodes == 0 {
		return "worker"
	}
	return fmt.Sprint("nodes=", nodes)
}

// report returns a synthetic request with Docker-like ids and three managers.
func report(tb testing.TB, size int) contract.ObservationV2Request {
	random := rand.New(rand.NewPCG(1, 2))
	id := func() string {
		text := make([]byte, 25)
		for i := range text {
			text[i] = "0123456789abcdefghijklmnopqrstuvwxyz"[random.IntN(36)]
		}
		return string(text)
	}
	observation := contract.NewObservationV2Worker(id())
	if size > 0 {
		nodes := make([]contract.SnapshotNode, size)
		for i := range nodes {
			nodes[i] = contract.SnapshotNode{
				SwarmNodeID: id(), NodeName: fmt.Sprint("node", i), Platform: "linux/amd64",
				Role: contract.SwarmRoleWorker, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
			}
			if i < 3 {
				nodes[i].Role = contract.SwarmRoleManager
				nodes[i].ManagerStatus = &contract.ManagerStatus{Leader: i == 0, Reachability: contract.ReachabilityReachable}
			}
		}
		swarm := id()
		snapshot, err := digest.SealManagerSnapshot(swarm, nodes)
		require.NoError(tb, err)
		observation = contract.NewObservationV2Manager(swarm, nodes[0].SwarmNodeID, &snapshot)
	}
	return contract.ObservationV2Request{
		NodeID:      "node-1",
		NodeToken:   contract.NewSecret(id() + id()).Wire(),
		Observation: observation.Stamped("7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", 41, 1798189200000),
	}
}

// sample returns a request whose readings have as many digits as measured ones do.
func sample(tb testing.TB) contract.MetricsSampleRequest {
	return contract.MetricsSampleRequest{NodeID: "node-1", NodeToken: report(tb, 0).NodeToken, Sample: contract.NodeMetricsSample{
		Timestamp: 1798189200000, CPUUsagePercent: 12.437810945273633, MemoryUsedMB: 1843.26171875, MemoryAvailableMB: 6113.5,
		NetworkRxBytesPerSec: new(18234.5), NetworkTxBytesPerSec: new(9120.0),
	}}
}

// bodyOf returns what an agent sends. Its members are in the order of the peers' fields, which is their fastest.
func bodyOf[T validate.Document](tb testing.TB, request T) []byte {
	body, err := validate.Marshal(request)
	require.NoError(tb, err)
	return body
}

func unmarshal[T any](tb testing.TB, body []byte) *T {
	var request T
	require.NoError(tb, json.Unmarshal(body, &request))
	return &request
}

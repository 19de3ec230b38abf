package main

import (
	"bytes"
	"io/fs"
	"sync/atomic"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Docker's ids for the two managers that do not lead.
const (
	node2SwarmID = "qy88u7jx2lztpb3w713ojp99e"
	node3SwarmID = "4qymhtqu31da2mszb427h5h7j"
)

// captures names each node's answers to GET /info and GET /nodes.
var captures = map[string]struct{ info, nodes string }{
	"node1": {"four-nodes/leader.info.json", "four-nodes/leader.nodes.json"},
	"node2": {"four-nodes/follower.info.json", "four-nodes/follower.nodes.json"},
	"node3": {"four-nodes/follower.info.json", "four-nodes/follower.nodes.json"},
	"node4": {"four-nodes/worker.info.json", "four-nodes/worker.nodes-503.json"},
}

// capturedSwarm stands in for Docker. On a real node, engine.Engine.Observe is the source.
type capturedSwarm struct{ workerDown atomic.Bool }

func (s *capturedSwarm) observe(node string) (contract.ObservationV2, error) {
	files := captures[node]
	if s.workerDown.Load() && node != "node4" {
		files.nodes = "worker-down/1-down.nodes.json"
	}
	info, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+files.info)
	if err != nil {
		return contract.ObservationV2{}, err
	}
	nodes, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+files.nodes)
	if err != nil {
		return contract.ObservationV2{}, err
	}
	if node == "node3" { // only one follower was captured, so this one gets its answer under its own id
		info = bytes.Replace(info, []byte(node2SwarmID), []byte(node3SwarmID), 1)
	}
	return swarmspec.ObserveJSON(info, nodes)
}

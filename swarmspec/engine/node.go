package engine

import (
	"context"
	"time"

	"github.com/moby/moby/api/types/swarm"
)

// engineInfo is what this package reads of GET /info, apart from observations.
type engineInfo struct {
	SystemTime        string
	ContainersRunning int
	Swarm             struct {
		NodeID  string
		Cluster struct {
			ID   string
			Spec struct{ Dispatcher swarm.DispatcherConfig }
		}
	}
}

// node is what this package reads of a node, apart from observations.
type node struct {
	ID        string
	Version   swarm.Version
	UpdatedAt string
	Spec      swarm.NodeSpec
	Status    struct{ State swarm.NodeState }
}

func (e *Engine) info(ctx context.Context) (info engineInfo, err error) {
	_, err = e.get(ctx, "read the engine's info", &info, "/info", nil)
	return info, err
}

// nodes returns the swarm's nodes by id.
func (e *Engine) nodes(ctx context.Context) (map[string]node, error) {
	var list []node
	_, err := e.get(ctx, "list the nodes", &list, "/nodes", nil)
	nodes := make(map[string]node, len(list))
	for _, n := range list {
		nodes[n.ID] = n
	}
	return nodes, err
}

func (e *Engine) inspectNode(ctx context.Context, id string) (n node, err error) {
	_, err = e.get(ctx, "inspect the node "+id, &n, "/nodes/"+id, nil)
	return n, err
}

// unreachable says why a node's reports may be out of date, or returns "" for one that is ready.
func (n node) unreachable() string {
	switch {
	case n.ID == "":
		return "is not in the swarm"
	case n.Status.State == swarm.NodeStateReady:
		return ""
	case n.Status.State == swarm.NodeStateDown, n.Status.State == swarm.NodeStateDisconnected:
		return "is " + string(n.Status.State)
	}
	return "has not checked in"
}

// timeOf parses one of the engine's timestamps, and returns the zero time for any other text.
func timeOf(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text)
	return t
}

// NodeStatus returns this node's id in the swarm, which is empty outside one, and the number of containers
// that run on it. It works on any node. Pass the method as Config.Docker of package protocol/agent/host.
func (e *Engine) NodeStatus(ctx context.Context) (swarmNodeID string, runningContainers int, err error) {
	if err := e.negotiate(ctx); err != nil {
		return "", 0, err
	}
	info, err := e.info(ctx)
	return info.Swarm.NodeID, info.ContainersRunning, err
}

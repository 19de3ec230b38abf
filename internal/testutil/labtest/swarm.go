package labtest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// UpdateNode changes a node's labels or availability, through node 1.
func (l *Lab) UpdateNode(node int, change func(*swarm.NodeSpec)) {
	l.tb.Helper()
	l.Await("the node's update", func(ctx context.Context) error { return l.updateNode(ctx, node, change) })
}

func (l *Lab) updateNode(ctx context.Context, node int, change func(*swarm.NodeSpec)) error {
	found, err := l.Client(1).NodeInspect(ctx, l.NodeID(node), client.NodeInspectOptions{})
	if err != nil {
		return err
	}
	change(&found.Node.Spec)
	_, err = l.Client(1).NodeUpdate(ctx, found.Node.ID, client.NodeUpdateOptions{Version: found.Node.Version, Spec: found.Node.Spec})
	return err
}

// Leader returns the manager that leads the swarm now, as node 1 lists it.
func (l *Lab) Leader() (leader int) {
	l.tb.Helper()
	l.Await("a leader", func(ctx context.Context) error {
		nodes, err := l.Client(1).NodeList(ctx, client.NodeListOptions{})
		for _, node := range nodes.Items {
			if node.ManagerStatus != nil && node.ManagerStatus.Leader {
				leader = slices.Index(l.ids[:], node.ID) + 1
				return nil
			}
		}
		return cmp.Or(err, errors.New("no manager leads"))
	})
	return leader
}

// TargetSet returns a sealed set of the given nodes that is fresh for ten minutes.
func (l *Lab) TargetSet(generation int64, nodes ...int) contract.TargetSet {
	l.tb.Helper()
	var targets []contract.Target
	for _, node := range nodes {
		name := "node" + strconv.Itoa(node)
		targets = append(targets, contract.Target{
			CloudlyNodeID: name, SwarmClusterID: l.clusterID, SwarmNodeID: l.NodeID(node), NodeName: name, Platform: "linux/amd64",
		})
	}
	now := contract.MillisOf(time.Now())
	set, err := digest.SealTargetSet(contract.NewReadyTargetSet("lab", l.clusterID, generation, now, now.Add(10*time.Minute), targets))
	require.NoError(l.tb, err)
	return set
}

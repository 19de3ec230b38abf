package controllertest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const swarmClusterID = "zffaxlfyo48vp8vo5ceem9caj"

// FleetConfig sets up a [Fleet]. Every field is optional.
type FleetConfig struct {
	// ClusterID is the controller's id for the fleet. The default is "prod".
	ClusterID string

	// Managers and Workers are how many of each the fleet starts with. The managers come first.
	Managers, Workers int

	// Now is the nodes' clock, such as [Clock.Now]. The default is time.Now.
	Now func() time.Time
}

// Fleet is a made-up swarm. Its managers see a change at once and all agree; a controller learns of it
// from their next reports. Fleets of the same size have the same ids and tokens, in any process. A Fleet
// and its nodes are safe for concurrent use.
type Fleet struct {
	cfg    FleetConfig // with the defaults filled in
	tokens *controller.TokenAuthenticator

	mu       sync.Mutex // also guards the state of each node
	nodes    []*Node
	snapshot *contract.ManagerSnapshot // nil after a change, until a manager observes
}

// NewFleet returns a swarm of healthy nodes, with the ids node-00000, node-00001 and so on.
func NewFleet(cfg FleetConfig) *Fleet {
	cfg.ClusterID = cmp.Or(cfg.ClusterID, "prod")
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	f := &Fleet{cfg: cfg, tokens: controller.NewTokenAuthenticator()}
	for range cfg.Managers {
		f.Add(contract.SwarmRoleManager)
	}
	for range cfg.Workers {
		f.Add(contract.SwarmRoleWorker)
	}
	return f
}

// ClusterID returns the controller's id for the fleet.
func (f *Fleet) ClusterID() string { return f.cfg.ClusterID }

// Tokens returns an authenticator that admits the fleet's nodes, including those that are added later.
func (f *Fleet) Tokens() *controller.TokenAuthenticator { return f.tokens }

// Nodes returns all nodes, lost ones too, in the order in which they were added.
func (f *Fleet) Nodes() []*Node {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.nodes)
}

// Add joins a healthy node to the swarm.
func (f *Fleet) Add(role contract.SwarmRole) *Node {
	if !slices.Contains(role.Values(), role) {
		panic(fmt.Sprintf("controllertest: %q is not a swarm role", role))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	i := len(f.nodes)
	n := &Node{
		Identity:    controller.Identity{ClusterID: f.cfg.ClusterID, NodeID: fmt.Sprintf("node-%05d", i)},
		Token:       contract.NewSecret(fmt.Sprintf("made-up-token-%018d", i)),
		SwarmNodeID: fmt.Sprintf("s%024d", i),
		fleet:       f,
		name:        fmt.Sprintf("host-%05d", i),
		role:        role,
	}
	must(f.tokens.Add(n.Identity, n.Token))
	f.nodes, f.snapshot = append(f.nodes, n), nil
	return n
}

// Report submits the [Node.Next] observation of every node that is not lost, without HTTP. The workers
// report all at once, and then the managers one by one. It returns an error unless all are accepted.
func (f *Fleet) Report(ctx context.Context, c *controller.Controller) error {
	var managers, workers []*Node
	f.mu.Lock()
	for _, n := range f.nodes {
		if n.lost {
			continue
		}
		if n.role == contract.SwarmRoleManager {
			managers = append(managers, n)
		} else {
			workers = append(workers, n)
		}
	}
	f.mu.Unlock()

	errs := make([]error, len(workers))
	var group sync.WaitGroup
	for i, n := range workers {
		group.Go(func() { errs[i] = n.Report(ctx, c) })
	}
	group.Wait()
	for _, n := range managers {
		errs = append(errs, n.Report(ctx, c))
	}
	return cmp.Or(errs...)
}

// listing returns what the managers see, or nil if they have no quorum. The caller holds f.mu.
func (f *Fleet) listing() *contract.ManagerSnapshot {
	if f.snapshot != nil {
		return f.snapshot
	}
	var managers, reachable int
	listed := make([]contract.SnapshotNode, len(f.nodes))
	for i, n := range f.nodes {
		listed[i] = n.listed()
		if status := listed[i].ManagerStatus; status != nil {
			managers++
			if !n.lost {
				reachable++
				status.Leader = reachable == 1
			}
		}
	}
	if 2*reachable <= managers {
		return nil
	}
	snapshot, err := digest.SealManagerSnapshot(swarmClusterID, listed)
	must(err)
	f.snapshot = &snapshot
	return f.snapshot
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("controllertest: %w", err))
	}
}

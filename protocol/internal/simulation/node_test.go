package simulation

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// sampleInterval is above the default only to keep a run short.
const sampleInterval = 5 * time.Second

// node is a machine that runs one agent process after another.
type node struct {
	world   *world
	id      controller.Identity
	token   contract.Secret
	manager bool
	clock   clock

	cutOff, drained, unconfirmed atomic.Int64 // not 0 while it is so
	kill                         atomic.Pointer[context.CancelFunc]
	rebootedFor                  atomic.Pointer[string] // an action's id, on disk
	busy                         atomic.Bool            // a handler is running
}

func newNode(w *world, name string, manager bool) *node {
	n := &node{world: w, id: controller.Identity{ClusterID: clusterID, NodeID: name}, token: contract.NewSecret("token-of-" + name), manager: manager}
	must(0, w.tokens.Add(n.id, n.token))
	return n
}

func (n *node) run(ctx context.Context) {
	for sleep(ctx, n.world.dice(n.id.NodeID).upTo(500*time.Millisecond)) == nil {
		life, kill := context.WithCancel(ctx)
		n.kill.Store(&kill)
		a := must(agent.New(agent.Config{
			Client:  agent.ClientConfig{URL: "https://controller.invalid", NodeID: n.id.NodeID, Token: n.token, Transport: &network{node: n}},
			Observe: n.observe,
			Sample:  n.sample,
			Actions: map[contract.NodeActionName]agent.ActionFunc{ // none for the third name
				contract.NodeActionNameSystemUpgrade: n.act,
				contract.NodeActionNameReboot:        n.act,
			},
			SampleInterval: sampleInterval,
			OnObservation:  func(o agent.ObservationOutcome) { n.world.judge.heard(n, o) },
			Now:            n.clock.now,
		}))
		var finishing sync.WaitGroup
		if id := n.rebootedFor.Load(); id != nil {
			finishing.Go(func() {
				time.Sleep(time.Microsecond) // lets Run draw its random numbers first
				if err := a.FinishAction(life, *id, "rebooted", nil); err == nil || errors.Is(err, agent.ErrRefused) {
					n.world.note("result after a reboot", *id, err)
					n.rebootedFor.CompareAndSwap(id, nil)
				}
			})
		}
		must(0, a.Run(life))
		finishing.Wait()
		kill()
	}
}

func (n *node) crash() {
	if kill := n.kill.Load(); kill != nil {
		(*kill)()
	}
}

func (n *node) crashLoop(times int) {
	for d := n.world.dice("crash loop"); times > 0 && n.world.stormy(); times-- {
		n.crash()
		time.Sleep(d.upTo(3 * time.Second))
	}
}

func (n *node) swarmID() string { return "swarm-" + n.id.NodeID }

func (n *node) observe(context.Context) (contract.ObservationV2, error) {
	if n.world.dice(n.id.NodeID).fault("source error", 3) {
		return contract.ObservationV2{}, errors.New("no Docker")
	}
	if !n.manager {
		return contract.NewObservationV2Worker(n.swarmID()), nil
	}
	if n.world.leaderless.Load() != 0 {
		return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed), nil
	}
	var listed []contract.SnapshotNode
	for i, other := range n.world.nodes {
		entry := contract.SnapshotNode{
			SwarmNodeID: other.swarmID(), NodeName: other.id.NodeID, Platform: "linux/amd64",
			Role: contract.SwarmRoleWorker, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
		}
		if other.manager {
			entry.Role = contract.SwarmRoleManager
			entry.ManagerStatus = &contract.ManagerStatus{Leader: i == 0, Reachability: contract.ReachabilityReachable}
		}
		if other.drained.Load() != 0 {
			entry.Availability = contract.AvailabilityDrain
		}
		if other.unconfirmed.Load() != 0 {
			entry.State = contract.SwarmNodeStateUnknown
		}
		listed = append(listed, entry)
	}
	snapshot, err := digest.SealManagerSnapshot("swarm", listed)
	return contract.NewObservationV2Manager("swarm", n.swarmID(), &snapshot), err
}

func (n *node) sample(context.Context) (contract.NodeMetricsSample, error) {
	d := n.world.dice(n.id.NodeID)
	return contract.NodeMetricsSample{CPUUsagePercent: pick(d, 12.5, -1, math.NaN()), NetworkRxBytesPerSec: new(pick(d, 9000, -1.0))}, nil
}

func (n *node) act(ctx context.Context, action contract.NodeAction) (string, error) {
	n.world.judge.decide(action.ID, "ran", n.kill.Load())
	if n.busy.Swap(true) {
		n.world.judge.fail(actionOverlap, "%s began %s beside another", n.id.NodeID, action.ID)
	}
	defer n.busy.Store(false)
	if err := sleep(ctx, n.world.dice(action.ID).upTo(20*time.Second)); err != nil {
		return "", err
	}
	if action.ActionName == contract.NodeActionNameReboot {
		n.rebootedFor.Store(&action.ID)
		n.crash()
		return "", ctx.Err()
	}
	return strings.Repeat("not UTF-8: \xff\n", 3), nil
}

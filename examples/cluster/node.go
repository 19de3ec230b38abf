package main

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// node is one running agent, with what the tour shows of it.
type node struct {
	*controllertest.Node
	client agent.ClientConfig
	cancel context.CancelFunc

	first, last       atomic.Pointer[agent.ObservationOutcome] // accepted ones
	samples, upgrades atomic.Int64
	failing, off      atomic.Bool
}

// startNode runs a node's agent until ctx ends.
func (c *cluster) startNode(ctx context.Context, member *controllertest.Node) (*node, error) {
	n := &node{Node: member, client: agent.ClientConfig{URL: c.url, NodeID: member.NodeID, Token: member.Token}}
	machine := host.New(host.Config{})
	a, err := agent.New(agent.Config{
		Client:    n.client,
		Observe:   member.Observe, // on a real node, engine.Engine.Observe
		Sample:    machine.Sample,
		Heartbeat: machine.Heartbeat,
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameSystemUpgrade: func(context.Context, contract.NodeAction) (string, error) {
				n.upgrades.Add(1)
				return "nothing to upgrade", nil
			},
		},
		ObservationInterval: 200 * time.Millisecond, // the defaults are 15 s and 1 s
		SampleInterval:      50 * time.Millisecond,
		OnObservation:       n.record,
		OnSample:            func(agent.SampleOutcome) { n.samples.Add(1) },
	})
	if err != nil {
		return nil, err
	}
	ctx, n.cancel = context.WithCancel(ctx)
	c.nodes = append(c.nodes, n)
	c.running.Go(func() { _ = a.Run(ctx) }) // it fails only when called twice at once
	return n, nil
}

func (n *node) record(outcome agent.ObservationOutcome) {
	if outcome.Receipt.State != contract.ReceiptStateAccepted {
		return
	}
	n.first.CompareAndSwap(nil, &outcome)
	n.last.Store(&outcome)
	if n.failing.Load() {
		n.cancel()
		n.off.Store(true)
	}
}

// powerOff stops the agent just after its next receipt, so that no later request is on its way.
func (n *node) powerOff(ctx context.Context) error {
	n.failing.Store(true)
	return waitFor(ctx, "the last receipt of "+n.NodeID, n.off.Load)
}

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

const clusterID = "example"

// cluster is a controller and the nodes that report to it.
type cluster struct {
	controller *controller.Controller
	url        string

	// What the controller has told its application.
	targets       atomic.Pointer[contract.TargetSet]
	samples       sync.Map // the latest contract.NodeMetricsSample, by node id
	heartbeats    sync.Map // the latest heartbeat, by node id
	actionChanges chan contract.NodeAction

	fleet   *controllertest.Fleet // stands in for Docker and for the list of enrolled nodes
	nodes   []*node
	running sync.WaitGroup
}

type heartbeat struct {
	metrics contract.NodeMetrics
	info    contract.NodeRuntimeInfo
}

// startController serves a controller on a free port of loopback, and follows its target set, until ctx ends.
func startController(ctx context.Context, store controller.Store) (*cluster, error) {
	c := &cluster{
		fleet:         controllertest.NewFleet(controllertest.FleetConfig{ClusterID: clusterID, Managers: 3, Workers: 1}),
		actionChanges: make(chan contract.NodeAction, 1000),
	}
	var err error
	c.controller, err = controller.New(controller.Config{
		Store:    store,
		OnSample: func(id controller.Identity, sample contract.NodeMetricsSample) { c.samples.Store(id.NodeID, sample) },
		OnHeartbeat: func(id controller.Identity, metrics contract.NodeMetrics, info contract.NodeRuntimeInfo) {
			c.heartbeats.Store(id.NodeID, heartbeat{metrics, info})
		},
		OnAction: func(_ controller.Identity, action contract.NodeAction) { c.actionChanges <- action },
	})
	if err != nil {
		return nil, err
	}
	handler, err := controller.NewHandler(c.controller, controller.HandlerConfig{Authenticator: c.fleet.Tokens()})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c.url = "http://" + listener.Addr().String()
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	c.running.Go(func() { _ = server.Serve(listener) })
	c.running.Go(func() { c.follow(ctx) })
	return c, nil
}

// follow keeps c.targets current. A real application would place its work here.
func (c *cluster) follow(ctx context.Context) {
	for set, err := range c.controller.Watch(ctx, clusterID) {
		if err != nil {
			fmt.Fprintln(os.Stderr, "cluster: watch:", err) // the watch goes on
			continue
		}
		c.targets.Store(&set)
	}
}

// awaitTargets returns the watcher's set, once that satisfies want.
func (c *cluster) awaitTargets(ctx context.Context, want func(contract.TargetSet) bool) (set contract.TargetSet, err error) {
	err = waitFor(ctx, "the target set", func() bool {
		latest := c.targets.Load()
		if latest != nil {
			set = *latest
		}
		return latest != nil && want(set)
	})
	return set, err
}

package main

import (
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const clusterID = "example"

// cluster is a controller and the nodes that report to it.
type cluster struct {
	controller    *controller.Controller
	tokens        *controller.TokenAuthenticator
	server        *http.Server
	url           string
	actionChanges chan contract.NodeAction

	swarm   capturedSwarm
	nodes   map[string]*node
	running sync.WaitGroup
}

// startController serves a controller, with its state in memory, on a free port of loopback.
func startController() (*cluster, error) {
	c := &cluster{
		tokens:        controller.NewTokenAuthenticator(),
		actionChanges: make(chan contract.NodeAction, 16),
		nodes:         map[string]*node{},
	}
	var err error
	c.controller, err = controller.New(controller.Config{
		OnAction: func(_ controller.Identity, action contract.NodeAction) { c.actionChanges <- action },
	})
	if err != nil {
		return nil, err
	}
	handler, err := controller.NewHandler(c.controller, controller.HandlerConfig{Authenticator: c.tokens})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c.url = "http://" + listener.Addr().String()
	c.server = &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	c.running.Go(func() { _ = c.server.Serve(listener) }) // it returns when stop closes the server
	return c, nil
}

func (c *cluster) stop() {
	for _, n := range c.nodes {
		n.cancel()
	}
	_ = c.server.Close()
	c.running.Wait()
}

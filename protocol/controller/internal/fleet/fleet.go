// Package fleet makes up a swarm and its observations, for the controller's tests and benchmarks.
package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	// ClusterID is the controller's id for every fleet.
	ClusterID = "prod"

	// Managers is how many of a fleet's first nodes are managers.
	Managers = 3

	swarmID = "zffaxlfyo48vp8vo5ceem9caj"
)

// Node is one member of a fleet.
type Node struct {
	controller.Identity
	Token contract.Secret

	sees contract.ObservationV2
}

// New returns the nodes of a healthy swarm.
func New(tb testing.TB, size int) []Node {
	tb.Helper()
	listing := make([]contract.SnapshotNode, size)
	for i := range listing {
		listing[i] = contract.SnapshotNode{
			SwarmNodeID: fmt.Sprintf("s%024d", i), NodeName: fmt.Sprintf("host-%05d", i), Platform: "linux/amd64",
			Role: contract.SwarmRoleWorker, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
		}
		if i < Managers {
			listing[i].Role = contract.SwarmRoleManager
			listing[i].ManagerStatus = &contract.ManagerStatus{Leader: i == 0, Reachability: contract.ReachabilityReachable}
		}
	}
	snapshot, err := digest.SealManagerSnapshot(swarmID, listing)
	if err != nil {
		tb.Fatal(err)
	}
	nodes := make([]Node, size)
	for i := range nodes {
		nodes[i] = Node{
			Identity: controller.Identity{ClusterID: ClusterID, NodeID: fmt.Sprintf("node-%05d", i)},
			Token:    contract.NewSecret(fmt.Sprintf("s3cr3t-t0k3n-%019d", i)),
			sees:     contract.NewObservationV2Worker(listing[i].SwarmNodeID),
		}
		if i < Managers {
			nodes[i].sees = contract.NewObservationV2Manager(swarmID, listing[i].SwarmNodeID, &snapshot)
		}
	}
	return nodes
}

// Observation returns what the node sees, which never changes, in its one session.
func (n *Node) Observation(sequence int64, at contract.Millis) contract.ObservationV2 {
	return n.sees.Stamped("7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", sequence, at)
}

// Request returns the body that carries an observation.
func (n *Node) Request(observation contract.ObservationV2) []byte {
	body, _ := json.Marshal(contract.ObservationV2Request{NodeID: n.NodeID, NodeToken: n.Token, Observation: observation}) // it always can
	return body
}

// Serve returns a new controller, and a handler that lets the nodes in.
func Serve(tb testing.TB, nodes []Node, cfg controller.Config, handlerCfg controller.HandlerConfig) (*controller.Controller, http.Handler) {
	tb.Helper()
	if handlerCfg.Authenticator == nil {
		tokens := controller.NewTokenAuthenticator()
		for _, n := range nodes {
			if err := tokens.Add(n.Identity, n.Token); err != nil {
				tb.Fatal(err)
			}
		}
		handlerCfg.Authenticator = tokens
	}
	c, err := controller.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	handler, err := controller.NewHandler(c, handlerCfg)
	if err != nil {
		tb.Fatal(err)
	}
	return c, handler
}

// Post sends a body and returns the answer.
func Post(ctx context.Context, client *http.Client, url string, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

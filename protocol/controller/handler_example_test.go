package controller_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func ExampleController_Enroll() {
	ctx, node := context.Background(), controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	token, err := c.Enroll(ctx, node, controller.EnrollOptions{NodeType: contract.NodeTypeVM})
	if err != nil {
		log.Fatal(err)
	}
	// Give token.Reveal() to the node's agent. A handler checks it like this:
	fmt.Println(c.Authenticate(ctx, "node-1", token))

	nodes, _ := c.Nodes(ctx, "prod")
	fmt.Println(nodes[0].ID, "is", nodes[0].Data.Status)
	// Output:
	// {prod node-1} <nil>
	// node-1 is initializing
}

func ExampleTokenAuthenticator_Rotate() {
	old, next := contract.NewSecret("the-old-token"), contract.NewSecret("the-new-token")
	tokens := controller.NewTokenAuthenticator()
	admits := func(token contract.Secret) bool {
		_, err := tokens.Authenticate(context.Background(), "node-1", token)
		return err == nil
	}
	if err := tokens.Add(controller.Identity{ClusterID: "prod", NodeID: "node-1"}, old); err != nil {
		log.Fatal(err)
	}

	if err := tokens.Rotate("node-1", next); err != nil {
		log.Fatal(err)
	}
	fmt.Println("old:", admits(old), "new:", admits(next))

	tokens.RevokeOld("node-1") // once the agent has the new token
	fmt.Println("old:", admits(old), "new:", admits(next))
	// Output:
	// old: true new: true
	// old: false new: true
}

func ExampleRefusal() {
	tokens := controller.NewTokenAuthenticator()
	_ = tokens.Add(controller.Identity{ClusterID: "prod", NodeID: "node-1"}, contract.NewSecret("a-long-random-token"))
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore(), OnRefusal: func(id controller.Identity, r controller.Refusal) {
		fmt.Println(r.Status, "for", id.NodeID, "at", r.Path)
	}})
	handler, _ := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})

	noSample := strings.NewReader(`{"nodeId":"node-1","nodeToken":"a-long-random-token"}`)
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, contract.MetricsSampleEndpoint, noSample))
	// Output: 400 for node-1 at /spark/v1/nodes/metrics-sample
}

func ExampleConfig_onHeartbeat() {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	c, _ := controller.New(controller.Config{
		Store: controller.NewMemoryStore(),
		OnHeartbeat: func(id controller.Identity, metrics contract.NodeMetrics, info contract.NodeRuntimeInfo) {
			fmt.Println(id.NodeID, "runs", info.Platform, "and has", metrics.DiskAvailableGB, "GB free")
		},
	})
	handler, _ := controller.NewHandler(c, controller.HandlerConfig{Authenticator: fleet.Tokens()})

	// An agent with a Heartbeat source sends this once a minute.
	body := strings.NewReader(`{
		"nodeId": "node-00000", "nodeToken": "` + fleet.Nodes()[0].Token.Reveal() + `",
		"metrics": {"timestamp": 1800000000000, "cpuUsagePercent": 12, "memoryUsedMB": 900, "memoryAvailableMB": 3100,
			"diskUsedGB": 20, "diskAvailableGB": 60, "containerCount": 7},
		"runtimeInfo": {"checkedAt": 1800000000000, "runtime": "spark", "nodeId": "node-00000", "platform": "linux",
			"arch": "amd64", "sparkVersion": "1.0.0", "cloudlyConnectionStatus": "connected", "dockerAvailable": true}
	}`)
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, contract.HeartbeatEndpoint, body))
	// Output: node-00000 runs linux and has 60 GB free
}

package controllertest_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func ExampleFleet() {
	ctx := context.Background()
	var clock controllertest.Clock
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: 2, Now: clock.Now})
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore(), Now: clock.Now})
	if err != nil {
		log.Fatal(err)
	}
	report := func(when string) {
		if err := fleet.Report(ctx, c); err != nil {
			log.Fatal(err)
		}
		set, _ := c.TargetSet(ctx, fleet.ClusterID())
		fmt.Println(when, set.State, len(set.Targets))
	}

	report("at first:")
	fleet.Nodes()[4].Drain()
	report("after a drain:")
	fleet.Add(contract.SwarmRoleWorker)
	report("after a join:")

	clock.Advance(time.Hour)
	set, _ := c.TargetSet(ctx, fleet.ClusterID())
	fmt.Println("after a silent hour:", set.Reason)
	// Output:
	// at first: ready 5
	// after a drain: ready 4
	// after a join: ready 5
	// after a silent hour: stale
}

func ExampleServer() {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{})
	defer server.Close()
	node := fleet.Nodes()[0]
	client, err := agent.NewClient(agent.ClientConfig{URL: server.URL, NodeID: node.NodeID, Token: node.Token})
	if err != nil {
		log.Fatal(err)
	}

	server.FailNext(contract.ObservationV2Endpoint, 2, http.StatusServiceUnavailable)
	observation := node.Next()
	for range 3 {
		_, _ = client.SendObservationV2(context.Background(), observation)
	}
	for _, request := range server.Requests() {
		fmt.Println(request.Status, request.Path)
	}
	// Output:
	// 503 /spark/v2/nodes/swarm-observation
	// 503 /spark/v2/nodes/swarm-observation
	// 200 /spark/v2/nodes/swarm-observation
}

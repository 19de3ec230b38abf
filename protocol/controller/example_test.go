package controller_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// A whole controller: one enrolled node, the endpoints, and a look at the target set.
func Example() {
	tokens := controller.NewTokenAuthenticator()
	node := controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	if err := tokens.Add(node, contract.NewSecret("a-long-random-token")); err != nil {
		log.Fatal(err)
	}
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore()}) // state in memory; see packages boltstore and redisstore
	if err != nil {
		log.Fatal(err)
	}
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(handler) // in production, an http.Server with TLS
	defer server.Close()

	set, err := c.TargetSet(context.Background(), "prod")
	fmt.Println(set.State, set.Reason, err)
	// Output: unavailable never-observed <nil>
}

func ExampleNewHandler() {
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	handler, _ := controller.NewHandler(c, controller.HandlerConfig{Authenticator: controller.NewTokenAuthenticator()})
	mux := http.NewServeMux()
	mux.Handle("/spark/", handler)

	body := `{"nodeId":"node-1","nodeToken":"a-guess","actionId":"a1","status":"running"}`
	reply := httptest.NewRecorder()
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, contract.ActionResultEndpoint, strings.NewReader(body)))
	fmt.Println(reply.Code, reply.Body)
	// Output: 401 {"error":"unauthorized"}
}

func ExampleController_Explain() {
	ctx := context.Background()
	var clock controllertest.Clock
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore(), Now: clock.Now})
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 1, Now: clock.Now})
	if err := fleet.Nodes()[0].Report(ctx, c); err != nil { // the worker never reports
		log.Fatal(err)
	}
	why, _ := c.Explain(ctx, "prod")
	fmt.Println(why.TargetSet.State, "while it waits for", why.Awaited[0].Node.NodeName)

	clock.Advance(time.Minute)
	why, _ = c.Explain(ctx, "prod")
	fmt.Println(why.TargetSet.State, "without", why.Excluded[0].Node.NodeName+":", why.Excluded[0].Reason)
	// Output:
	// unavailable while it waits for host-00001
	// ready without host-00001: no-fresh-report
}

func ExampleController_Enqueue() {
	ctx, node := context.Background(), controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	c, _ := controller.New(controller.Config{
		Store:    controller.NewMemoryStore(),
		OnAction: func(id controller.Identity, a contract.NodeAction) { fmt.Println(id.NodeID, a.ActionName, a.Status) },
	})
	action, _ := c.Enqueue(ctx, node, contract.NodeActionNameReboot, controller.EnqueueOptions{DrainFirst: true})
	action, _ = c.Cancel(ctx, node, action.ID)
	fmt.Println(action.ResultText)
	// Output:
	// node-1 reboot pending
	// node-1 reboot failed
	// cancelled
}

func ExampleController_Watch() {
	ctx := context.Background()
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 1})
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	for set, err := range c.Watch(ctx, "prod") {
		if err != nil {
			log.Print(err) // the watch goes on; keep the last set while it is fresh
			continue
		}
		fmt.Println(set.State, "with", len(set.Targets), "targets")
		if set.Fresh(time.Now()) {
			break
		}
		if err := fleet.Report(ctx, c); err != nil { // stands in for the agents
			log.Fatal(err)
		}
	}
	// Output:
	// unavailable with 0 targets
	// ready with 2 targets
}

// Generations keep rising across a restart that loses the store.
func ExampleGeneration() {
	var clock controllertest.Clock
	for range 2 {
		c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore(), Now: clock.Now})
		node := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Now: clock.Now}).Nodes()[0]
		receipt, _ := c.SubmitObservationV2(context.Background(), node.Identity, node.Next())
		fmt.Println(receipt.TargetGenerationAtAcceptance)
		clock.Advance(time.Minute)
	}
	// Output:
	// 1800000000000
	// 1800000060000
}

// This node's clock is 90 seconds slow, so its reports are accepted but have already expired.
func ExampleObservationOutcome() {
	var clock, slowClock controllertest.Clock
	clock.Advance(90 * time.Second)
	c, _ := controller.New(controller.Config{
		Store:    controller.NewMemoryStore(),
		FreshFor: time.Minute,
		Now:      clock.Now,
		OnObservation: func(id controller.Identity, outcome controller.ObservationOutcome) {
			fmt.Println(id.NodeID, "has a clock offset of", outcome.ClockOffset)
		},
	})
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Now: slowClock.Now})
	if err := fleet.Report(context.Background(), c); err != nil {
		log.Fatal(err)
	}
	why, _ := c.Explain(context.Background(), "prod")
	fmt.Println(why.TargetSet.Reason, why.Nodes[0].ClockOffsetMillis)
	// Output:
	// node-00000 has a clock offset of -1m30s
	// stale -90000
}

// The pure functions, for a server that keeps the state itself.
func ExampleClusterState() {
	now := time.Now()
	cluster := controller.ClusterState{ClusterID: "prod", Nodes: map[string]controller.NodeState{}}
	manager := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1}).Nodes()[0]
	report, _ := controller.NewReport(manager.Next())

	decision := cluster.Accept("node-1", report, now)
	if decision.Changed() {
		cluster.Nodes["node-1"] = decision.State
		set, generation, _ := controller.Derive(cluster, now)
		decision.State.Generation = generation.Number
		cluster.Nodes["node-1"], cluster.Generation = decision.State, generation // store these two together
		fmt.Println(set.State, "with", len(set.Targets), "target")
	}

	again := cluster.Accept("node-1", report, now.Add(time.Hour))
	fmt.Println("replay:", again.Replay, "in the same generation:", again.State.Generation == cluster.Generation.Number)
	// Output:
	// ready with 1 target
	// replay: true in the same generation: true
}

func ExampleController_TargetSet() {
	ctx := context.Background()
	c, _ := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 1})
	if err := fleet.Report(ctx, c); err != nil {
		log.Fatal(err)
	}

	set, err := c.TargetSet(ctx, "prod")
	if err == nil && set.Fresh(time.Now()) {
		fmt.Println(len(set.Targets), "targets")
	}
	// Output: 2 targets
}

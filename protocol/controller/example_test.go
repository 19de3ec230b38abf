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
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// A whole controller: one enrolled node, the four endpoints, and a look at the target set.
func Example() {
	tokens := controller.NewTokenAuthenticator()
	node := controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	if err := tokens.Add(node, contract.NewSecret("a-long-random-token")); err != nil {
		log.Fatal(err)
	}
	c, err := controller.New(controller.Config{}) // state in memory; see package redisstore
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
	c, _ := controller.New(controller.Config{})
	handler, _ := controller.NewHandler(c, controller.HandlerConfig{Authenticator: controller.NewTokenAuthenticator()})
	mux := http.NewServeMux()
	mux.Handle("/spark/", handler)

	body := `{"nodeId":"node-1","nodeToken":"a-guess","actionId":"a1","status":"running"}`
	reply := httptest.NewRecorder()
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, contract.ActionResultEndpoint, strings.NewReader(body)))
	fmt.Println(reply.Code, reply.Body)
	// Output: 401 {"error":"unauthorized"}
}

// leaderSees returns what the only manager of a two-node swarm observes.
func leaderSees(now time.Time) contract.ObservationV2 {
	snapshot, err := digest.SealManagerSnapshot("swarm", []contract.SnapshotNode{{
		SwarmNodeID: "m1", NodeName: "alpha", Platform: "linux/amd64", Role: contract.SwarmRoleManager,
		Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
		ManagerStatus: &contract.ManagerStatus{Leader: true, Reachability: contract.ReachabilityReachable},
	}, {
		SwarmNodeID: "w1", NodeName: "beta", Platform: "linux/arm64", Role: contract.SwarmRoleWorker,
		Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
	}})
	if err != nil {
		log.Fatal(err)
	}
	return contract.NewObservationV2Manager("swarm", "m1", &snapshot).Stamped("session-1", 1, contract.MillisOf(now))
}

func ExampleController_Explain() {
	ctx := context.Background()
	c, _ := controller.New(controller.Config{})
	receipt, _ := c.SubmitObservationV2(ctx, controller.Identity{ClusterID: "prod", NodeID: "node-1"}, leaderSees(time.Now()))
	fmt.Println(receipt.State, "at generation", receipt.TargetGenerationAtAcceptance)

	why, _ := c.Explain(ctx, "prod")
	for _, target := range why.TargetSet.Targets {
		fmt.Println(target.NodeName, "is a target")
	}
	for _, excluded := range why.Excluded {
		fmt.Println(excluded.Node.NodeName, "is not:", excluded.Reason)
	}
	// Output:
	// accepted at generation 1
	// alpha is a target
	// beta is not: no-fresh-report
}

func ExampleController_Enqueue() {
	ctx, node := context.Background(), controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	c, _ := controller.New(controller.Config{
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
	ctx, node := context.Background(), controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	c, _ := controller.New(controller.Config{})
	for set, err := range c.Watch(ctx, "prod") {
		if err != nil {
			log.Print(err) // the watch goes on; keep the last set while it is fresh
			continue
		}
		fmt.Println("generation", set.Generation, "is", set.State, "with", len(set.Targets), "targets")
		if set.Fresh(time.Now()) {
			break
		}
		go c.SubmitObservationV2(ctx, node, leaderSees(time.Now())) //nolint:errcheck // stands in for an agent
	}
	// Output:
	// generation 0 is unavailable with 0 targets
	// generation 1 is ready with 1 targets
}

// With GenerationFromClock, generations keep rising across a restart that loses the in-memory store.
func ExampleConfig_generationFromClock() {
	ctx, node := context.Background(), controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	for _, start := range []time.Time{time.UnixMilli(1_800_000_000_000), time.UnixMilli(1_800_000_060_000)} {
		c, _ := controller.New(controller.Config{GenerationFromClock: true, Now: func() time.Time { return start }})
		receipt, _ := c.SubmitObservationV2(ctx, node, leaderSees(start))
		fmt.Println(receipt.TargetGenerationAtAcceptance)
	}
	// Output:
	// 1800000000001
	// 1800000060001
}

// The pure functions, for a server that keeps the state itself.
func ExampleAccept() {
	now := time.Now()
	cluster := controller.ClusterState{ClusterID: "prod", Nodes: map[string]controller.NodeState{}}
	report, _ := controller.NewReport(leaderSees(now))

	decision := controller.Accept(cluster.Nodes["node-1"], report, now)
	if decision.Changed() {
		cluster.Nodes["node-1"] = decision.State
		set, generation, _ := controller.Derive(cluster, now)
		decision.State.Generation = generation.Number
		cluster.Nodes["node-1"], cluster.Generation = decision.State, generation // store these two together
		fmt.Println(set.State, "with", len(set.Targets), "target")
	}

	again := controller.Accept(cluster.Nodes["node-1"], report, now.Add(time.Hour))
	fmt.Println("replay:", again.Replay, "of generation", again.State.Generation)
	// Output:
	// ready with 1 target
	// replay: true of generation 1
}

func ExampleController_TargetSet() {
	ctx := context.Background()
	c, _ := controller.New(controller.Config{})
	if _, err := c.SubmitObservationV2(ctx, controller.Identity{ClusterID: "prod", NodeID: "node-1"}, leaderSees(time.Now())); err != nil {
		log.Fatal(err)
	}

	set, err := c.TargetSet(ctx, "prod")
	if err == nil && set.Fresh(time.Now()) {
		fmt.Println("generation", set.Generation, "targets", set.Targets[0].NodeName)
	}
	// Output: generation 1 targets alpha
}

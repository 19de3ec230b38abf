package agent_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// An agent for a real node. It needs Docker and a controller, so it has no checked output.
func Example() {
	ctx := context.Background()
	docker, err := engine.New(engine.Config{}, client.FromEnv)
	check(err)
	readings := host.New(host.Config{Docker: docker.NodeStatus})
	node, err := agent.New(agent.Config{
		Client:    agent.ClientConfig{URL: "https://controller.example", NodeID: "node-1", Token: contract.NewSecret(os.Getenv("NODE_TOKEN"))},
		Observe:   docker.Observe,
		Sample:    readings.Sample,
		Heartbeat: readings.Heartbeat,
		Logger:    slog.Default(),
	})
	check(err)
	go func() { _ = docker.WatchNodes(ctx, node.Trigger) }()
	check(node.Run(ctx))
}

func ExampleAgent_Run() {
	server, node := serveOneNode()
	defer server.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	a, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: server.URL, NodeID: node.NodeID, Token: node.Token},
		Observe: node.Observe,
		OnObservation: func(o agent.ObservationOutcome) {
			fmt.Println(o.Receipt.State, "sequence", o.Receipt.ObservationSequence)
			stop()
		},
	})
	check(err)
	check(a.Run(ctx))
	// Output: accepted sequence 1
}

func ExampleAgent_Trigger() {
	server, node := serveOneNode()
	defer server.Close()

	reported := make(chan contract.ObservationV2, 2)
	a, err := agent.New(agent.Config{
		Client:  clientOf(server, node),
		Observe: node.Observe, ObservationInterval: time.Hour, TriggerInterval: 10 * time.Millisecond,
		OnObservation: func(o agent.ObservationOutcome) { reported <- o.Observation },
	})
	check(err)
	go func() { check(a.Run(context.Background())) }()
	fmt.Println((<-reported).ManagerSnapshot.Nodes[0].Availability)

	node.Drain()
	a.Trigger()
	fmt.Println((<-reported).ManagerSnapshot.Nodes[0].Availability)
	check(a.Shutdown(context.Background()))
	// Output:
	// active
	// drain
}

func ExampleAgent_Shutdown() {
	server, node := serveOneNode()
	defer server.Close()
	ctx := context.Background()
	_, err := server.Controller.Enqueue(ctx, node.Identity, contract.NodeActionNameSystemUpgrade, controller.EnqueueOptions{})
	check(err)

	started := make(chan struct{})
	a, err := agent.New(agent.Config{
		Client: clientOf(server, node),
		Sample: sampleIdle,
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameSystemUpgrade: func(ctx context.Context, _ contract.NodeAction) (string, error) {
				close(started)
				time.Sleep(50 * time.Millisecond)
				return "upgraded", ctx.Err()
			},
		},
	})
	check(err)
	go func() { check(a.Run(ctx)) }()
	<-started
	check(a.Shutdown(ctx))

	actions, err := server.Controller.Actions(ctx, node.Identity)
	check(err)
	fmt.Println(actions[0].Status, actions[0].ResultText)
	// Output: succeeded upgraded
}

func ExampleAgent_Retire() {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 1})
	server, worker := controllertest.NewServer(fleet, controllertest.ServerConfig{}), fleet.Nodes()[1]
	defer server.Close()
	ctx := context.Background()
	printTargets := func() {
		set, err := server.Controller.TargetSet(ctx, fleet.ClusterID())
		check(err)
		fmt.Println("targets:", len(set.Targets))
	}
	check(fleet.Report(ctx, server.Controller))
	printTargets()

	a, err := agent.New(agent.Config{Client: clientOf(server, worker), Observe: worker.Observe})
	check(err)
	check(a.Retire(ctx))
	printTargets()
	// Output:
	// targets: 2
	// targets: 1
}

func ExampleAgent_SetToken() {
	server, node := serveOneNode()
	defer server.Close()

	cfg := agent.Config{Client: clientOf(server, node), Sample: sampleIdle, SampleInterval: 10 * time.Millisecond}
	cfg.Client.Token = contract.NewSecret("a-revoked-token")
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var a *agent.Agent
	cfg.OnSample = func(o agent.SampleOutcome) {
		fmt.Println(o.Err)
		if o.Err != nil {
			check(a.SetToken(node.Token))
		} else {
			stop()
		}
	}
	a, err := agent.New(cfg)
	check(err)
	check(a.Run(ctx))
	// Output:
	// controller answered 401 Unauthorized: unknown node or wrong token
	// <nil>
}

// An action can outlive the process that started it. With a StateDir, a reboot needs none of this.
func ExampleAgent_FinishAction() {
	server, node := serveOneNode()
	defer server.Close()
	ctx := context.Background()
	_, err := server.Controller.Enqueue(ctx, node.Identity, contract.NodeActionNameReboot, controller.EnqueueOptions{})
	check(err)

	saved := make(chan string, 1) // on a real node, a file
	cfg := agent.Config{
		Client: clientOf(server, node),
		Sample: sampleIdle,
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameReboot: func(_ context.Context, action contract.NodeAction) (string, error) {
				saved <- action.ID
				return "", agent.ErrStillRunning
			},
		},
	}
	before, err := agent.New(cfg)
	check(err)
	go func() { check(before.Run(ctx)) }()
	id := <-saved
	check(before.Shutdown(ctx))

	after, err := agent.New(cfg)
	check(err)
	check(after.FinishAction(ctx, id, "rebooted", nil))

	actions, err := server.Controller.Actions(ctx, node.Identity)
	check(err)
	fmt.Println(actions[0].Status, actions[0].ResultText)
	// Output: succeeded rebooted
}

func ExampleClient_SendObservationV2() {
	server, node := serveOneNode()
	defer server.Close()
	c, err := agent.NewClient(clientOf(server, node))
	check(err)
	defer c.CloseIdleConnections()

	longAgo := contract.Millis(1000)
	receipt, err := c.SendObservationV2(context.Background(), contract.NewObservationV2NotMember().Stamped("session", 1, longAgo))
	check(err)
	fmt.Println(receipt.State, receipt.Code)
	// Output: rejected observation-too-old
}

func ExampleClient_SendHeartbeat() {
	server, node := serveOneNode()
	defer server.Close()
	c, err := agent.NewClient(clientOf(server, node))
	check(err)
	defer c.CloseIdleConnections()

	response, err := c.SendHeartbeat(context.Background(), contract.NodeMetrics{DiskUsedGB: 12, DiskAvailableGB: 88}, contract.NodeRuntimeInfo{
		Runtime: contract.RuntimeSpark, Platform: "linux", Arch: "amd64", SparkVersion: "1.4.0",
		CloudlyConnectionStatus: contract.CloudlyConnectionStatusConnected,
	})
	check(err)
	fmt.Println(response.Accepted)
	// Output: true
}

func ExampleClient_SetToken() {
	c, err := agent.NewClient(agent.ClientConfig{URL: "https://controller.example", NodeID: "node-1", Token: contract.NewSecret("old-token")})
	check(err)
	fmt.Println(c.SetToken(contract.NewSecret("new-token\n")))
	fmt.Println(c.SetToken(contract.NewSecret("new-token")))
	// Output:
	// invalid argument: Token must be 1 to 4096 printable ASCII characters, with no space, line break or byte order mark
	// <nil>
}

func ExampleNewClient() {
	_, err := agent.NewClient(agent.ClientConfig{URL: "http://controller.example", NodeID: "node-1", Token: contract.NewSecret("a-token")})
	fmt.Println(errors.Is(err, agent.ErrPlainHTTP))
	// Output: true
}

// TLSConfig lets the client trust a private certificate authority.
func ExampleClientConfig_privateCA() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"accepted":true}`)
	}))
	defer server.Close()

	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate()) // on a real node, AppendCertsFromPEM
	c, err := agent.NewClient(agent.ClientConfig{
		URL: server.URL, NodeID: "node-1", Token: contract.NewSecret("a-token"),
		TLSConfig: &tls.Config{RootCAs: roots},
	})
	check(err)
	defer c.CloseIdleConnections()

	reply, err := c.SendSample(context.Background(), contract.NodeMetricsSample{Timestamp: contract.MillisOf(time.Now())})
	check(err)
	fmt.Println(reply.Accepted)
	// Output: true
}

// ClockOffset shows that the node's clock is wrong.
func ExampleObservationOutcome() {
	var clock controllertest.Clock
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Now: clock.Now})
	server, node := controllertest.NewServer(fleet, controllertest.ServerConfig{}), fleet.Nodes()[0]
	defer server.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	a, err := agent.New(agent.Config{
		Client:  clientOf(server, node),
		Observe: node.Observe,
		Now:     func() time.Time { return clock.Now().Add(-20 * time.Second) },
		OnObservation: func(o agent.ObservationOutcome) {
			fmt.Println(o.Receipt.State, o.ClockOffset)
			stop()
		},
	})
	check(err)
	check(a.Run(ctx))
	// Output: accepted -20s
}

// serveOneNode starts a controller on loopback for a swarm of one manager.
func serveOneNode() (*controllertest.Server, *controllertest.Node) {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	return controllertest.NewServer(fleet, controllertest.ServerConfig{}), fleet.Nodes()[0]
}

func clientOf(server *controllertest.Server, node *controllertest.Node) agent.ClientConfig {
	return agent.ClientConfig{URL: server.URL, NodeID: node.NodeID, Token: node.Token}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

package agent_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// An agent for a real node. It needs Docker and a controller, so it has no checked output.
func Example() {
	docker, err := client.New(client.FromEnv)
	check(err)
	local, err := engine.New(docker, engine.Config{})
	check(err)
	node, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: "https://controller.example", NodeID: "node-1", Token: contract.NewSecret(os.Getenv("NODE_TOKEN"))},
		Observe: local.Observe,
		Sample: func(context.Context) (contract.NodeMetricsSample, error) {
			return contract.NodeMetricsSample{CPUUsagePercent: 12.5}, nil // your own readings
		},
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameSystemUpgrade: func(ctx context.Context, _ contract.NodeAction) (string, error) {
				output, err := exec.CommandContext(ctx, "apt-get", "-y", "upgrade").CombinedOutput()
				return string(output), err
			},
		},
		Logger: slog.Default(),
	})
	check(err)
	check(node.Run(context.Background()))
}

func ExampleAgent_Run() {
	_, server := exampleController()
	defer server.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	node, err := agent.New(agent.Config{
		Client: agent.ClientConfig{URL: server.URL, NodeID: "node-1", Token: exampleToken},
		Observe: func(context.Context) (contract.ObservationV2, error) {
			return contract.NewObservationV2Worker("mkkda8qgl18u9muowsqgl6e3l"), nil
		},
		OnObservation: func(o agent.ObservationOutcome) {
			fmt.Println(o.Receipt.State, "sequence", o.Receipt.ObservationSequence)
			stop()
		},
	})
	check(err)
	check(node.Run(ctx))
	// Output: accepted sequence 1
}

// An action can outlive the process that started it.
func ExampleAgent_FinishAction() {
	c, server := exampleController()
	defer server.Close()
	_, err := c.Enqueue(context.Background(), exampleNode, contract.NodeActionNameReboot, controller.EnqueueOptions{})
	check(err)

	var saved string // on a real node, a file
	firstBoot, reboot := context.WithCancel(context.Background())
	defer reboot()
	cfg := agent.Config{
		Client: agent.ClientConfig{URL: server.URL, NodeID: "node-1", Token: exampleToken},
		Sample: func(context.Context) (contract.NodeMetricsSample, error) { return contract.NodeMetricsSample{}, nil },
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameReboot: func(ctx context.Context, action contract.NodeAction) (string, error) {
				saved = action.ID
				reboot()
				<-ctx.Done()
				return "", ctx.Err()
			},
		},
	}
	before, err := agent.New(cfg)
	check(err)
	check(before.Run(firstBoot))

	after, err := agent.New(cfg)
	check(err)
	check(after.FinishAction(context.Background(), saved, "rebooted", nil))

	actions, err := c.Actions(context.Background(), exampleNode)
	check(err)
	fmt.Println(actions[0].Status, actions[0].ResultText)
	// Output: succeeded rebooted
}

func ExampleClient_SendObservationV2() {
	_, server := exampleController()
	defer server.Close()

	c, err := agent.NewClient(agent.ClientConfig{URL: server.URL, NodeID: "node-1", Token: exampleToken})
	check(err)
	defer c.CloseIdleConnections()

	longAgo := contract.Millis(1000)
	receipt, err := c.SendObservationV2(context.Background(), contract.NewObservationV2NotMember().Stamped("session", 1, longAgo))
	check(err)
	fmt.Println(receipt.State, receipt.Code)
	// Output: rejected observation-too-old
}

func ExampleNewClient() {
	_, err := agent.NewClient(agent.ClientConfig{URL: "http://controller.example", NodeID: "node-1", Token: exampleToken})
	fmt.Println(errors.Is(err, agent.ErrPlainHTTP))
	// Output: true
}

var (
	exampleNode  = controller.Identity{ClusterID: "example", NodeID: "node-1"}
	exampleToken = contract.NewSecret("an-example-token")
)

// exampleController serves a controller on loopback that knows exampleNode.
func exampleController() (*controller.Controller, *httptest.Server) {
	c, err := controller.New(controller.Config{})
	check(err)
	tokens := controller.NewTokenAuthenticator()
	check(tokens.Add(exampleNode, exampleToken))
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})
	check(err)
	return c, httptest.NewServer(handler)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func ExampleNew() {
	e, err := engine.New(engine.Config{}, client.FromEnv)
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	observation, err := e.Observe(context.Background())
	fmt.Println(observation.State, err)
}

func ExampleEngine_RunJob() {
	var e *engine.Engine       // on a manager
	var set contract.TargetSet // from the controller

	proof, err := e.RunJob(context.Background(), set, swarmspec.Descriptor{
		Name:          "installer",
		Image:         "registry.example/installer:2.1",
		Args:          []string{"install"},
		Mode:          swarmspec.NewGlobalJobMode(),
		RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
	}, engine.RunJobOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(proof.ImageReference, "completed on", proof.TargetNodeIDs)
}

func ExampleEngine_Upgrade() {
	var e *engine.Engine // on a manager

	_, err := e.Upgrade(context.Background(), "db", "registry.example/db:16", engine.UpgradeOptions{
		Progress: func(step string) { log.Print(step) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleEngine_WaitRunning() {
	var e *engine.Engine // on a manager

	_, err := e.WaitRunning(context.Background(), "db", engine.WaitOptions{Timeout: time.Minute})
	if refusal, ok := errors.AsType[*swarmspec.ProofError](err); ok {
		for _, reason := range refusal.Reasons {
			fmt.Println(reason.NodeID, reason.TaskID, reason.Message)
		}
	} else if err != nil {
		log.Fatal(err)
	}
}

func ExampleEngine_CreateWith() {
	var e *engine.Engine // on a manager

	d := swarmspec.Descriptor{Name: "web", Image: "nginx:1.27"}
	_, err := e.CreateWith(context.Background(), d, engine.CreateOptions{}, func(spec *swarm.ServiceSpec) {
		spec.TaskTemplate.ContainerSpec.Env = []string{"LOG_LEVEL=debug"}
		spec.TaskTemplate.ContainerSpec.User = "101"
		spec.UpdateConfig = &swarm.UpdateConfig{Parallelism: 1, Order: swarm.UpdateOrderStartFirst}
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleEngine_NodeStatus() {
	var e *engine.Engine // on any node

	nodeID, containers, err := e.NodeStatus(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(containers, "containers run on", nodeID)
}

func ExampleEngine_WatchNodes() {
	var e *engine.Engine // on any node
	var trigger func()   // the Trigger method of that node's agent
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	go func() {
		if err := e.WatchNodes(ctx, trigger); ctx.Err() == nil {
			log.Print(err)
		}
	}()
}

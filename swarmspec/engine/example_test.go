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

func ExampleEngine_WaitJob() {
	var e *engine.Engine       // on a manager
	var set contract.TargetSet // from the controller
	ctx := context.Background()

	image, err := e.Pull(ctx, "registry.example/installer:2.1")
	if err != nil {
		log.Fatal(err)
	}
	constraint, err := e.LabelTargets(ctx, set)
	if err != nil {
		log.Fatal(err)
	}
	job, err := e.Create(ctx, swarmspec.Descriptor{
		Name:                    "installer",
		Image:                   image.DigestReference,
		ImmutableImageReference: image.DigestReference,
		Args:                    []string{"install"},
		Mode:                    swarmspec.NewGlobalJobMode(),
		Placement:               &swarmspec.Placement{Constraints: []string{constraint}},
		RestartPolicy:           &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
	}, engine.CreateOptions{Image: &image})
	if err != nil {
		log.Fatal(err)
	}

	proof, err := e.WaitJob(ctx, job.ID, job.ProofOptions(set), engine.WaitOptions{Timeout: 5 * time.Minute})
	if err := errors.Join(err, e.Remove(ctx, job.ID)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("completed on", proof.TargetNodeIDs)
}

func ExampleEngine_Pin() {
	var e *engine.Engine // on a manager
	ctx := context.Background()

	image, err := e.Pull(ctx, "registry.example/db:16")
	if err != nil {
		log.Fatal(err)
	}
	stopped, err := e.Stop(ctx, "db", swarmspec.StopOptions{RequiredLabels: map[string]string{"owner": "platform"}})
	if refusal, ok := errors.AsType[*swarmspec.ProofError](err); ok && errors.Is(err, engine.ErrTimeout) {
		log.Fatal("it may still run on ", refusal.Reasons[0].NodeID)
	} else if err != nil {
		log.Fatal(err)
	}
	_, err = e.Pin(ctx, "db", swarmspec.PinOptions{ExpectedImageReference: "registry.example/db:15", ImageReference: image.DigestReference})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("pinned; it had", stopped.PreviousReplicas, "replicas")
}

func ExampleEngine_Scale() {
	var e *engine.Engine               // on a manager
	var stopped, pinned engine.Service // from Stop and Pin

	_, err := e.Scale(context.Background(), pinned.ID, stopped.PreviousReplicas, engine.ScaleOptions{ExpectedVersionIndex: &pinned.VersionIndex})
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

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func ExampleNew() {
	docker, err := client.New(client.FromEnv)
	if err != nil {
		log.Fatal(err)
	}
	defer docker.Close()
	e, err := engine.New(docker, engine.Config{})
	if err != nil {
		log.Fatal(err)
	}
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
	_, err = e.Stop(ctx, "db", swarmspec.StopOptions{RequiredLabels: map[string]string{"owner": "platform"}})
	if refusal, ok := errors.AsType[*swarmspec.ProofError](err); ok && errors.Is(err, engine.ErrTimeout) {
		log.Fatal("it may still run on ", refusal.Reasons[0].NodeID)
	} else if err != nil {
		log.Fatal(err)
	}
	_, err = e.Pin(ctx, "db", swarmspec.PinOptions{ExpectedImageReference: "registry.example/db:15", ImageReference: image.DigestReference})
	if err != nil {
		log.Fatal(err)
	}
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

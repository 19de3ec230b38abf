// Rollout runs an installer on exactly the nodes of a target set and proves that it completed on each.
// Then it stops a service, proves that it stopped, pins it to the installer's image, and starts it again.
//
//	go run ./examples/rollout --docker unix:///var/run/docker.sock --image busybox:1.37 -- echo installing
//
// The arguments after -- are the installer's. Without --targets the set is every ready and active node, and
// without --service a demonstration service is started, which needs sh in the image, and removed at the end.
// The targets keep their swarmpact.generation labels, and a service that you name is left running on the
// pinned image.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "rollout:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("rollout", flag.ContinueOnError)
	host := flags.String("docker", "", "a manager's engine, as a `HOST` such as unix:///var/run/docker.sock (required)")
	reference := flags.String("image", "", "the `IMAGE` to install and to pin, by tag or by digest (required)")
	targets := flags.String("targets", "", "a `FILE` with a controller's target set (default: every ready and active node)")
	service := flags.String("service", "", "the replicated `SERVICE` to stop and pin (default: one that is started for this)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *host == "" || *reference == "" || flags.NArg() == 0 {
		return errors.New("usage: rollout --docker HOST --image IMAGE [--targets FILE] [--service SERVICE] -- ARGUMENT [ARGUMENT...]")
	}

	e, err := engine.New(engine.Config{}, client.WithHost(*host))
	if err != nil {
		return err
	}
	defer e.Close()
	image, err := e.Pull(ctx, *reference)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "pulled", image.DigestReference)
	set, err := targetSet(ctx, e, *targets)
	if err != nil {
		return err
	}

	r := rollout{e, image, out}
	rollOut := func(service string) error {
		if err := r.install(ctx, set, flags.Args()); err != nil {
			return err
		}
		return r.pin(ctx, service)
	}
	if *service != "" {
		return rollOut(*service)
	}
	demo := r.descriptor("rollout-service-", []string{"sh", "-c", "trap exit TERM; sleep 86400 & wait"})
	demo.Mode = swarmspec.NewReplicatedMode(1)
	return r.withService(ctx, demo, func(created engine.Service) error {
		if _, err := e.WaitRunning(ctx, created.ID, startWait); err != nil {
			return err
		}
		return rollOut(created.ID)
	})
}

var startWait = engine.WaitOptions{Timeout: 2 * time.Minute}

type rollout struct {
	engine *engine.Engine
	image  engine.Image
	out    io.Writer
}

// install runs the image once on each target.
func (r rollout) install(ctx context.Context, set contract.TargetSet, args []string) error {
	constraint, err := r.engine.LabelTargets(ctx, set)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.out, "labelled %d nodes: %s\n", len(set.Targets), constraint)

	d := r.descriptor("rollout-job-", args)
	d.Mode = swarmspec.NewGlobalJobMode()
	d.Labels = map[string]string{"swarmpact.target-set": string(set.TargetSetDigest)}
	d.Placement = &swarmspec.Placement{Constraints: []string{constraint}}
	return r.withService(ctx, d, func(job engine.Service) error {
		proof, err := r.engine.WaitJob(ctx, job.ID, job.ProofOptions(set), engine.WaitOptions{})
		if err != nil {
			return err
		}
		for _, task := range proof.Tasks {
			fmt.Fprintf(r.out, "proven: task %s completed on node %s\n", task.TaskID, task.NodeID)
		}
		return nil
	})
}

// pin changes a service's image while none of its tasks runs, and starts it again.
func (r rollout) pin(ctx context.Context, service string) error {
	stopped, err := r.engine.Stop(ctx, service, swarmspec.StopOptions{Timeout: time.Minute})
	if err != nil {
		return err
	}
	fmt.Fprintln(r.out, "proven:", stopped.Spec.Name, "has stopped")
	container := stopped.Spec.TaskTemplate.ContainerSpec
	if container == nil {
		return errors.New("the service runs no container")
	}
	pinned, err := r.engine.Pin(ctx, stopped.ID, swarmspec.PinOptions{
		ExpectedImageReference: container.Image,
		ImageReference:         r.image.DigestReference,
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(r.out, "pinned it to", pinned.Spec.TaskTemplate.ContainerSpec.Image)

	replicas := max(stopped.PreviousReplicas, 1) // 0 if it was stopped long before
	if _, err := r.engine.Scale(ctx, pinned.ID, replicas, engine.ScaleOptions{ExpectedVersionIndex: &pinned.VersionIndex}); err != nil {
		return err
	}
	if _, err := r.engine.WaitRunning(ctx, pinned.ID, startWait); err != nil {
		return err
	}
	fmt.Fprintln(r.out, "running on the pinned image, replicas:", replicas)
	return nil
}

func (r rollout) descriptor(namePrefix string, args []string) swarmspec.Descriptor {
	return swarmspec.Descriptor{
		Name:          namePrefix + rand.Text()[:8],
		Image:         r.image.DigestReference,
		Args:          args,
		RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
	}
}

// withService creates a service, calls use, and always removes the service, since Swarm would run a failed job again.
func (r rollout) withService(ctx context.Context, d swarmspec.Descriptor, use func(engine.Service) error) error {
	service, err := r.engine.Create(ctx, d, engine.CreateOptions{Image: &r.image})
	if err == nil {
		err = use(service)
	}
	if service.ID == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return errors.Join(err, r.engine.Remove(ctx, service.ID))
}

// Rollout runs an installer once on each node of a target set, and then upgrades a service to the installer's image.
// Kill it at any point, and the same command finishes the work.
//
//	go run ./examples/rollout --docker unix:///var/run/docker.sock --image busybox:1.37 --service web -- echo installing
//
// The arguments after -- are the installer's. The finished job stays in the swarm as the record that it ran.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/moby/moby/client"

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
	image := flags.String("image", "", "the `IMAGE` to install and to upgrade to, by tag or by digest (required)")
	targets := flags.String("targets", "", "a `FILE` with a controller's target set (default: every ready and active node)")
	job := flags.String("job", "rollout", "the installer job's `NAME`")
	service := flags.String("service", "", "the replicated `SERVICE` to upgrade (default: none)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *host == "" || *image == "" || flags.NArg() == 0 {
		return errors.New("usage: rollout --docker HOST --image IMAGE [--targets FILE] [--job NAME] [--service SERVICE] -- ARGUMENT [ARGUMENT...]")
	}
	e, err := engine.New(engine.Config{}, client.WithHost(*host))
	if err != nil {
		return err
	}
	defer e.Close()
	set, err := targetSet(ctx, e, *targets)
	if err != nil {
		return err
	}
	progress := func(step string) { fmt.Fprintln(out, step) }

	proof, err := e.RunJob(ctx, set, swarmspec.Descriptor{
		Name: *job, Image: *image, Args: flags.Args(),
		Mode: swarmspec.NewGlobalJobMode(), RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
	}, engine.RunJobOptions{Progress: progress})
	if err != nil {
		return err
	}
	for _, task := range proof.Tasks {
		fmt.Fprintf(out, "proven: task %s completed on node %s\n", task.TaskID, task.NodeID)
	}
	if *service == "" {
		return nil
	}

	if _, err := e.Upgrade(ctx, *service, proof.ImageReference, engine.UpgradeOptions{Progress: progress}); err != nil {
		return err
	}
	fmt.Fprintln(out, "upgraded", *service, "to", proof.ImageReference)
	return nil
}

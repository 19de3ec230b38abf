package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// proveCall is one call of the command prove.
type proveCall struct {
	optionsFile, service, tasksFile, host string
	stopped                               bool
	wait                                  time.Duration

	options swarmspec.JobProofOptions
	proof   swarmspec.JobProof
}

func proveCommand() *cobra.Command {
	var call proveCall
	cmd := &cobra.Command{
		Use:   "prove (--options FILE | --stopped) (--service FILE --tasks FILE | --docker HOST --service NAME)",
		Short: "Prove that a global job completed, or that a service has stopped",
		Long: `Prove that a global job completed on exactly the expected nodes, or that a replicated service has
stopped, from saved files or from a live engine. Nothing is changed.

It prints {"outcome": "proven", "proof": …} and exits with 0, or {"outcome": "pending" or "failed",
"reasons": […]} and exits with 1. A stop has no "proof". The options say what is expected of a job:

  {"expectedServiceVersionIndex": 38, "expectedJobIterationIndex": 0,
   "expectedImageReference": "app@sha256:…", "expectedArgs": ["install"],
   "expectedWritableBindMounts": [{"hostFsPath": "/opt", "containerFsPath": "/host"}],
   "expectedPlacementConstraints": [], "requiredServiceLabels": {}, "expectedTargetNodeIds": ["…"]}

Saved tasks must be all of the service's. Save them before the service, so that an update in between shows.`,
		Example: "  " + tasksCommand + " > tasks.json\n  " + serviceCommand + ` > service.json
  swarmpact prove --options options.json --service service.json --tasks tasks.json
  swarmpact prove --options options.json --docker unix:///var/run/docker.sock --service installer --wait 5m
  swarmpact prove --stopped --docker unix:///var/run/docker.sock --service web`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return call.run(cmd) },
	}
	cmd.Flags().StringVar(&call.optionsFile, "options", "", "prove a job, with the options in this `FILE`")
	cmd.Flags().BoolVar(&call.stopped, "stopped", false, "prove that a service has stopped")
	cmd.Flags().StringVar(&call.service, "service", "", "the inspected service's `FILE`; with --docker, its exact name or full id")
	cmd.Flags().StringVar(&call.tasksFile, "tasks", "", "read its tasks from this `FILE`")
	addDockerFlag(cmd, &call.host)
	cmd.Flags().DurationVar(&call.wait, "wait", 0, "with --docker, wait up to this `DURATION` while a job's proof is pending")
	return cmd
}

func (c *proveCall) run(cmd *cobra.Command) error {
	switch {
	case c.stopped == (c.optionsFile != ""):
		return misuse(cmd, "give either --options or --stopped")
	case c.service == "" || (c.host == "") == (c.tasksFile == ""):
		return misuse(cmd, "give --service, and either --tasks or --docker")
	case c.wait < 0 || c.wait > 0 && (c.host == "" || c.stopped):
		return misuse(cmd, "--wait must be positive, and goes only with --options and --docker")
	}
	if err := oneStdin(c.optionsFile, c.service, c.tasksFile); err != nil {
		return err
	}
	if !c.stopped {
		data, err := readDocument(cmd, c.optionsFile)
		if err == nil {
			c.options, err = swarmspec.ParseJobProofOptions(data)
		}
		if err != nil {
			return reportProblems(cmd, c.optionsFile, err)
		}
	}
	if c.host == "" {
		return c.print(cmd, c.fromFiles(cmd))
	}
	return c.print(cmd, withEngine(cmd, c.host, func(e *engine.Engine) error { return c.fromEngine(cmd.Context(), e) }))
}

func (c *proveCall) print(cmd *cobra.Command, err error) error {
	verdict := struct {
		Outcome swarmspec.Outcome  `json:"outcome"`
		Proof   swarmspec.JobProof `json:"proof,omitzero"`
		Reasons []string           `json:"reasons,omitempty"`
	}{Outcome: swarmspec.OutcomeProven, Proof: c.proof}
	if refusal, refused := errors.AsType[*swarmspec.ProofError](err); refused {
		verdict.Outcome, verdict.Reasons, err = refusal.Outcome, refusal.Strings(), invalid(nil)
	} else if err != nil {
		return err
	}
	if unwritten := printJSON(cmd.OutOrStdout(), verdict, "  "); unwritten != nil {
		return unwritten
	}
	return err
}

func (c *proveCall) fromEngine(ctx context.Context, e *engine.Engine) (err error) {
	if c.wait > 0 {
		c.proof, err = e.WaitJob(ctx, c.service, c.options, engine.WaitOptions{Timeout: c.wait})
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	if c.stopped {
		return e.CheckStopped(ctx, c.service)
	}
	c.proof, err = e.ProveJob(ctx, c.service, c.options)
	return err
}

func (c *proveCall) fromFiles(cmd *cobra.Command) error {
	var service swarmspec.Service
	file := saved{c.service, serviceCommand}
	object, err := file.one(cmd)
	if err != nil {
		return err
	}
	if err := decodeSaved(object, "an inspected service", object.has("Spec") && !object.has("Status"), &service); err != nil {
		return file.refuse(err)
	}
	// A wrong file must not prove a stop, so an empty one is refused, and so is one for another service.
	var tasks []swarmspec.Task
	file = saved{c.tasksFile, tasksCommand + ", or [] when there are no tasks"}
	err = file.each(cmd, func(o savedObject) error {
		var task swarmspec.Task
		err := decodeSaved(o, "an inspected task", o.has("ServiceID") && o.has("Status"), &task)
		tasks = append(tasks, task)
		return err
	})
	switch {
	case err != nil:
		return err
	case len(tasks) > 0 && !slices.ContainsFunc(tasks, func(task swarmspec.Task) bool { return task.ServiceID == service.ID }):
		return file.refuse(errors.New("has no task of this service: every one is another service's"))
	case c.stopped:
		return swarmspec.CheckStopped(service, tasks)
	}
	c.proof, err = swarmspec.ProveJob(c.options, service, tasks)
	return err
}

func decodeSaved(o savedObject, what string, looksRight bool, into any) error {
	if message := o.engineError(); message != "" {
		return fmt.Errorf("holds the engine's error %.300q", message)
	}
	if !looksRight {
		return fmt.Errorf("has an object that is not %s", what)
	}
	if err := json.Unmarshal(o.text, into); err != nil {
		return fmt.Errorf("has an object that is not %s: %w", what, err)
	}
	return nil
}

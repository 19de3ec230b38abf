package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// RunJobOptions holds the settings of [Engine.RunJob]. Both are optional.
type RunJobOptions struct {
	// Timeout bounds the call, not the job: the same call takes up the wait again. The default is 10 minutes.
	Timeout time.Duration

	// Progress is called with a line of text as each step begins, on the calling goroutine.
	Progress func(step string)
}

// RunJob runs a job once on each node of a target set, and returns the proof. It pulls the image, pins its digest,
// labels the nodes and creates the service. The descriptor must be a global job with arguments and no restarts.
//
// A job is identified by its descriptor and its targets' node ids. After a crash the same call finishes the work.
// The finished job stays, without tasks, as the record of its outcome: the same call returns that again and runs
// nothing, even with a later generation or after the image's tag has moved. A call with the same name and another
// descriptor or other targets waits until the earlier job's tasks have ended, and replaces it.
//
// When a task fails, the others are stopped and the error is [ErrFailed]. Call [Engine.Remove] to run that job again.
// Swarm does not, even while no call is waiting: the service has a restart delay that never ends.
// The error is [ErrPrecondition] if the set is not fresh or is superseded, a target can take no task, the image
// cannot be pulled, or an earlier job may run on a node that is down. It is [ErrConflict] if the name is that of a
// service which RunJob did not create, or the job is replaced or removed during the call.
func (e *Engine) RunJob(ctx context.Context, set contract.TargetSet, d swarmspec.Descriptor, options RunJobOptions) (swarmspec.JobProof, error) {
	wait, err := WaitOptions{Timeout: options.Timeout}.withDefaults(defaultWaitTimeout)
	if err = cmp.Or(err, checkProvable(d), checkReady(set)); err != nil {
		return swarmspec.JobProof{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	r := jobRun{Engine: e, progress: progress{report: options.Progress}, set: set, d: d, stale: e.checkFresh(set)}
	if r.digest, err = jobDigest(d, targetIDs(set)); err != nil {
		return swarmspec.JobProof{}, err
	}
	err = e.poll(ctx, wait.PollInterval, func() error { return r.step(ctx) })
	switch {
	case r.outcome.Failure != nil:
		return swarmspec.JobProof{}, fmt.Errorf("the job %s has failed, and runs again only after it is removed: %w", d.Name, r.outcome.Failure)
	case err != nil:
		return swarmspec.JobProof{}, err
	}
	return r.outcome.proof(targetIDs(set))
}

func checkProvable(d swarmspec.Descriptor) error {
	if err := swarmspec.CheckDescriptor(d); err != nil {
		return invalid("the descriptor:\n%w", err)
	}
	var problems []error
	need := func(holds bool, what string) {
		if !holds {
			problems = append(problems, errors.New(what))
		}
	}
	need(orZero(d.Mode).Type == swarmspec.ModeTypeGlobalJob, `$.mode: must be {"type": "global-job"}`)
	need(len(d.Args) > 0, "$.args: must say what to run")
	need(d.RestartPolicy != nil, `$.restartPolicy: must be {"condition": "none"}`)
	for _, name := range []string{jobLabel, stopLabel} {
		_, taken := d.Labels[name]
		need(!taken, "$.labels: must not have "+name)
	}
	if len(problems) > 0 {
		return invalid("the job could never be proven:\n%w", errors.Join(problems...))
	}
	return nil
}

// jobRun is one call of RunJob. Each step starts from the service as it is, so a write that was lost, or made by
// another process, needs no care.
type jobRun struct {
	*Engine
	progress
	set    contract.TargetSet
	d      swarmspec.Descriptor
	digest string
	stale  error // why the set was not fresh when the call began, which matters only for a new job

	image   *Image // once the checks have passed
	joined  bool   // it has created the job, or found it
	outcome jobRecord

	earlierIdle, noProbe, noTasks steady
}

func (r *jobRun) step(ctx context.Context) error {
	name := r.d.Name
	c, err := r.census(ctx, name)
	var job jobRecord
	switch {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return err
	case !c.consistent():
		return pending(changedDuringListing)
	default:
		if err := c.after.readLabel(jobLabel, &job); err != nil {
			return err
		}
		if job.Digest == "" || c.after.Spec.Name != name {
			return fmt.Errorf("%w: %s is a service that RunJob did not create", ErrConflict, name)
		}
	}
	switch {
	case job.Digest == r.digest && !job.abandoned():
		r.joined = true
		return r.advance(ctx, c, job)
	case r.joined:
		return fmt.Errorf("%w: another writer has replaced or removed the job %s", ErrConflict, name)
	case supersedes(job.Generation, job.AcceptedAt, r.set):
		return precondition("the target set of generation %d is superseded: %s has the later generation %d", r.set.Generation, name, job.Generation)
	case r.image == nil:
		return cmp.Or(r.prepare(ctx), errAgain)
	case c != nil:
		return cmp.Or(r.replace(ctx, c, job), errAgain)
	}
	return cmp.Or(r.create(ctx), errAgain)
}

// prepare makes every check that needs no change to the swarm, and pins the image.
func (r *jobRun) prepare(ctx context.Context) error {
	if r.stale != nil {
		return r.stale
	}
	nodes, err := r.nodesFor(ctx, r.set)
	if err != nil {
		return err
	}
	if reasons, lasting := r.unfit(nodes); lasting {
		return precondition("the job could not run on every target: %w", &swarmspec.ProofError{Outcome: swarmspec.OutcomeFailed, Reasons: reasons})
	} else if len(reasons) > 0 {
		return pending(reasons...)
	}
	reference := cmp.Or(r.d.ImmutableImageReference, r.d.MutableImageReference, r.d.Image)
	r.say("pulling %s", reference)
	image, err := r.Pull(ctx, reference)
	if err != nil {
		return precondition("%w", err)
	}
	r.d.ImmutableImageReference, r.d.MutableImageReference = image.DigestReference, ""
	resolved, err := r.Resolve(ctx, r.d, &image)
	if err != nil {
		return err
	}
	if _, err := swarmspec.Compile(r.d, resolved); err != nil {
		return invalid("the descriptor:\n%w", err)
	}
	r.image = &image
	return nil
}

// unfit says which targets Swarm would give no task, and whether that is so for one even after an election.
func (r *jobRun) unfit(nodes map[string]node) (reasons []swarmspec.Reason, lasting bool) {
	for _, id := range targetIDs(r.set) {
		n := nodes[id]
		why := n.unreachable()
		if n.Spec.Availability != swarm.NodeAvailabilityActive && n.ID != "" {
			why = "has the availability " + string(n.Spec.Availability)
		} else if i := slices.IndexFunc(r.constraints(), func(c string) bool { return !n.meets(c) }); i >= 0 {
			why = fmt.Sprintf("does not meet the constraint %q", r.constraints()[i])
		}
		if why != "" {
			reasons = append(reasons, swarmspec.Reason{NodeID: id, Cause: swarmspec.CauseNoTask, Message: why})
			lasting = lasting || why != n.unreachable() || n.Status.State == swarm.NodeStateDown
		}
	}
	return reasons, lasting
}

func (r *jobRun) constraints() []string { return orZero(r.d.Placement).Constraints }

// replace takes the next step in removing an earlier job. It lets that job's tasks finish, unless one has failed,
// and gives the process that runs it time to take its proof.
func (r *jobRun) replace(ctx context.Context, c *census, earlier jobRecord) error {
	r.say("waiting until the earlier job %s has ended", r.d.Name)
	failed := slices.ContainsFunc(c.tasks, func(task swarmspec.Task) bool {
		return task.Status.State == swarm.TaskStateFailed || task.Status.State == swarm.TaskStateRejected
	})
	idle := earlier.State != jobEnded && (failed || len(c.live) == 0)
	if r.earlierIdle.isOver(idle, 2*time.Second) {
		return r.endJob(ctx, c, earlier)
	} else if idle {
		return fmt.Errorf("%w: the earlier job %s has only just ended", ErrPending, r.d.Name)
	}
	err := r.checkEnded(ctx, c)
	if errors.Is(err, ErrFailed) {
		return precondition("the earlier job %s has not ended: %w", r.d.Name, err)
	} else if err != nil {
		return err
	}
	return r.deleteJob(ctx, c)
}

// create claims the job's name with a service whose only task is the probe.
func (r *jobRun) create(ctx context.Context) error {
	r.say("creating the job %s with %s", r.d.Name, r.image.DigestReference)
	job := jobRecord{Format: labelFormat, Digest: r.digest, Generation: r.set.Generation, AcceptedAt: int64(r.set.AcceptedAt), State: jobCreated}
	_, err := r.CreateWith(ctx, r.d, CreateOptions{Image: r.image}, func(spec *swarm.ServiceSpec) {
		spec.Labels = withLabel(spec.Labels, jobLabel, job)
		spec.TaskTemplate.Placement, spec.TaskTemplate.RestartPolicy = probeOn(r.set.Targets[0].SwarmNodeID), &holdBack
	})
	if errors.Is(err, ErrConflict) {
		if _, missing := r.inspect(ctx, r.d.Name); !errors.Is(missing, ErrNotFound) { // or the name is taken in another case
			return missing
		}
	}
	r.joined = err == nil
	return err
}

// advance takes the next step with this call's job.
func (r *jobRun) advance(ctx context.Context, c *census, job jobRecord) error {
	switch {
	case job.State == jobEnded:
		return r.conclude(ctx, c, job)
	case job.State == jobCreated && c.after.iteration() == job.Iteration:
		return cmp.Or(r.start(ctx, c, job), errAgain)
	}
	r.say("waiting until the job %s has completed, nodes: %d", r.d.Name, len(r.set.Targets))
	service, err := c.after.service()
	if err != nil {
		return err
	}
	// Every update begins an iteration, so with the recorded one the spec is still the one that RunJob sent.
	options := service.ProofOptions(r.set)
	options.ExpectedJobIterationIndex, options.ExpectedArgs = job.Iteration, r.d.Args
	var proof swarmspec.JobProof
	err = r.runCheck(ctx, c, func(tasks []swarmspec.Task) (err error) {
		proof, err = proveHeldBack(options, c.after.Service, tasks)
		return err
	})
	refusal, _ := errors.AsType[*swarmspec.ProofError](err)
	switch {
	case err == nil:
		job.setProof(proof)
	case errors.Is(err, ErrFailed):
		job.Failure = &swarmspec.ProofError{Outcome: refusal.Outcome, Reasons: refusal.Reasons[:min(len(refusal.Reasons), 100)]}
	default:
		// A new leader gives no task to a node that has yet to check in, and does not look again by itself.
		if reasons, _ := r.unfit(c.nodes); r.noTasks.isOver(len(c.tasks) == 0 && len(reasons) == 0, 10*time.Second) {
			return cmp.Or(r.startJob(ctx, c, job, r.constraints()), errAgain)
		}
		return err
	}
	if err := r.endJob(ctx, c, job); err != nil {
		return err
	}
	if r.outcome = job; job.Failure != nil {
		return errAgain
	}
	return nil
}

// start labels the targets, or, if they have their labels, starts the job.
func (r *jobRun) start(ctx context.Context, c *census, job jobRecord) error {
	if probes := slices.DeleteFunc(slices.Clone(c.tasks), isStopping); len(probes) > 1 {
		return cmp.Or(r.endJob(ctx, c, job), precondition("the swarm's leader would run the job twice on each node, "+
			"as one does that was elected twice since its daemon started; restart that daemon"))
	}
	if err := r.loadNodes(ctx, c); err != nil {
		return err
	}
	if reasons, _ := r.unfit(c.nodes); len(reasons) > 0 {
		return pending(reasons...)
	}
	if len(c.tasks) == 0 && !r.noProbe.isOver(true, 2*time.Second) {
		return fmt.Errorf("%w: Swarm has not acted on the job %s yet", ErrPending, r.d.Name)
	}
	r.say("labelling the targets, nodes: %d", len(r.set.Targets))
	if changed, err := r.labelJobNodes(ctx, c, targetIDs(r.set)); err != nil || changed {
		return err
	}
	return r.startJob(ctx, c, job, r.constraints())
}

// conclude takes the outcome of a job that has ended, and brings its record up to date.
func (r *jobRun) conclude(ctx context.Context, c *census, job jobRecord) error {
	r.outcome = job
	if err := r.checkEnded(ctx, c); err != nil {
		r.say("stopping the other tasks of the job %s", r.d.Name)
		return err
	}
	// A generation between the two may have had other targets, and still be fresh.
	skipped := r.set.Generation > job.Generation+1
	if skipped {
		job.Generation, job.AcceptedAt = r.set.Generation, int64(r.set.AcceptedAt)
	}
	if skipped || len(c.record.Tasks) > 0 {
		return r.endJob(ctx, c, job)
	}
	return nil
}

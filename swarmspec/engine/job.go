package engine

import (
	"cmp"
	"context"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// ProveJob checks once, without waiting, that a global job has completed as [swarmspec.ProveJob] defines it. It
// inspects the service, lists its tasks and inspects it again. Both inspections must show the expected version.
//
// When there is no proof, the error is [ErrPending] or [ErrFailed]. Tasks of earlier iterations must have
// stopped, by the rules of [Engine.CheckStopped].
func (e *Engine) ProveJob(ctx context.Context, service string, options swarmspec.JobProofOptions) (swarmspec.JobProof, error) {
	if err := checkProofOptions(options); err != nil {
		return swarmspec.JobProof{}, err
	}
	c, err := e.freshCensus(ctx, service)
	if err != nil {
		return swarmspec.JobProof{}, err
	}
	return e.proveJob(ctx, c, options)
}

// WaitJob repeats [Engine.ProveJob] while the proof is pending, and survives a leader election or a restart of
// the daemon. A job that has failed ends the wait at once with [ErrFailed]. WaitJob only reads, so Swarm runs that
// job again until it is removed; [Engine.RunJob] takes care of that.
func (e *Engine) WaitJob(ctx context.Context, service string, options swarmspec.JobProofOptions, wait WaitOptions) (swarmspec.JobProof, error) {
	wait, err := wait.withDefaults(defaultWaitTimeout)
	if err = cmp.Or(err, checkProofOptions(options)); err != nil {
		return swarmspec.JobProof{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	var proof swarmspec.JobProof
	err = e.poll(ctx, wait.PollInterval, func() error {
		c, err := e.census(ctx, service)
		if err == nil {
			service = c.after.ID // so that a new service of the same name is not mistaken for this one
			proof, err = e.proveJob(ctx, c, options)
		}
		return err
	})
	return proof, err
}

func checkProofOptions(options swarmspec.JobProofOptions) error {
	if err := swarmspec.CheckJobProofOptions(options); err != nil {
		return invalid("the proof options:\n%w", err)
	}
	return nil
}

func (e *Engine) proveJob(ctx context.Context, c *census, options swarmspec.JobProofOptions) (proof swarmspec.JobProof, err error) {
	// Both inspections must be the expected one, so check the first if it differs, and otherwise the second.
	checked := c.after
	if int64(c.before.Version.Index) != options.ExpectedServiceVersionIndex || c.before.iteration() != options.ExpectedJobIterationIndex {
		checked = c.before
	}
	err = e.runCheck(ctx, c, func(tasks []swarmspec.Task) (err error) {
		proof, err = swarmspec.ProveJob(options, checked.Service, tasks)
		return err
	})
	return proof, err
}

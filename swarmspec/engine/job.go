package engine

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// WaitOptions holds the settings of [Engine.WaitJob].
type WaitOptions struct {
	// Timeout bounds the whole wait. The default is 10 minutes.
	Timeout time.Duration

	// PollInterval is the pause between two looks at the tasks. The default is 250 ms.
	PollInterval time.Duration
}

// ProveJob proves at once that a global job has completed, as [swarmspec.ProveJob] defines it. It inspects
// the service, lists its tasks and inspects it again, and both inspections must show the expected version.
// A refusal is [ErrPending] or [ErrFailed].
func (e *Engine) ProveJob(ctx context.Context, service string, options swarmspec.JobProofOptions) (swarmspec.JobProof, error) {
	id, err := e.findJob(ctx, service, options)
	if err != nil {
		return swarmspec.JobProof{}, err
	}
	return e.proveJob(ctx, id, options)
}

// WaitJob repeats [Engine.ProveJob] while the proof is pending, and outlasts a leader election. A job that
// has failed ends the wait at once with [ErrFailed]; remove it, or Swarm runs it again. A target that never
// gets a task, such as a paused node, ends it with [ErrTimeout].
func (e *Engine) WaitJob(ctx context.Context, service string, options swarmspec.JobProofOptions, wait WaitOptions) (swarmspec.JobProof, error) {
	pace, err := newPace(wait.Timeout, 10*time.Minute, wait.PollInterval)
	if err != nil {
		return swarmspec.JobProof{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, pace.timeout)
	defer cancel()

	var proof swarmspec.JobProof
	var id string // fixed by the first answer, so that a new service of the same name cannot stand in
	err = e.poll(ctx, pace.interval, func() (err error) {
		if id == "" {
			if id, err = e.findJob(ctx, service, options); err != nil {
				return err
			}
		}
		proof, err = e.proveJob(ctx, id, options)
		return err
	})
	return proof, err
}

func (e *Engine) findJob(ctx context.Context, service string, options swarmspec.JobProofOptions) (id string, err error) {
	if err := swarmspec.CheckJobProofOptions(options); err != nil {
		return "", invalid("the proof options:\n%w", err)
	}
	found, err := e.find(ctx, service)
	return found.Service.ID, err
}

func (e *Engine) proveJob(ctx context.Context, id string, options swarmspec.JobProofOptions) (swarmspec.JobProof, error) {
	v, err := e.look(ctx, id)
	if err != nil {
		return swarmspec.JobProof{}, err
	}
	// Both inspections must be the expected one, so the first is judged if it is not, and otherwise the second.
	judged := &v.after.Service
	if before := serviceOf(&v.before.Service); before.VersionIndex != options.ExpectedServiceVersionIndex ||
		before.JobIterationIndex != options.ExpectedJobIterationIndex {
		judged = &v.before.Service
	}
	return swarmspec.ProveJob(options, swarmspec.ServiceFrom(*judged), v.tasks)
}

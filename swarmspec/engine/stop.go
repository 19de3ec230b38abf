package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// Stop scales a replicated service to 0, unless it is there already, and returns it once [Engine.CheckStopped]
// holds. The result's PreviousReplicas is the count to give [Engine.Scale] later. A job cannot be stopped.
//
// The guards and their errors are those of Scale. A writer that scales the service up again is [ErrConflict].
// After [ErrTimeout], whose *swarmspec.ProofError names the tasks and their nodes, the service stays at 0, and
// Stop can be called again.
func (e *Engine) Stop(ctx context.Context, service string, options swarmspec.StopOptions) (Service, error) {
	wait, err := WaitOptions{options.Timeout, options.PollInterval}.withDefaults(30 * time.Second)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	found, err := e.scale(ctx, service, 0, ScaleOptions{options.ExpectedVersionIndex, options.RequiredLabels})
	if err != nil {
		return Service{}, err
	}
	var v *view
	err = e.poll(ctx, wait.PollInterval, func() (err error) {
		if v, err = e.view(ctx, found.ID); err != nil {
			return err
		}
		return e.checkStopped(ctx, v)
	})
	if errors.Is(err, ErrFailed) {
		err = fmt.Errorf("%w: another writer has scaled %s up again: %w", ErrConflict, service, err)
	}
	if err != nil {
		return Service{}, err
	}
	stopped, err := v.after.service()
	if before := replicasOf(found.Spec.Mode); before > 0 {
		stopped.PreviousReplicas = before // even if another writer has updated the service since
	}
	return stopped, err
}

// CheckStopped is [swarmspec.CheckStopped] for a service as it is now. It changes nothing. It goes by what the
// managers list, so it says nothing of a node that they have forgotten.
//
// An evicted task (see [swarmspec.Task.Evicted]) counts as stopped once its node is ready, and both the
// rejection and the node's last change are older than the stop grace period plus the time that Swarm takes to
// notice a dead node: 26.5 s by default. That is an inference, not the node's report. The same goes for a task
// that Swarm deleted before its node had reported the end, if this Engine saw it beforehand.
func (e *Engine) CheckStopped(ctx context.Context, service string) error {
	if err := e.negotiate(ctx); err != nil {
		return err
	}
	v, err := e.view(ctx, service)
	if err != nil {
		return err
	}
	return e.checkStopped(ctx, v)
}

func (e *Engine) checkStopped(ctx context.Context, v *view) error {
	err := e.judge(ctx, v, func(tasks []swarmspec.Task) error { return swarmspec.CheckStopped(v.after.Service, tasks) })
	if err == nil && !v.consistent() {
		return pending(changedMeanwhile)
	}
	return err
}

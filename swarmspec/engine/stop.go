package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// Stop scales a replicated service to 0, unless it is there already, and returns it once [Engine.CheckStopped]
// passes. The result's PreviousReplicas is the count to give [Engine.Scale] later. A job cannot be stopped.
//
// Stop has the same preconditions and errors as Scale. If another writer scales the service up again, the error is
// [ErrConflict]. [ErrTimeout] wraps a *swarmspec.ProofError that names the remaining tasks and their nodes. The
// service then stays at 0, and you can call Stop again. Use the same Engine for that, and for [Engine.Pin], because
// it remembers tasks that Swarm may no longer list.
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

// CheckStopped is [swarmspec.CheckStopped] for a service as it is now. It changes nothing. It relies on the
// managers' listing, so it says nothing about a node that was removed from the swarm.
//
// Swarm never shows that the container of an evicted task (see [swarmspec.Task.Evicted]) has exited, so
// CheckStopped infers it. The task counts as stopped once its node is ready, and enough time has passed since both
// the rejection and the node's last change. That time is the stop grace period plus the time that Swarm takes to
// notice a dead node, 26.5 s with Docker's defaults. The same rule applies to a task that this Engine saw being
// stopped, if an update or a leader election may have deleted it before its container exited.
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
	err := e.runCheck(ctx, v, func(tasks []swarmspec.Task) error { return swarmspec.CheckStopped(v.after.Service, tasks) })
	if err == nil && !v.consistent() {
		return pending(changedDuringListing)
	}
	return err
}

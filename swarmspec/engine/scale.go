package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// ScaleOptions holds the preconditions of [Engine.Scale]. Both are optional, and [Engine.Stop] has the same ones.
type ScaleOptions struct {
	// ExpectedVersionIndex, unless nil, must be the service's Version.Index before it is changed.
	ExpectedVersionIndex *int64

	// RequiredLabels must be on the service before it is changed.
	RequiredLabels map[string]string
}

// Scale sets the number of replicas of a replicated service, changes nothing else, and returns the service as
// read back. It does not wait for tasks: follow it with [Engine.WaitRunning], and use [Engine.Stop] to prove
// that none runs.
//
// If the service has no restarts, Swarm does not replace a task that is still stopping when the service is scaled
// up. So scale such a service down with Stop, which waits for its tasks, before you scale it up again.
//
// The error is [ErrPrecondition] if the service is not replicated, does not match options, or would lose a field
// (see "Updates" in the package documentation). A race with another writer gives [ErrConflict], and is never
// retried.
func (e *Engine) Scale(ctx context.Context, service string, replicas int64, options ScaleOptions) (Service, error) {
	if replicas < 0 {
		return Service{}, invalid("the number of replicas must not be negative")
	}
	found, err := e.scale(ctx, service, replicas, options)
	if err != nil {
		return Service{}, err
	}
	now, err := e.inspect(ctx, found.ID)
	if err != nil {
		return Service{}, fmt.Errorf("%s was scaled, but not read back: %w", service, err)
	}
	if replicasOf(now.Spec.Mode) != replicas {
		return Service{}, fmt.Errorf("%w: %s was scaled, but another writer has scaled it again", ErrConflict, service)
	}
	return now.service()
}

// scale checks the preconditions and updates the service, unless it has that many replicas. It returns the service as
// it was before.
func (e *Engine) scale(ctx context.Context, service string, replicas int64, options ScaleOptions) (inspection, error) {
	found, err := e.find(ctx, service)
	if err != nil {
		return found, err
	}
	if err := checkPreconditions(&found.Service, options); err != nil || replicasOf(found.Spec.Mode) == replicas {
		return found, err
	}
	if err := e.checkUpdatable(found); err != nil {
		return found, err
	}

	// The update can make Swarm delete tasks that still run, so they must be remembered first.
	tasks, err := e.rememberStopping(ctx, found.ID)
	if replicas > replicasOf(found.Spec.Mode) {
		// Swarm counts a task that it will not restart as a replica, even one that it is about to delete, and
		// does not count again after the deletion. The service would stay one replica short.
		for deadline := time.Now().Add(deletionTimeout); err == nil && slices.ContainsFunc(tasks, awaitsDeletion) && time.Now().Before(deadline); {
			sleep(ctx, 50*time.Millisecond)
			tasks, err = e.rememberStopping(ctx, found.ID)
		}
	}
	if err != nil {
		return found, err
	}
	if err := e.update(ctx, found, change{replicas: &replicas}); err != nil || replicas > 0 {
		return found, err
	}
	// Until Swarm has told a task to stop, which is just after the update, it can still evict and delete it.
	for range 20 {
		if tasks, err := e.rememberStopping(ctx, found.ID); err != nil || !slices.ContainsFunc(tasks, isWanted) {
			break
		}
		sleep(ctx, 20*time.Millisecond)
	}
	return found, nil
}

// deletionTimeout bounds the wait for Swarm to delete tasks, which it does in batches every 250 ms.
const deletionTimeout = 5 * time.Second

// awaitsDeletion reports whether Swarm will delete a task without waiting for its node.
func awaitsDeletion(task swarmspec.Task) bool {
	return task.DesiredState == swarm.TaskStateRemove && (task.NodeID == "" || task.Evicted() || hasStopped(task))
}

// rememberStopping lists a service's tasks, and remembers those that are evicted or were told to stop.
func (e *Engine) rememberStopping(ctx context.Context, serviceID string) ([]swarmspec.Task, error) {
	l, err := e.listTasks(ctx, serviceID)
	if err != nil {
		return nil, err
	}
	return l.tasks, e.memory.remember(serviceID, l, isToldToStop)
}

func checkPreconditions(s *swarmspec.Service, options ScaleOptions) error {
	if s.Spec.Mode.Replicated == nil {
		return precondition("%s is not a replicated service", s.Spec.Name)
	}
	if want := options.ExpectedVersionIndex; want != nil && *want != int64(s.Version.Index) {
		return precondition("%s has version %d, not %d", s.Spec.Name, s.Version.Index, *want)
	}
	for _, name := range slices.Sorted(maps.Keys(options.RequiredLabels)) {
		if value, ok := s.Spec.Labels[name]; !ok || value != options.RequiredLabels[name] {
			return precondition("%s does not have the label %.64q with the required value", s.Spec.Name, name)
		}
	}
	return nil
}

// replicasOf returns 0 for a mode that is not replicated.
func replicasOf(mode swarm.ServiceMode) int64 {
	switch {
	case mode.Replicated == nil:
		return 0
	case mode.Replicated.Replicas == nil:
		return 1 // Docker's default
	}
	return int64(*mode.Replicated.Replicas)
}

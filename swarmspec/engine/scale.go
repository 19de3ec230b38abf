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

// Scale sets the number of replicas of a replicated service, and returns the service as read back. It does not
// wait for the result: follow it with [Engine.WaitRunning], and use [Engine.Stop] to prove that no task runs.
// The tasks that it may take away are noted in the service's label swarmpact.stop, for a later stop proof.
//
// The error is [ErrPrecondition] if the service is not replicated, does not match options, or would lose a field
// (see "Updates" in the package documentation). A race with another writer gives [ErrConflict], and is never
// retried.
func (e *Engine) Scale(ctx context.Context, service string, replicas int64, options ScaleOptions) (Service, error) {
	if replicas < 0 {
		return Service{}, invalid("the number of replicas must not be negative")
	}
	c, err := e.freshCensus(ctx, service)
	if err == nil {
		err = checkPreconditions(&c.before.Service, options)
	}
	if err != nil {
		return Service{}, err
	}
	if replicasOf(c.before.Spec.Mode) != replicas || c.record.comeback != (comeback{}) {
		if err := e.rescale(ctx, c, change{replicas: &replicas}, comeback{}); err != nil {
			return Service{}, err
		}
	}
	return e.readBack(ctx, c, replicas, "")
}

// readBack inspects a service after an update. It must have these replicas, and this image unless that is "".
func (e *Engine) readBack(ctx context.Context, c *census, replicas int64, image string) (Service, error) {
	now, err := e.inspect(ctx, c.after.ID)
	if err != nil {
		return Service{}, fmt.Errorf("%s was updated, but not read back: %w", c.after.Spec.Name, err)
	}
	if replicasOf(now.Spec.Mode) != replicas || image != "" && !sameImage(image, now.image()) {
		return Service{}, fmt.Errorf("%w: %s was updated, but another writer has changed it again", ErrConflict, now.Spec.Name)
	}
	return now.service()
}

// rescale is rewrite for a change of the replicas. Swarm counts a task that it will not restart as a replica, even
// one that it is about to delete, and does not count again after the deletion. So before it scales up, rescale waits
// for the tasks that are on their way out.
func (e *Engine) rescale(ctx context.Context, c *census, to change, back comeback) (err error) {
	leaving := func(task swarmspec.Task) bool {
		return task.DesiredState == swarm.TaskStateRemove && (!mayHaveContainer(task) || task.Evicted() || !restarts(task))
	}
	before, deadline := c.before, time.Now().Add(deletionTimeout+e.longestGracePeriod(c))
	for *to.replicas > replicasOf(before.Spec.Mode) && slices.ContainsFunc(c.tasks, leaving) && time.Now().Before(deadline) {
		sleep(ctx, 50*time.Millisecond)
		if c, err = e.census(ctx, before.ID); err != nil {
			return err
		}
		c.before = before // the update must fail if the service has changed meanwhile
	}
	return e.rewrite(ctx, c, to, back)
}

// deletionTimeout bounds the wait for Swarm to delete tasks, which it does in batches every 250 ms.
const deletionTimeout = 5 * time.Second

// restarts reports whether Swarm is sure to replace a task that was shut down.
func restarts(task swarmspec.Task) bool {
	policy := orZero(task.Spec.RestartPolicy)
	return policy.Condition != swarm.RestartPolicyConditionNone && orZero(policy.MaxAttempts) == 0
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

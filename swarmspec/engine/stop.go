package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// Stop scales a replicated service to 0, unless it is there already, and returns it once [Engine.CheckStopped]
// passes. It keeps the replica count and the tasks that may still run in the service's label swarmpact.stop, so any
// process can repeat the call. Even with an error, a result that has an ID has PreviousReplicas.
//
// Stop has the preconditions and errors of [Engine.Scale]. If another writer scales the service up again, the error
// is [ErrConflict]. After [ErrTimeout], which names the remaining tasks and their nodes, the service stays at 0.
func (e *Engine) Stop(ctx context.Context, service string, options swarmspec.StopOptions) (Service, error) {
	wait, err := WaitOptions{options.Timeout, options.PollInterval}.withDefaults(stopTimeout)
	if err != nil {
		return Service{}, err
	}
	began := time.Now()
	first, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()
	c, err := e.freshCensus(first, service)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel = context.WithDeadline(ctx, began.Add(cmp.Or(options.Timeout, e.timeToStop(c))))
	defer cancel()

	back := comeback{Replicas: cmp.Or(replicasOf(c.before.Spec.Mode), c.record.Replicas)}
	err = checkPreconditions(&c.before.Service, ScaleOptions{options.ExpectedVersionIndex, options.RequiredLabels})
	if err == nil && (replicasOf(c.before.Spec.Mode) > 0 || back != c.record.comeback || c.hasUnrecorded()) {
		err = e.rewrite(ctx, c, change{replicas: new(int64(0))}, back)
	}
	if err == nil {
		var stuck steady
		err = e.poll(ctx, wait.PollInterval, func() error {
			next, err := e.census(ctx, c.after.ID)
			if err != nil {
				return err
			}
			c = next
			if err := e.advanceStop(ctx, c, &stuck); err != nil || len(c.record.Tasks) == 0 {
				return err
			}
			// Left in the record, the tasks would be in doubt again as soon as their node is down.
			return cmp.Or(e.rewrite(ctx, c, change{}, c.record.comeback), errAgain)
		})
	}
	if errors.Is(err, ErrFailed) {
		err = fmt.Errorf("%w: another writer has scaled %s up again: %w", ErrConflict, service, err)
	}
	stopped, unread := c.after.service()
	stopped.PreviousReplicas = back.Replicas
	return stopped, cmp.Or(err, unread)
}

// stopTimeout leaves room for an election and the inference after it, apart from the grace period.
const stopTimeout = 90 * time.Second

// timeToStop is how long a service's stop may take by default.
func (e *Engine) timeToStop(c *census) time.Duration { return stopTimeout + e.longestGracePeriod(c) }

func (e *Engine) longestGracePeriod(c *census) (longest time.Duration) {
	for _, t := range c.live {
		longest = max(longest, e.gracePeriod(t.grace, c.nodes[t.NodeID]))
	}
	return longest
}

// hasUnrecorded reports whether a task that may have a container is missing from the service's record.
func (c *census) hasUnrecorded() bool {
	for id := range c.live {
		if _, recorded := c.record.Tasks[id]; !recorded {
			return true
		}
	}
	return false
}

// advanceStop is checkStopped for a service that was scaled to 0. Swarm can miss a task that it was just creating,
// and so can the record. Another update takes care of both.
func (e *Engine) advanceStop(ctx context.Context, c *census, stuck *steady) error {
	err := e.checkStopped(ctx, c)
	if stuck.isOver(errors.Is(err, ErrPending) && (c.wanted() > 0 || c.hasUnrecorded()), 2*time.Second) {
		return cmp.Or(e.rewrite(ctx, c, change{}, c.record.comeback), err)
	}
	return err
}

// CheckStopped is [swarmspec.CheckStopped] for a service as it is now, and changes nothing. It also covers the tasks
// that Swarm has deleted, if the service's label swarmpact.stop names them or this Engine saw them stopping.
//
// Swarm never shows that the container of a deleted, evicted or orphaned task has exited. Such a task counts as
// stopped once its node was removed from the swarm, or has been ready for the stop grace period plus the time that
// Swarm takes to notice a dead node.
func (e *Engine) CheckStopped(ctx context.Context, service string) error {
	c, err := e.freshCensus(ctx, service)
	if err != nil {
		return err
	}
	return e.checkStopped(ctx, c)
}

func (e *Engine) checkStopped(ctx context.Context, c *census) error {
	err := e.runCheck(ctx, c, func(tasks []swarmspec.Task) error { return swarmspec.CheckStopped(c.after.Service, tasks) })
	if err == nil && !c.consistent() {
		return pending(changedDuringListing)
	}
	return err
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// The task listing may never show a node's final report, in two cases:
//
//   - A manager has overwritten the task's state, and Swarm discards the report.
//   - Swarm deletes the task first. An update of the service, or a leader election, deletes the tasks that were
//     told to stop, whatever their state.
//
// The exit of such a task's container is inferred:
//
//	the task's last change   the managers have told the node to stop the container
//	+ detection time         a node that did not get the message is marked down by now
//	+ stop grace period      a node that got the message has killed the container by now
//
// So the container has exited if the node is still ready after both. A node that was down in between got the
// message only when it returned, which is why the time also counts from the node's last change.
//
// An ordinary stop also ends with a deleted task: Swarm deletes it as soon as the node reports the exit. That
// needs no wait. It is recognized by the absence of the other causes, since an update changes the service, and
// an eviction or an election changes the node.

// census is a view, with what one listing cannot show.
type census struct {
	*view
	record  stopRecord
	live    map[string]sighting // the tasks that may have a container, listed or not
	deleted []swarmspec.Task    // those of them that are not listed
	ended   map[string]bool     // overwritten tasks whose containers have exited
	nodes   map[string]node     // see loadNodes
}

// freshCensus negotiates the API version first, for a call that does not poll.
func (e *Engine) freshCensus(ctx context.Context, service string) (*census, error) {
	if err := e.negotiate(ctx); err != nil {
		return nil, err
	}
	return e.census(ctx, service)
}

func (e *Engine) census(ctx context.Context, service string) (c *census, err error) {
	c = &census{}
	if c.view, err = e.view(ctx, service); err != nil {
		return nil, err
	}
	if c.record, err = c.after.stopRecord(); err != nil {
		return nil, err
	}
	if c.live, c.ended, err = e.memory.note(c.after.ID, c.listing, c.record); err != nil {
		return nil, err
	}
	unconfirmed := maps.Clone(c.live)
	for _, task := range c.tasks {
		if !isOverwritten(task) {
			delete(unconfirmed, task.ID)
		}
	}
	if len(unconfirmed) > 0 && c.consistent() {
		if err := e.infer(ctx, c, unconfirmed); err != nil {
			return nil, err
		}
	}
	for _, task := range c.tasks {
		delete(unconfirmed, task.ID)
	}
	for id, t := range unconfirmed {
		if !c.ended[id] {
			t.Status.Err = cmp.Or(t.Status.Err, "as last listed, before Swarm deleted the task")
			c.deleted = append(c.deleted, t.Task)
		}
	}
	return c, nil
}

// loadNodes lists the nodes, at most once for a census.
func (e *Engine) loadNodes(ctx context.Context, c *census) (err error) {
	if c.nodes == nil {
		c.nodes, err = e.nodes(ctx)
	}
	return err
}

// wanted counts the tasks that the managers want to run.
func (c *census) wanted() (count int64) {
	for _, task := range c.tasks {
		if isWanted(task) {
			count++
		}
	}
	return count
}

// infer moves those of the unconfirmed tasks that count as stopped by now from c.live to c.ended.
func (e *Engine) infer(ctx context.Context, c *census, unconfirmed map[string]sighting) error {
	now := e.cfg.Now() // read before the nodes, so that a node which is ready was ready at this time or later
	info, err := e.info(ctx)
	if err != nil {
		return err
	}
	if err := e.loadNodes(ctx, c); err != nil {
		return err
	}
	if daemonNow := timeOf(info.SystemTime); !daemonNow.IsZero() && daemonNow.Before(now) {
		now = daemonNow // a clock that is ahead of the swarm's must not shorten the wait
	}
	// Swarm marks a node down after three heartbeat periods, each with up to 500 ms of jitter.
	detection := 3 * (cmp.Or(info.Swarm.Cluster.Spec.Dispatcher.HeartbeatPeriod, 5*time.Second) + 500*time.Millisecond)
	for id, t := range unconfirmed {
		// A stop proof claims nothing about a node that was removed.
		if n, member := c.nodes[t.NodeID]; !member || c.hasExited(t, n, now, detection, e.gracePeriod(t.grace, n)) {
			delete(c.live, id)
			c.ended[id] = true
			e.memory.end(c.after.ID, id)
		}
	}
	return nil
}

// hasExited applies the rules above to an unconfirmed task. A negative grace period never ends.
func (c *census) hasExited(t sighting, n node, now time.Time, detection, grace time.Duration) bool {
	nodeChanged, serviceChanged := timeOf(n.UpdatedAt), timeOf(c.after.UpdatedAt)
	if n.Status.State != swarm.NodeStateReady || nodeChanged.IsZero() {
		return false
	}
	over := func(since, at time.Time) bool {
		return grace >= 0 && !since.IsZero() && at.After(since.Add(detection).Add(grace))
	}
	recorded, inRecord := c.record.Tasks[t.ID]
	undisturbed := !inRecord || recorded.Wanted && c.after.recordIsLatest()
	if t.seenAt.IsZero() {
		// It was told to stop no later than the service's or the node's last change. Nobody saw that it was not
		// evicted, so the node must have been unchanged for long enough before the update.
		return undisturbed && over(nodeChanged, serviceChanged) || over(serviceChanged, now) && over(nodeChanged, now)
	}
	if undisturbed && !isOverwritten(t.Task) && !serviceChanged.After(t.updatedAt) && !nodeChanged.After(t.updatedAt) {
		return true
	}
	return over(t.updatedAt, now) && over(nodeChanged, now) && (t.reportedAt.IsZero() || over(t.reportedAt, now))
}

// gracePeriod returns how long a node lets a container take to exit. Without a period in the spec its daemon
// decides: 10 s on Linux, 30 s on Windows, and from Docker 29.7 on by a setting that the managers do not show.
func (e *Engine) gracePeriod(inSpec *time.Duration, n node) time.Duration {
	if inSpec != nil {
		return *inSpec
	}
	version := n.Description.Engine.EngineVersion
	if n.Description.Platform.OS == "linux" && versions.GreaterThanOrEqualTo(version, "1") && versions.LessThan(version, "29.7") {
		return max(10*time.Second, e.cfg.StopGracePeriod)
	}
	return max(30*time.Second, e.cfg.StopGracePeriod)
}

// runCheck runs one of swarmspec's checks on the listed and the deleted tasks. Unless it fails, it runs again
// without the tasks that have ended. In a pending result, it says which of the nodes are down.
func (e *Engine) runCheck(ctx context.Context, c *census, check func([]swarmspec.Task) error) error {
	tasks := slices.Concat(c.tasks, c.deleted)
	err := check(tasks)
	if errors.Is(err, ErrPending) && len(c.ended) > 0 {
		err = check(slices.DeleteFunc(slices.Clone(tasks), func(task swarmspec.Task) bool { return c.ended[task.ID] }))
	}
	refusal, refused := errors.AsType[*swarmspec.ProofError](err)
	if !refused || refusal.Outcome != swarmspec.OutcomePending {
		return err
	}
	if err := e.loadNodes(ctx, c); err != nil {
		return errors.Join(refusal, err)
	}
	explainNodes(refusal.Reasons, tasks, c.nodes)
	return refusal
}

// checkEnded returns nil if no task may have a container. Otherwise the proof is pending, or has failed if one of
// those tasks is on a node that is down.
func (e *Engine) checkEnded(ctx context.Context, c *census) error {
	if len(c.live) == 0 {
		return nil
	}
	if err := e.loadNodes(ctx, c); err != nil {
		return err
	}
	var up, down []swarmspec.Reason
	for _, id := range slices.Sorted(maps.Keys(c.live)) {
		task := c.live[id].Task
		reason := swarmspec.Reason{NodeID: task.NodeID, TaskID: id, Cause: swarmspec.CauseNotStopped, Message: "may still run"}
		if c.nodes[task.NodeID].Status.State != swarm.NodeStateDown {
			up = append(up, reason)
			continue
		}
		reason.Message += ", and its node is down; bring that back, or remove it from the swarm"
		down = append(down, reason)
	}
	if len(down) > 0 {
		return &swarmspec.ProofError{Outcome: swarmspec.OutcomeFailed, Reasons: down}
	}
	return pending(up...)
}

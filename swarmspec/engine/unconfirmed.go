package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// A task is unconfirmed when the listing may never show its node's final report. There are two cases:
//
//   - It is evicted (see swarmspec.Task.Evicted), and Swarm discards the report.
//   - Swarm deletes it first. An update of a service, or an election, deletes the tasks that are no longer wanted,
//     whatever their state. Scaling down deletes an evicted task at once if the service has no restarts.
//
// The engine remembers such tasks, and infers their end:
//
//	the task's last change   the managers have told the node to stop the container
//	+ detection time         a node that did not get the message is marked down by now
//	+ stop grace period      a node that got it has killed the container by now
//
// So the container has ended if the node is ready after both. A node that was down in between got the message
// only when it returned, which is why the time also counts from the node's last change.

// unconfirmedTask is a task as it was last listed, with what the inference needs.
type unconfirmedTask struct {
	swarmspec.Task
	changedAt time.Time
	grace     time.Duration
	seenAt    time.Time
	listed    bool // in the latest listing; set by taskMemory.recall
}

// taskMemory holds the unconfirmed tasks, by service id and then by task id.
type taskMemory struct {
	mu        sync.Mutex
	byService map[string]map[string]unconfirmedTask
}

// forgetAfter bounds the memory of services that nobody asks about again. Swarm gives up on a node after as long.
const forgetAfter = 24 * time.Hour

// remember keeps the listed tasks that may still run and are at risk.
func (m *taskMemory) remember(serviceID string, l listing, atRisk func(swarmspec.Task) bool) error {
	keep := func(task swarmspec.Task) bool { return task.NodeID != "" && atRisk(task) && !hasStopped(task) }
	if !slices.ContainsFunc(l.tasks, keep) {
		return nil
	}
	details, err := detailsOf[struct {
		UpdatedAt string // the volume enforcer leaves Status.Timestamp as it was
		Status    struct{ Timestamp string }
		Spec      struct {
			ContainerSpec struct{ StopGracePeriod *time.Duration }
		}
	}](l)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, tasks := range m.byService {
		if maps.DeleteFunc(tasks, func(_ string, t unconfirmedTask) bool { return time.Since(t.seenAt) > forgetAfter }); len(tasks) == 0 {
			delete(m.byService, id)
		}
	}
	if m.byService[serviceID] == nil {
		m.byService[serviceID] = map[string]unconfirmedTask{}
	}
	for i, task := range l.tasks {
		if !keep(task) {
			continue
		}
		t := unconfirmedTask{Task: task, grace: 10 * time.Second, seenAt: time.Now()} // Docker's default
		t.changedAt = later(timeOf(details[i].UpdatedAt), timeOf(details[i].Status.Timestamp))
		if grace := details[i].Spec.ContainerSpec.StopGracePeriod; grace != nil {
			t.grace = *grace
		}
		m.byService[serviceID][task.ID] = t
	}
	return nil
}

// hasStopped applies the stop proof to one task.
func hasStopped(task swarmspec.Task) bool {
	service := swarmspec.Service{ID: cmp.Or(task.ServiceID, "any")}
	service.Spec.Mode.Replicated = &swarm.ReplicatedService{Replicas: new(uint64)}
	return swarmspec.CheckStopped(service, []swarmspec.Task{task}) == nil
}

// recall returns a service's tasks whose end has to be inferred: those that are evicted or no longer listed. It
// forgets those that are listed as stopped.
func (m *taskMemory) recall(serviceID string, listed []swarmspec.Task) map[string]unconfirmedTask {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := maps.Clone(m.byService[serviceID])
	for i := range listed {
		task := &listed[i]
		switch t, known := found[task.ID]; {
		case !known:
		case task.Evicted():
			t.listed = true
			found[task.ID] = t
		case hasStopped(*task):
			delete(m.byService[serviceID], task.ID)
			fallthrough
		default:
			delete(found, task.ID)
		}
	}
	return found
}

func (m *taskMemory) forget(t unconfirmedTask) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byService[t.ServiceID], t.ID)
}

// inferEnded returns the swarm's nodes, and the ids of the tasks that need no more waiting for.
func (e *Engine) inferEnded(ctx context.Context, tasks map[string]unconfirmedTask) (nodes map[string]node, ended map[string]bool, err error) {
	now := e.cfg.Now() // read before the nodes, so that a node which is ready was ready at this time or later
	var info engineInfo
	if len(tasks) > 0 {
		if info, err = e.info(ctx); err != nil {
			return nil, nil, err
		}
	}
	if nodes, err = e.nodes(ctx); err != nil {
		return nil, nil, err
	}
	if daemonNow := timeOf(info.SystemTime); !daemonNow.IsZero() && daemonNow.Before(now) {
		now = daemonNow // a clock that is ahead of the swarm's must not shorten the wait
	}
	// Swarm marks a node down after three heartbeat periods, each with up to 500 ms of jitter.
	detection := 3 * (cmp.Or(info.Swarm.Cluster.Spec.Dispatcher.HeartbeatPeriod, 5*time.Second) + 500*time.Millisecond)

	ended = map[string]bool{}
	for id, t := range tasks {
		n, member := nodes[t.NodeID]
		gone := !member && !t.listed // the node was removed, and a stop claims nothing about such a node
		if gone || t.hasEnded(n, now.Add(-detection)) {
			ended[id] = true
			e.unconfirmed.forget(t)
		}
	}
	return nodes, ended, nil
}

// hasEnded reports whether the grace period was over at aliveAt, the last time when a ready node was surely alive.
func (t unconfirmedTask) hasEnded(n node, aliveAt time.Time) bool {
	nodeChangedAt := timeOf(n.UpdatedAt)
	if n.Status.State != swarm.NodeStateReady || t.changedAt.IsZero() || nodeChangedAt.IsZero() || t.grace < 0 { // a negative period never ends
		return false
	}
	return aliveAt.After(later(t.changedAt, nodeChangedAt).Add(t.grace))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

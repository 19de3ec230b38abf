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

// An evicted task (see swarmspec.Task.Evicted) never gets a final report from its node, so its end is inferred:
//
//	rejection              the managers tell the node to stop the container
//	+ detection time       a node that did not get the message is marked down by now
//	+ stop grace period    a node that got it has killed the container by now
//
// So the container has ended if the node is ready after both. A node that was down in between got the message
// only when it returned, which is why the time also counts from the node's last change.
//
// Swarm deletes an evicted task at once when its service is updated or, without restarts, scaled down. The
// engine therefore remembers those that it has seen, until their end is inferred.

// eviction is an evicted task, with what the inference needs.
type eviction struct {
	task       swarmspec.Task
	rejectedAt time.Time
	grace      time.Duration
	seenAt     time.Time
	listed     bool // in the latest listing; set by evictions.of
}

// evictions holds the evicted tasks that may still run, by service id and then by task id.
type evictions struct {
	mu        sync.Mutex
	byService map[string]map[string]eviction
}

// forgetAfter bounds the memory of services that nobody asks about again. Swarm gives up on a node after as long.
const forgetAfter = 24 * time.Hour

func (m *evictions) record(serviceID string, l listing) error {
	if !slices.ContainsFunc(l.tasks, swarmspec.Task.Evicted) {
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
		if maps.DeleteFunc(tasks, func(_ string, ev eviction) bool { return time.Since(ev.seenAt) > forgetAfter }); len(tasks) == 0 {
			delete(m.byService, id)
		}
	}
	if m.byService[serviceID] == nil {
		m.byService[serviceID] = map[string]eviction{}
	}
	for i, task := range l.tasks {
		if !task.Evicted() {
			continue
		}
		ev := eviction{task: task, grace: 10 * time.Second, seenAt: time.Now()} // Docker's default
		ev.rejectedAt = later(timeOf(details[i].UpdatedAt), timeOf(details[i].Status.Timestamp))
		if grace := details[i].Spec.ContainerSpec.StopGracePeriod; grace != nil {
			ev.grace = *grace
		}
		m.byService[serviceID][task.ID] = ev
	}
	return nil
}

// of returns a service's evictions, given its latest listing.
func (m *evictions) of(serviceID string, listed []swarmspec.Task) map[string]eviction {
	found := map[string]eviction{}
	m.mu.Lock()
	maps.Copy(found, m.byService[serviceID])
	m.mu.Unlock()
	for i := range listed {
		if ev, ok := found[listed[i].ID]; ok {
			ev.listed = true
			found[listed[i].ID] = ev
		}
	}
	return found
}

func (m *evictions) forget(ev eviction) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byService[ev.task.ServiceID], ev.task.ID)
}

// inferEnded returns the swarm's nodes, and the ids of the evicted tasks that need no more waiting for.
func (e *Engine) inferEnded(ctx context.Context, evicted map[string]eviction) (nodes map[string]node, ended map[string]bool, err error) {
	now := e.cfg.Now() // read before the nodes, so that a node which is ready was ready at this time or later
	var info engineInfo
	if len(evicted) > 0 {
		if info, err = e.info(ctx); err != nil {
			return nil, nil, err
		}
	}
	if nodes, err = e.nodes(ctx); err != nil {
		return nil, nil, err
	}
	if engines := timeOf(info.SystemTime); !engines.IsZero() && engines.Before(now) {
		now = engines // a clock that is ahead of the swarm's must not shorten the wait
	}
	// Swarm marks a node down after three heartbeat periods, each with up to 500 ms of jitter.
	detection := 3 * (cmp.Or(info.Swarm.Cluster.Spec.Dispatcher.HeartbeatPeriod, 5*time.Second) + 500*time.Millisecond)

	ended = map[string]bool{}
	for id, ev := range evicted {
		n, member := nodes[ev.task.NodeID]
		forgotten := !member && !ev.listed // by the managers, both the task and its node; a stop claims nothing of those
		if forgotten || ev.hasEnded(n, now.Add(-detection)) {
			ended[id] = true
			e.evictions.forget(ev)
		}
	}
	return nodes, ended, nil
}

// hasEnded reports whether the grace period was over at the given time, by when the node was certainly alive.
func (ev eviction) hasEnded(n node, aliveAt time.Time) bool {
	changedAt := timeOf(n.UpdatedAt)
	if n.Status.State != swarm.NodeStateReady || ev.rejectedAt.IsZero() || changedAt.IsZero() || ev.grace < 0 { // a negative period never ends
		return false
	}
	return aliveAt.After(later(ev.rejectedAt, changedAt).Add(ev.grace))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

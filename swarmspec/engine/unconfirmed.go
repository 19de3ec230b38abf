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

// A task is unconfirmed when the task listing may never show its node's final report. There are two cases:
//
//   - The task is evicted (see swarmspec.Task.Evicted), and Swarm discards the report.
//   - Swarm deletes the task first. An update of the service, or a leader election, deletes the tasks that were
//     told to stop, whatever their state. Scaling down deletes an evicted task at once if the service has no
//     restarts.
//
// The Engine remembers such tasks, and infers that their containers have exited:
//
//	the task's last change   the managers have told the node to stop the container
//	+ detection time         a node that did not get the message is marked down by now
//	+ stop grace period      a node that got the message has killed the container by now
//
// So the container has exited if the node is still ready after both. A node that was down in between got the
// message only when it returned, which is why the time also counts from the node's last change.
//
// An ordinary stop also ends with a deleted task: Swarm deletes it as soon as the node reports the exit. That
// needs no wait. It is recognized by the absence of the other causes, since an update changes the service and
// an election changes every node that is up.

// unconfirmedTask is a task as it was last listed, with what the inference needs.
type unconfirmedTask struct {
	swarmspec.Task
	updatedAt  time.Time // by the leader's clock
	reportedAt time.Time // by the clock of whoever wrote the status
	grace      time.Duration
	seenAt     time.Time
	listed     bool // in the latest listing; set by taskMemory.unconfirmed
}

// taskMemory holds the unconfirmed tasks, by service id and then by task id.
type taskMemory struct {
	mu        sync.Mutex
	byService map[string]map[string]unconfirmedTask
}

const (
	// forgetAfter bounds the memory of services that nobody asks about again. Swarm also gives up on a node after 24 hours.
	forgetAfter = 24 * time.Hour

	// Docker's defaults.
	defaultStopGracePeriod = 10 * time.Second
	defaultHeartbeatPeriod = 5 * time.Second
)

// remember keeps the listed tasks that may still run and for which atRisk is true.
func (m *taskMemory) remember(serviceID string, l listing, atRisk func(swarmspec.Task) bool) error {
	keep := func(task swarmspec.Task) bool { return task.NodeID != "" && atRisk(task) && !hasStopped(task) }
	if !slices.ContainsFunc(l.tasks, keep) {
		return nil
	}
	details, err := detailsOf[struct {
		UpdatedAt string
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
		maps.DeleteFunc(tasks, func(_ string, t unconfirmedTask) bool { return time.Since(t.seenAt) > forgetAfter })
		if len(tasks) == 0 {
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
		t := unconfirmedTask{
			Task: task, updatedAt: timeOf(details[i].UpdatedAt), reportedAt: timeOf(details[i].Status.Timestamp),
			grace: defaultStopGracePeriod, seenAt: time.Now(),
		}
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

// unconfirmed returns a service's remembered tasks that are evicted or no longer listed. It forgets those that
// are listed as stopped.
func (m *taskMemory) unconfirmed(serviceID string, listed []swarmspec.Task) map[string]unconfirmedTask {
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

func (m *taskMemory) forget(serviceID, taskID string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byService[serviceID], taskID)
}

// inferEnded returns the swarm's nodes, and the ids of those tasks of the service that count as stopped by now.
// The service must have been inspected after the tasks were listed.
func (e *Engine) inferEnded(ctx context.Context, service *inspection, tasks map[string]unconfirmedTask) (nodes map[string]node, ended map[string]bool, err error) {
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
	detection := 3 * (cmp.Or(info.Swarm.Cluster.Spec.Dispatcher.HeartbeatPeriod, defaultHeartbeatPeriod) + 500*time.Millisecond)

	ended = map[string]bool{}
	for id, t := range tasks {
		n, member := nodes[t.NodeID]
		nodeRemoved := !member && !t.listed // a stop proof claims nothing about such a node
		if nodeRemoved || t.deletedAfterExit(service, n) || t.gracePeriodOver(n, now.Add(-detection)) {
			ended[id] = true
			e.memory.forget(service.ID, id)
		}
	}
	return nodes, ended, nil
}

// deletedAfterExit reports whether nothing but its node's final report can have made Swarm delete the task.
func (t unconfirmedTask) deletedAfterExit(service *inspection, n node) bool {
	return !t.Evicted() && n.Status.State == swarm.NodeStateReady &&
		!timeOf(service.UpdatedAt).After(t.updatedAt) && !timeOf(n.UpdatedAt).After(t.updatedAt)
}

// gracePeriodOver reports whether the node is ready and the grace period was over at aliveAt, which is the last
// time when a ready node was certainly alive. A negative grace period never ends.
func (t unconfirmedTask) gracePeriodOver(n node, aliveAt time.Time) bool {
	taskChangedAt := later(t.updatedAt, t.reportedAt) // the volume enforcer does not renew the status's time
	nodeChangedAt := timeOf(n.UpdatedAt)
	if n.Status.State != swarm.NodeStateReady || taskChangedAt.IsZero() || nodeChangedAt.IsZero() || t.grace < 0 {
		return false
	}
	return aliveAt.After(later(taskChangedAt, nodeChangedAt).Add(t.grace))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

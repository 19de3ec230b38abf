package engine

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// sighting is a task as it was last listed. One that is known only from a stopRecord has no times.
type sighting struct {
	swarmspec.Task
	updatedAt  time.Time      // by the leader's clock
	reportedAt time.Time      // by the clock of whoever wrote the status
	grace      *time.Duration // nil for its daemon's default
	seenAt     time.Time
	ended      bool
}

// taskMemory holds the tasks that an Engine has seen stopping, by service id and then by task id. It adds to a
// stopRecord when each task was told to stop and which have ended, and serves the calls that write no record.
type taskMemory struct {
	mu        sync.Mutex
	byService map[string]map[string]sighting
}

// forgetAfter bounds the memory. Swarm also gives up on a node after 24 hours.
const forgetAfter = 24 * time.Hour

// note takes in a listing. It returns the listed, remembered and recorded tasks that may have a container, and the
// ids of those that the listing cannot show to have ended, but that have.
func (m *taskMemory) note(serviceID string, l listing, r stopRecord) (live map[string]sighting, ended map[string]bool, err error) {
	details, err := detailsOf[struct {
		UpdatedAt string
		Status    struct{ Timestamp string }
		Spec      struct {
			ContainerSpec struct{ StopGracePeriod *time.Duration }
		}
	}](l)
	if err != nil {
		return nil, nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(m.byService, func(_ string, tasks map[string]sighting) bool {
		maps.DeleteFunc(tasks, func(_ string, t sighting) bool { return now.Sub(t.seenAt) > forgetAfter })
		return len(tasks) == 0
	})
	live, ended = map[string]sighting{}, map[string]bool{}
	for id, t := range r.Tasks {
		task := swarmspec.Task{ID: id, ServiceID: serviceID, NodeID: t.Node, DesiredState: swarm.TaskStateRemove}
		task.Status.State = swarm.TaskStateRunning
		live[id] = sighting{Task: task, grace: t.Grace}
	}
	maps.Copy(live, m.byService[serviceID])
	for i, task := range l.tasks {
		switch before, known := live[task.ID]; {
		case before.ended && isOverwritten(task):
			ended[task.ID] = true
		case mayHaveContainer(task):
			d := details[i]
			live[task.ID] = sighting{task, timeOf(d.UpdatedAt), timeOf(d.Status.Timestamp), d.Spec.ContainerSpec.StopGracePeriod, now, false}
			if isStopping(task) {
				m.put(serviceID, task.ID, live[task.ID])
			}
		case known, task.JobIteration != nil && hasStopped(task): // Swarm may yet rewrite a completed task as evicted
			delete(live, task.ID)
			m.put(serviceID, task.ID, sighting{seenAt: now, ended: true})
		}
	}
	maps.DeleteFunc(live, func(_ string, t sighting) bool { return t.ended })
	return live, ended, nil
}

// end notes that a task's container has exited.
func (m *taskMemory) end(serviceID, taskID string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(serviceID, taskID, sighting{seenAt: time.Now(), ended: true})
}

func (m *taskMemory) put(serviceID, taskID string, t sighting) {
	if m.byService[serviceID] == nil {
		m.byService[serviceID] = map[string]sighting{}
	}
	m.byService[serviceID][taskID] = t
}

// isOverwritten reports whether a manager gave the task a final state, after which its node's reports are discarded.
func isOverwritten(task swarmspec.Task) bool {
	return task.Evicted() || task.Status.State == swarm.TaskStateOrphaned
}

// isStopping reports whether the managers have told a task to stop, or given it up.
func isStopping(task swarmspec.Task) bool {
	return task.DesiredState == swarm.TaskStateShutdown || task.DesiredState == swarm.TaskStateRemove || isOverwritten(task)
}

// mayHaveContainer is false for a task that has stopped, or that its node has not been given and never will be.
func mayHaveContainer(task swarmspec.Task) bool {
	unassigned := task.Status.State == swarm.TaskStateNew || task.Status.State == swarm.TaskStatePending
	return task.NodeID != "" && !hasStopped(task) && (!unassigned || !isStopping(task) && !isProbe(task))
}

// hasStopped applies the stop proof to one task.
func hasStopped(task swarmspec.Task) bool {
	service := swarmspec.Service{ID: cmp.Or(task.ServiceID, "any")}
	service.Spec.Mode.Replicated = &swarm.ReplicatedService{Replicas: new(uint64)}
	return swarmspec.CheckStopped(service, []swarmspec.Task{task}) == nil
}

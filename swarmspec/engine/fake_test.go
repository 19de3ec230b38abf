package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"

	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// fakeSwarm stores one service and one node as Docker does. The test plays the orchestrator.
type fakeSwarm struct {
	t       *testing.T
	service swarm.Service // with no ID if there is none
	node    swarm.Node
	tasks   []swarm.Task
	writes  int    // to the service
	act     func() // called after each of those

	latency time.Duration // of an update, which is stored even if its sender has given up
}

// newFakeSwarm has the service "web", with that many running replicas on the node "n", all unchanged for an hour.
func newFakeSwarm(t *testing.T, replicas uint64) *fakeSwarm {
	f := &fakeSwarm{t: t, service: swarm.Service{ID: "web"}, node: swarm.Node{ID: "n"}, act: func() {}}
	long := time.Now().Add(-time.Hour)
	f.service.UpdatedAt, f.node.UpdatedAt = long, long
	f.service.Spec.Name, f.service.Spec.Mode.Replicated = "web", &swarm.ReplicatedService{Replicas: &replicas}
	f.service.Spec.TaskTemplate.ContainerSpec = &swarm.ContainerSpec{Image: "app:1"}
	f.node.Status.State, f.node.Spec.Availability = swarm.NodeStateReady, swarm.NodeAvailabilityActive
	f.node.Description.Platform.OS, f.node.Description.Engine.EngineVersion = "linux", "26.1.5"
	for range replicas {
		f.addTask(swarm.TaskStateRunning, swarm.TaskStateRunning)
	}
	return f
}

func (f *fakeSwarm) addTask(desired, state swarm.TaskState) {
	task := swarm.Task{
		ID: fmt.Sprintf("t%d-%d", f.writes, len(f.tasks)), ServiceID: f.service.ID, NodeID: "n", Slot: len(f.tasks) + 1,
		DesiredState: desired, Spec: f.service.Spec.TaskTemplate,
	}
	task.UpdatedAt, task.Status.State, task.Status.ContainerStatus = time.Now(), state, &swarm.ContainerStatus{}
	if status := f.service.JobStatus; status != nil {
		task.JobIteration = new(status.JobIteration)
	}
	f.tasks = append(f.tasks, task)
}

// stopTasks tells every task to stop.
func (f *fakeSwarm) stopTasks() {
	for i := range f.tasks {
		f.tasks[i].DesiredState, f.tasks[i].UpdatedAt = swarm.TaskStateRemove, time.Now()
	}
}

func (f *fakeSwarm) deleteTasks() { f.tasks = nil }

// runReplicas replaces the tasks by a running one for each replica.
func (f *fakeSwarm) runReplicas() {
	f.deleteTasks()
	for i := range f.replicas() {
		f.addTask(swarm.TaskStateRunning, swarm.TaskStateRunning)
		f.tasks[i].Status.ContainerStatus.PID = 1
	}
}

func (f *fakeSwarm) setNode(state swarm.NodeState) {
	f.node.Status.State, f.node.UpdatedAt = state, time.Now()
}

// store is an update by any writer.
func (f *fakeSwarm) store(spec swarm.ServiceSpec) {
	s := &f.service
	s.PreviousSpec, s.Spec, s.UpdateStatus, s.UpdatedAt = new(s.Spec), spec, nil, time.Now()
	s.Version.Index++
	if s.JobStatus != nil {
		s.JobStatus.JobIteration.Index++
	}
}

// scale is an operator's update.
func (f *fakeSwarm) scale(replicas uint64) {
	spec := f.service.Spec
	spec.Mode.Replicated = &swarm.ReplicatedService{Replicas: &replicas}
	f.store(spec)
}

func (f *fakeSwarm) replicas() int { return int(*f.service.Spec.Mode.Replicated.Replicas) }

// engine returns a new Engine, as a new process has.
func (f *fakeSwarm) engine(cfg ...engine.Config) *engine.Engine {
	send := func(w http.ResponseWriter, v any) { assert.NoError(f.t, json.NewEncoder(w).Encode(v)) }
	received := func(r *http.Request) (spec swarm.ServiceSpec) {
		assert.NoError(f.t, json.NewDecoder(r.Body).Decode(&spec))
		f.writes++
		return spec
	}
	return replay(f.t, "1.41", append(cfg, engine.Config{})[0], routes{
		"GET /info":             ok(`{"Swarm":{"Cluster":{"ID":"s"}}}`),
		"GET /nodes":            func(w http.ResponseWriter, _ *http.Request) { send(w, []swarm.Node{f.node}) },
		"GET /tasks":            func(w http.ResponseWriter, _ *http.Request) { send(w, f.tasks) },
		"POST /images/create":   ok(""),
		"GET /images/{name...}": ok(`{"RepoDigests":["app@` + sum + `"]}`),
		"GET /services/{id}": func(w http.ResponseWriter, r *http.Request) {
			if f.service.ID == "" {
				answer(404, `{"message":"not found"}`)(w, r)
				return
			}
			send(w, f.service)
		},
		"POST /nodes/n/update": func(_ http.ResponseWriter, r *http.Request) {
			f.node.Spec = swarm.NodeSpec{}
			assert.NoError(f.t, json.NewDecoder(r.Body).Decode(&f.node.Spec))
		},
		"POST /services/create": func(w http.ResponseWriter, r *http.Request) {
			f.service = swarm.Service{ID: "id", Spec: received(r), JobStatus: &swarm.JobStatus{}}
			f.act()
			send(w, swarm.ServiceCreateResponse{ID: "id"})
		},
		"POST /services/{id}/update": func(_ http.ResponseWriter, r *http.Request) {
			assert.Equal(f.t, f.service.Version.String(), r.FormValue("version"))
			spec, stored := received(r), make(chan struct{})
			time.AfterFunc(f.latency, func() {
				f.store(spec)
				f.act()
				close(stored)
			})
			select {
			case <-stored:
			case <-r.Context().Done():
				if f.latency == 0 {
					<-stored
				}
			}
		},
	})
}

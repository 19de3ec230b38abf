package engine_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

var briefStop = swarmspec.StopOptions{Timeout: 5 * time.Second}

func TestAStopIsNotProvenByARestart(t *testing.T) {
	for name, before := range map[string]func(*fakeSwarm){
		"stopped by Stop":         func(f *fakeSwarm) { f.act = f.stopTasks },
		"scaled down by the user": func(f *fakeSwarm) { f.scale(0); f.stopTasks(); f.act = f.deleteTasks },
		"created during the stop": func(f *fakeSwarm) {
			f.deleteTasks()
			f.act = func() { f.addTask(swarm.TaskStateRemove, swarm.TaskStateRunning); f.act = f.deleteTasks }
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeSwarm(t, 1)
			before(f)
			require.ErrorIs(t, second(f.engine().Stop(t.Context(), "web", briefStop)), engine.ErrTimeout, name)
			f.deleteTasks()
			f.setNode(swarm.NodeStateDown)
			time.Sleep(time.Hour)
			requireReason(t, second(f.engine().Stop(t.Context(), "web", briefStop)), "n", swarmspec.CauseNotStopped)
			requireReason(t, f.engine().CheckStopped(t.Context(), "web"), "n", swarmspec.CauseNotStopped)

			f.setNode(swarm.NodeStateReady)
			began := time.Now()
			require.NoError(t, second(f.engine().Stop(t.Context(), "web", swarmspec.StopOptions{})), name)
			assert.Equal(t, 26750*time.Millisecond, time.Since(began), "the first poll after 10 s of grace and 16.5 s of detection")
			f.setNode(swarm.NodeStateDown)
			assert.NoError(t, f.engine().CheckStopped(t.Context(), "web"), "a proven stop stays proven")
		})
	}
}

func TestATaskThatScaleTookAwayIsNotForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeSwarm(t, 2)
		require.NoError(t, second(f.engine().Scale(t.Context(), "web", 1, engine.ScaleOptions{})))
		// The node is cut off. An election deletes the task that was scaled away; the other has ended.
		f.setNode(swarm.NodeStateDown)
		f.tasks = f.tasks[:1]
		f.tasks[0].Status.State = swarm.TaskStateFailed
		_, err := f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{})
		assert.ErrorIs(t, err, engine.ErrPrecondition)
		assert.ErrorContains(t, err, "task t0-1: may still run")
	})
}

// The task is deleted before any process has seen it stopping.
func TestWhenARecordedTaskCountsAsStoppedAtOnce(t *testing.T) {
	nothing := func(*fakeSwarm) {}
	for name, c := range map[string]struct {
		before, after func(*fakeSwarm)
		stopped       bool
	}{
		"nothing else happened":        {nothing, nothing, true},
		"an election":                  {nothing, func(f *fakeSwarm) { f.setNode(swarm.NodeStateReady) }, false},
		"another update":               {nothing, func(f *fakeSwarm) { f.scale(0) }, false},
		"a step of a rolling update":   {nothing, func(f *fakeSwarm) { f.service.UpdateStatus = &swarm.UpdateStatus{} }, false},
		"it may have been evicted":     {func(f *fakeSwarm) { f.node.UpdatedAt = time.Now().Add(-26 * time.Second) }, nothing, false},
		"it was already stopping":      {(*fakeSwarm).stopTasks, nothing, false},
		"Swarm had yet to scale it in": {func(f *fakeSwarm) { f.scale(1) }, nothing, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeSwarm(t, 2)
			f.act = f.deleteTasks
			c.before(f)
			require.NoError(t, second(f.engine().Scale(t.Context(), "web", 0, engine.ScaleOptions{})))
			time.Sleep(time.Second)
			c.after(f)
			if err := f.engine().CheckStopped(t.Context(), "web"); c.stopped {
				assert.NoError(t, err, name)
			} else {
				assert.ErrorIs(t, err, engine.ErrPending, name)
			}
		})
	}
}

func TestTheInferenceKnowsTheGracePeriod(t *testing.T) {
	for _, c := range []struct {
		os, version  string
		inSpec       *time.Duration
		stated, want time.Duration
	}{
		{"linux", "20.10.24+dfsg1", nil, 0, 10 * time.Second},
		{"linux", "29.6.2", nil, 0, 10 * time.Second},
		{"linux", "29.7.0", nil, 0, 30 * time.Second},
		{"linux", "dev", nil, 0, 30 * time.Second},
		{"windows", "26.1.5", nil, 0, 30 * time.Second},
		{"linux", "29.7.0", nil, time.Second, 30 * time.Second},
		{"linux", "29.7.0", nil, 5 * time.Minute, 5 * time.Minute},
		{"windows", "29.7.0", new(time.Second), time.Minute, time.Second},
		{"linux", "26.1.5", new(20 * time.Minute), 0, 20 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeSwarm(t, 1)
			f.node.Description.Platform.OS, f.node.Description.Engine.EngineVersion = c.os, c.version
			f.tasks[0].Spec.ContainerSpec.StopGracePeriod = c.inSpec
			f.act = f.deleteTasks
			f.setNode(swarm.NodeStateReady)
			began := time.Now()
			_, err := f.engine(engine.Config{StopGracePeriod: c.stated}).Stop(t.Context(), "web", swarmspec.StopOptions{PollInterval: time.Second})
			require.NoError(t, err)
			assert.Equal(t, c.want+17*time.Second, time.Since(began), "%+v", c)
		})
	}
}

func TestPreviousReplicas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeSwarm(t, 2)
		previous := func(s engine.Service, err error) int64 {
			require.NoError(t, err)
			return s.PreviousReplicas
		}
		stop := func() int64 { return previous(f.engine().Stop(t.Context(), "web", swarmspec.StopOptions{})) }

		failed, err := f.engine().Stop(t.Context(), "web", swarmspec.StopOptions{ExpectedVersionIndex: new(int64(9))})
		require.ErrorIs(t, err, engine.ErrPrecondition)
		assert.EqualValues(t, 2, failed.PreviousReplicas, "refused")
		f.act = f.stopTasks
		failed, err = f.engine().Stop(t.Context(), "web", briefStop)
		require.ErrorIs(t, err, engine.ErrTimeout)
		assert.EqualValues(t, 2, failed.PreviousReplicas, "with an error")
		f.deleteTasks()
		assert.EqualValues(t, 2, stop(), "in a new process")
		pin := swarmspec.PinOptions{ExpectedImageReference: "app:1", ImageReference: "app@" + sum}
		assert.EqualValues(t, 2, previous(f.engine().Pin(t.Context(), "web", pin)))

		f.scale(3)
		f.scale(0)
		assert.Zero(t, stop(), "an operator has switched it on and off, and left the label")
		f.scale(3)
		assert.EqualValues(t, 3, stop())
		assert.Zero(t, previous(f.engine().Scale(t.Context(), "web", 0, engine.ScaleOptions{})))
		assert.Zero(t, stop(), "switched off by Scale")
		assert.Empty(t, f.service.Spec.Labels)
	})
}

func TestAnOrphanedTask(t *testing.T) {
	orphanedAt := time.Date(2026, 12, 25, 9, 12, 37, 0, time.UTC)
	node := func(state string) string {
		return `[{"ID":"u8cadr31j3s0w0sfv22c2miun","UpdatedAt":"2026-12-25T09:13:37Z","Status":{"State":"` + state + `"}}]`
	}
	for name, c := range map[string]struct {
		nodes string
		age   time.Duration
		want  error
	}{
		"its node was removed":       {"[]", 0, nil},
		"its node is down":           {node("down"), time.Hour, engine.ErrPending},
		"its node has just returned": {node("ready"), 76 * time.Second, engine.ErrPending},
		"its node is back for long":  {node("ready"), 110 * time.Second, nil},
	} {
		const step = "scaled-to-zero-node-down/4-node-removed"
		err := replay(t, "1.41", engine.Config{Now: func() time.Time { return orphanedAt.Add(c.age) }}, routes{
			"GET /services/{id}": ok(capture(t, step+".service")), "GET /tasks": ok(capture(t, step+".tasks")),
			"GET /nodes": ok(c.nodes), "GET /info": ok("{}"),
		}).CheckStopped(t.Context(), "by3jghhx5fgluv1g20id7pcsy")
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestAStopThatSwarmLosesIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeSwarm(t, 1)
		f.act = func() { f.act = f.deleteTasks }
		assert.NoError(t, second(f.engine().Stop(t.Context(), "web", swarmspec.StopOptions{})))
	})
}

func TestAnUpgradeKeepsItsReplicaCount(t *testing.T) {
	for name, meanwhile := range map[string]func(*fakeSwarm){
		"an earlier rolling update begins late": func(f *fakeSwarm) { f.service.UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStateUpdating} },
		"it ends, and an operator rolls it back": func(f *fakeSwarm) {
			stopped := f.service.Spec
			f.service.Spec.Labels = nil
			f.scale(2)
			f.store(stopped)
			f.service.UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStateRollbackCompleted}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeSwarm(t, 2)
			f.act = func() {
				if f.runReplicas(); f.writes == 1 {
					meanwhile(f)
				}
			}
			require.NoError(t, second(f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{})), name)
			assert.Equal(t, 2, f.replicas(), name)
		})
	}
}

func TestAnUpgradeThatCannotProveItsStopIsUndone(t *testing.T) {
	for _, timeout := range []time.Duration{0, 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeSwarm(t, 2)
			f.act = f.stopTasks
			began := time.Now()
			_, err := f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{Timeout: timeout})
			require.ErrorIs(t, err, engine.ErrTimeout)
			requireReason(t, err, "n", swarmspec.CauseNotStopped)
			assert.ErrorContains(t, err, "web is scaled back to 2 on its old image")
			assert.Less(t, time.Since(began), 2*time.Minute, "the service is not left down for the whole time limit")
			assert.Equal(t, 2, f.replicas())
			assert.Equal(t, "app:1", f.service.Spec.TaskTemplate.ContainerSpec.Image)
		})
	}
}

func TestAnUpgradeThatEndsDuringItsStopIsUndone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeSwarm(t, 2)
		f.act, f.latency = f.stopTasks, 2*time.Second
		_, err := f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{Timeout: time.Second})
		require.ErrorIs(t, err, engine.ErrTimeout)
		time.Sleep(time.Minute)
		assert.Equal(t, 2, f.replicas())
	})
}

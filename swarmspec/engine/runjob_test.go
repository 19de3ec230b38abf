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

var installer = swarmspec.Descriptor{
	Name: "install", Image: "app:1", Args: []string{"a<b"},
	Mode: swarmspec.NewGlobalJobMode(), RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
}

// newJobSwarm has no service. A job that is started completes at once.
func newJobSwarm(t *testing.T) *fakeSwarm {
	f := newFakeSwarm(t, 0)
	f.service = swarm.Service{}
	f.act = func() {
		switch f.deleteTasks(); {
		case f.writes == 1:
			f.addTask(swarm.TaskStateComplete, swarm.TaskStatePending)
		case f.service.Spec.TaskTemplate.Placement.Constraints[0] != "node.id==none":
			f.addTask(swarm.TaskStateComplete, swarm.TaskStateComplete)
		}
	}
	return f
}

func (f *fakeSwarm) runJob(d swarmspec.Descriptor) (swarmspec.JobProof, error) {
	return f.engine().RunJob(f.t.Context(), readySet(f.t, time.Now()), d, engine.RunJobOptions{})
}

func TestAJobThatCouldNeverBeProvenIsRefused(t *testing.T) {
	for want, change := range map[string]func(*swarmspec.Descriptor){
		"$.args":          func(d *swarmspec.Descriptor) { d.Args = nil },
		"$.restartPolicy": func(d *swarmspec.Descriptor) { d.RestartPolicy = nil },
		"$.mode":          func(d *swarmspec.Descriptor) { d.Mode = nil },
		"$.name":          func(d *swarmspec.Descriptor) { d.Name = "a.b" },
		"swarmpact.job":   func(d *swarmspec.Descriptor) { d.Labels = map[string]string{"swarmpact.job": ""} },
	} {
		d := installer
		change(&d)
		_, err := replay(t, "1.41", engine.Config{}, nil).RunJob(t.Context(), readySet(t, time.Now()), d, engine.RunJobOptions{})
		assert.ErrorIs(t, err, engine.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestATargetMustMeetTheJobsConstraints(t *testing.T) {
	for constraint, met := range map[string]bool{
		"node.id==n": true, "node.id!=n": false, "Node.Hostname == WEB": true, "node.role==manager": false,
		"node.platform.os==linux": true, "node.platform.arch==aarch64": false,
		"node.labels.Zone==A": true, "node.labels.zone==a": false, "node.labels.other!=a": true, "engine.labels.disk==ssd": true,
		"node.ip==10.0.0.4": true, "node.ip==10.0.0.0/24": true, "node.ip!=10.0.0.0/24": false, "node.ip==10.0.1.0/24": false,
	} {
		f, d := newJobSwarm(t), installer
		f.node.Description.Hostname, f.node.Spec.Role, f.node.Status.Addr = "web", swarm.NodeRoleWorker, "10.0.0.4"
		f.node.Spec.Labels, f.node.Description.Engine.Labels = map[string]string{"Zone": "a"}, map[string]string{"disk": "ssd"}
		d.Placement = &swarmspec.Placement{Constraints: []string{constraint}}
		if proof, err := f.runJob(d); met {
			assert.NoError(t, err, constraint)
			assert.EqualValues(t, []string{constraint, "node.labels.swarmpact.job.install==id"}, proof.PlacementConstraints)
		} else {
			assert.ErrorIs(t, err, engine.ErrPrecondition, constraint)
			assert.Zero(t, f.writes, constraint)
		}
	}
}

func TestAJobWhoseStartAnElectionSwallowedIsStartedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newJobSwarm(t)
		act := f.act
		f.act = func() {
			if act(); f.writes == 2 {
				f.deleteTasks()
			}
		}
		proof, err := f.runJob(installer)
		require.NoError(t, err)
		assert.EqualValues(t, 2, proof.JobIterationIndex)
		again, err := f.runJob(installer)
		require.NoError(t, err)
		assert.Equal(t, proof, again)
	})
}

// With the condition "none", Swarm would give the node a new task.
func TestAFailedTaskGetsASuccessorThatNeverStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newJobSwarm(t)
		act := f.act
		f.act = func() {
			if act(); f.writes == 2 {
				f.deleteTasks()
				f.addTask(swarm.TaskStateShutdown, swarm.TaskStateFailed)
				f.addTask(swarm.TaskStateReady, swarm.TaskStateReady)
			}
		}
		_, err := f.runJob(installer)
		assert.Regexp(t, `proof failed:\n  node n, task t2-0: is failed$`, err)
		policy := f.service.Spec.TaskTemplate.RestartPolicy
		require.Equal(t, swarm.RestartPolicyConditionOnFailure, policy.Condition)
		assert.Greater(t, *policy.Delay, 50*365*24*time.Hour)
	})
}

func TestAJobIsNotStartedUnderALeaderThatRunsItTwice(t *testing.T) {
	f := newJobSwarm(t)
	act := f.act
	f.act = func() {
		if act(); f.writes == 1 {
			f.addTask(swarm.TaskStateComplete, swarm.TaskStatePending)
		}
	}
	_, err := f.runJob(installer)
	assert.ErrorIs(t, err, engine.ErrPrecondition)
	assert.ErrorContains(t, err, "restart that daemon")
	assert.Empty(t, f.tasks)
}

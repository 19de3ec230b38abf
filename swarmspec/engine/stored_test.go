package engine_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// frozen returns a member of the fixture of label format 1. That file never changes: every release must read it.
// Its jobs have the node "n", and the descriptor installer or, for the proven one, the member "descriptor".
func frozen(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/labels-v1.json")
	require.NoError(t, err)
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &members))
	require.Contains(t, members, name)
	return string(members[name])
}

func TestAStoredJobIsNotRunAgain(t *testing.T) {
	stored := func(name string, d swarmspec.Descriptor) (swarmspec.JobProof, error) {
		f := newJobSwarm(t)
		f.service.ID, f.service.Spec.Name, f.service.Spec.Labels = "id", "install", map[string]string{"swarmpact.job": frozen(t, name)}
		defer func() { assert.Zero(t, f.writes) }()
		return f.engine().RunJob(t.Context(), readySet(t, time.Now().Add(-24*time.Hour)), d, engine.RunJobOptions{})
	}
	d, err := swarmspec.ParseDescriptor([]byte(frozen(t, "descriptor")))
	require.NoError(t, err)
	proof, err := stored("proven", d)
	require.NoError(t, err)
	assert.Equal(t, swarmspec.JobProof{
		ServiceID: "id", ServiceVersionIndex: 9, JobIterationIndex: 1, ImageReference: "app@" + sum, Args: d.Args,
		WritableBindMounts:   []swarmspec.VolumeMount{{HostFSPath: "/opt", ContainerFSPath: "/host"}},
		PlacementConstraints: []string{"node.platform.os==linux", "node.labels.swarmpact.job.install==id"},
		TargetNodeIDs:        []string{"n"},
		Tasks:                []swarmspec.TaskEvidence{{TaskID: "t", NodeID: "n", JobIterationIndex: 1, DesiredState: "complete", State: "complete"}},
	}, proof)
	_, err = stored("failed", installer)
	assert.ErrorIs(t, err, engine.ErrFailed)
	assert.ErrorContains(t, err, "node n, task t: is failed")
	requireReason(t, err, "n", swarmspec.CauseUnsuccessful)
}

func TestAStoredJobIsFinished(t *testing.T) {
	for i, state := range []string{"created", "started"} {
		f := newJobSwarm(t)
		act := f.act
		ctx, crash := context.WithCancel(t.Context())
		f.act = func() {
			if act(); f.writes == i+1 {
				crash()
			}
		}
		require.ErrorIs(t, second(f.engine().RunJob(ctx, readySet(t, time.Now()), installer, engine.RunJobOptions{})), context.Canceled)
		f.service.Spec.Labels["swarmpact.job"] = frozen(t, state)
		require.NoError(t, second(f.runJob(installer)), state)
		assert.Equal(t, 3, f.writes, state)
	}
}

func TestAStoredUpgradeIsFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeSwarm(t, 0)
		f.service.Spec.Labels = map[string]string{"swarmpact.stop": frozen(t, "upgrade")}
		f.setNode(swarm.NodeStateReady)
		began := time.Now()
		f.act = func() {
			assert.Equal(t, 76750*time.Millisecond, time.Since(began))
			f.runReplicas()
		}
		service, err := f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{})
		require.NoError(t, err)
		assert.Equal(t, "app@"+sum, service.Spec.TaskTemplate.ContainerSpec.Image)
		assert.Equal(t, []int{2, 1}, []int{f.replicas(), f.writes})
		assert.Empty(t, service.Spec.Labels)

		f.act, f.service.UpdateStatus = func() {}, &swarm.UpdateStatus{State: swarm.UpdateStateRollbackCompleted}
		assert.NoError(t, second(f.engine().Upgrade(t.Context(), "web", "app:2", engine.UpgradeOptions{})), "another update was rolled back since")
	})
}

func TestAnUnreadableLabelProvesNothing(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":1,"tasks":{"t":{"no`: "is damaged", `{"format":1,"tasks":1,"state":1}`: "is damaged", `{}`: "is damaged", `null`: "is damaged", ``: "is damaged",
		strings.Replace(frozen(t, "failed"), `"format":1`, `"format":2`, 1): "has the format 2", `{"format":2,"tasks":1}`: "has the format 2",
	} {
		f := newFakeSwarm(t, 0)
		f.service.Spec.Name, f.service.Spec.Labels = "install", map[string]string{"swarmpact.stop": text}
		err := f.engine().CheckStopped(t.Context(), "install")
		assert.ErrorIs(t, err, engine.ErrPrecondition, text)
		assert.ErrorContains(t, err, "swarmpact.stop of install "+want)

		f.service.Spec.Labels = map[string]string{"swarmpact.job": text}
		assert.ErrorContains(t, second(f.runJob(installer)), "swarmpact.job of install "+want)
		assert.Zero(t, f.writes)
	}
}

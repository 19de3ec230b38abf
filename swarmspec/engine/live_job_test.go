package engine_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// gated is a script that ends once the test has put the file "go" on its node.
const gated = "until test -e /host/go; do sleep 0.1; done"

func (l live) touch(name string, nodes ...int) {
	l.t.Helper()
	for _, node := range nodes {
		require.NoError(l.t, os.WriteFile(filepath.Join(l.HostDir(node), name), nil, 0o600))
	}
}

func (l live) label(set contract.TargetSet) string {
	l.t.Helper()
	constraint, err := l.LabelTargets(l.t.Context(), set)
	require.NoError(l.t, err)
	return constraint
}

func TestLiveJobIsProven(t *testing.T) {
	l := openLive(t)
	// One generation twice: the second labelling has to take it off nodes 1 and 3.
	for _, run := range []struct {
		name  string
		nodes []int
	}{{"all", []int{1, 2, 3, 4}}, {"subset", []int{2, 4}}} {
		set := l.TargetSet(7, run.nodes...)
		constraint := l.label(set)
		require.Equal(t, "node.labels.swarmpact.generation==7", constraint)
		d := l.job(run.name, "echo ran >>/host/"+run.name, constraint)
		job := l.create(d)
		proof, err := l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), patiently)
		require.NoError(t, err)

		want := swarmspec.JobProof{
			ServiceID: job.ID, ServiceVersionIndex: int64(l.raw(job.ID).Version.Index), ImageReference: l.V1.Digest, Args: d.Args,
			WritableBindMounts:   []swarmspec.VolumeMount{{HostFSPath: labtest.HostPath, ContainerFSPath: "/host"}},
			PlacementConstraints: []string{constraint},
		}
		tasks := l.tasks(job.ID)
		for _, target := range set.Targets {
			task := tasks[slices.IndexFunc(tasks, func(task swarm.Task) bool { return task.NodeID == target.SwarmNodeID })]
			want.TargetNodeIDs = append(want.TargetNodeIDs, task.NodeID)
			want.Tasks = append(want.Tasks, swarmspec.TaskEvidence{TaskID: task.ID, NodeID: task.NodeID, DesiredState: "complete", State: "complete"})
		}
		assert.Equal(t, want, proof)
		for node := 1; node <= labtest.Nodes; node++ {
			trace, _ := os.ReadFile(filepath.Join(l.HostDir(node), run.name))
			assert.Equal(t, map[bool]string{true: "ran\n"}[slices.Contains(run.nodes, node)], string(trace), "node %d", node)
		}

		again, err := engineAt(t, l.Host(3), engine.Config{}).ProveJob(t.Context(), run.name, job.ProofOptions(set))
		require.NoError(t, err)
		assert.Equal(t, proof, again, "another manager, by name")
		require.NoError(t, l.Remove(t.Context(), job.ID))
		_, err = l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), patiently)
		assert.ErrorIs(t, err, engine.ErrNotFound)
	}
}

func TestLiveFailedJobEndsTheWaitAtOnce(t *testing.T) {
	l := openLive(t)
	l.touch("fail", 3)
	job := l.create(l.job("fails", "test -e /host/fail && exit 7; "+gated))
	// The other nodes never finish, so only the failure can end this wait before its time.
	_, err := l.WaitJob(t.Context(), job.ID, job.ProofOptions(l.TargetSet(1, 1, 2, 3, 4)), patiently)
	require.ErrorIs(t, err, engine.ErrFailed)
	require.NotErrorIs(t, err, engine.ErrTimeout)
	requireReason(t, err, l.NodeID(3), swarmspec.CauseUnsuccessful)
	require.ErrorContains(t, err, "non-zero exit (7)")

	// Swarm runs node 3 again when the others end. That it then succeeds changes nothing.
	require.NoError(t, os.Remove(filepath.Join(l.HostDir(3), "fail")))
	l.touch("go", 1, 2, 3, 4)
	l.awaitTasks(job.ID, 4, swarm.TaskStateComplete)
	_, err = l.ProveJob(t.Context(), job.ID, job.ProofOptions(l.TargetSet(1, 1, 2, 3, 4)))
	require.ErrorIs(t, err, engine.ErrFailed)
}

func TestLiveNoProofWithAPausedNode(t *testing.T) {
	l := openLive(t)
	l.UpdateNode(2, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityPause })
	set := l.TargetSet(1, 1, 2, 3, 4)
	job := l.create(l.job("paused", "true", l.label(set)))
	l.awaitTasks(job.ID, 3, swarm.TaskStateComplete)

	_, err := l.ProveJob(t.Context(), job.ID, job.ProofOptions(set))
	require.ErrorIs(t, err, engine.ErrPending)
	_, err = l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), engine.WaitOptions{Timeout: 2 * time.Second})
	require.ErrorIs(t, err, engine.ErrTimeout)
	requireReason(t, err, l.NodeID(2), swarmspec.CauseNoTask)
}

func TestLiveNoProofWhenANodeJoinsTheConstraintLate(t *testing.T) {
	l := openLive(t)
	set := l.TargetSet(1, 2, 3)
	job := l.create(l.job("late", gated, l.label(set)))
	l.awaitTasks(job.ID, 2, swarm.TaskStateRunning)
	l.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Labels = map[string]string{engine.DefaultGenerationLabel: "1"} })
	l.touch("go", 2, 4) // the end of one task is what makes Swarm look at the nodes again
	l.awaitTasks(job.ID, 2, swarm.TaskStateComplete)
	l.touch("go", 3)
	l.awaitTasks(job.ID, 3, swarm.TaskStateComplete)

	_, err := l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), patiently)
	require.ErrorIs(t, err, engine.ErrFailed)
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotTarget)
}

func TestLiveNoProofWhenTheServiceIsUpdated(t *testing.T) {
	l := openLive(t)
	set := l.TargetSet(1, 4)
	job := l.create(l.job("updated", "trap exit TERM; "+gated, l.label(set)))
	l.awaitTasks(job.ID, 1, swarm.TaskStateRunning)

	ended := make(chan error, 1)
	go func() {
		_, err := l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), patiently)
		ended <- err
	}()
	l.change(job.ID, func(*swarm.ServiceSpec) {}) // even this is a new run
	l.touch("go", 4)
	err := <-ended
	require.ErrorIs(t, err, engine.ErrFailed)
	requireReason(t, err, "", swarmspec.CauseVersion)
	requireReason(t, err, "", swarmspec.CauseIteration)

	second, err := l.Inspect(t.Context(), job.ID)
	require.NoError(t, err)
	proof, err := l.WaitJob(t.Context(), job.ID, second.ProofOptions(set), patiently)
	require.NoError(t, err)
	assert.EqualValues(t, 1, proof.JobIterationIndex)
}

func TestLiveWaitJobSurvivesARestartOfItsDaemon(t *testing.T) {
	l := openLive(t)
	set := l.TargetSet(1, 4)
	job := l.create(l.job("patient", gated, l.label(set)))
	l.awaitTasks(job.ID, 1, swarm.TaskStateRunning)

	var log bytes.Buffer
	ended := make(chan error, 1)
	e := engineAt(t, l.Host(2), engine.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	_, err := e.ProveJob(t.Context(), job.ID, job.ProofOptions(set))
	require.ErrorIs(t, err, engine.ErrPending)
	go func() {
		ended <- second(e.WaitJob(t.Context(), job.ID, job.ProofOptions(set), engine.WaitOptions{Timeout: 2 * time.Minute, PollInterval: 5 * time.Millisecond}))
	}()
	l.HaltNode(2)
	l.StartNode(2)
	l.touch("go", 4)
	require.NoError(t, <-ended)
	assert.Contains(t, log.String(), "still waiting")
	t.Log(`answers of "not a swarm manager":`, strings.Count(log.String(), "not a swarm manager"))
}

func TestLiveLabelTargetsTouchesNothingElse(t *testing.T) {
	l := openLive(t)
	l.UpdateNode(2, func(spec *swarm.NodeSpec) { spec.Labels = map[string]string{"zone": "a"} })
	labels := func() map[string]map[string]string {
		nodes, err := l.Client(1).NodeList(t.Context(), client.NodeListOptions{})
		require.NoError(t, err)
		found := map[string]map[string]string{}
		for _, node := range nodes.Items {
			if len(node.Spec.Labels) > 0 {
				found[node.Description.Hostname] = node.Spec.Labels
			}
		}
		return found
	}
	resealed := func(change func(*contract.TargetSet)) contract.TargetSet {
		set := l.TargetSet(3, 2, 4)
		change(&set)
		set, err := digest.SealTargetSet(set)
		require.NoError(t, err)
		return set
	}

	_, err := l.LabelTargets(t.Context(), resealed(func(set *contract.TargetSet) { set.Targets[1].SwarmNodeID = set.Targets[1].SwarmNodeID[:12] }))
	assert.ErrorIs(t, err, engine.ErrNotFound)
	_, err = l.LabelTargets(t.Context(), resealed(func(set *contract.TargetSet) {
		set.SwarmClusterID, set.Targets[0].SwarmClusterID, set.Targets[1].SwarmClusterID = "other", "other", "other"
	}))
	assert.ErrorIs(t, err, engine.ErrPrecondition)
	assert.Equal(t, map[string]map[string]string{"node2": {"zone": "a"}}, labels())

	older := l.TargetSet(3, 2, 4)
	l.label(older)
	newer := l.TargetSet(4, 2)
	l.label(newer)
	_, err = engineAt(t, l.Host(3), engine.Config{}).LabelTargets(t.Context(), older)
	assert.ErrorIs(t, err, engine.ErrPrecondition, "another program, on another manager, with a set that is still fresh")
	assert.Equal(t, map[string]map[string]string{
		"node2": {"zone": "a", "swarmpact.generation": "4", "swarmpact.generation.accepted-at": fmt.Sprint(int64(newer.AcceptedAt))},
		"node4": {"swarmpact.generation": "3", "swarmpact.generation.accepted-at": fmt.Sprint(int64(older.AcceptedAt))},
	}, labels())
}

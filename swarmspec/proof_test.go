package swarmspec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// The outcomes are held by the vectors in testdata/vectors; these tests are about reasons and the Go API.

type job struct {
	options swarmspec.JobProofOptions
	service swarmspec.Service
	tasks   []swarmspec.Task
}

// completedJob returns a captured job as if it had completed on so many nodes, in no order. As after
// decoding, no two tasks share memory.
func completedJob(tb testing.TB, nodes int) job {
	service := decoded[swarm.Service](tb, captured(tb, "job-constrained/0-done.service"))
	model := decoded[[]swarmspec.Task](tb, captured(tb, "job-constrained/0-done.tasks"))[0]
	tasks, ids := make([]swarmspec.Task, nodes), make([]string, nodes)
	random := rand.New(rand.NewPCG(1, 1))
	for i, n := range random.Perm(nodes) {
		tasks[i] = model
		tasks[i].ID, tasks[i].NodeID = fmt.Sprint("task", i), fmt.Sprintf("%013x%012d", random.Int64N(1<<52), n)
		ids[n] = tasks[i].NodeID
	}
	options := swarmspec.NewJobProofOptions(service.Spec, int64(service.Version.Index), 0, decoded[[]string](tb, encoded(tb, ids)))
	return job{options, swarmspec.ServiceFrom(service), decoded[[]swarmspec.Task](tb, encoded(tb, tasks))}
}

func (j job) prove() (swarmspec.JobProof, error) {
	return swarmspec.ProveJob(j.options, j.service, j.tasks)
}

func refusalOf(t *testing.T, err error) *swarmspec.ProofError {
	t.Helper()
	refusal, ok := errors.AsType[*swarmspec.ProofError](err)
	require.True(t, ok, "not a refusal: %v", err)
	return refusal
}

func TestEachReasonNamesItsNodeTaskAndCause(t *testing.T) {
	const service, node, task = "service", "node", "task"
	for _, c := range []struct {
		cause   swarmspec.Cause
		outcome error
		about   string
		change  func(*job, *swarmspec.Task)
	}{
		{swarmspec.CauseMode, swarmspec.ErrFailed, service, func(j *job, _ *swarmspec.Task) { j.service.Spec.Mode.GlobalJob = nil }},
		{swarmspec.CauseVersion, swarmspec.ErrFailed, service, func(j *job, _ *swarmspec.Task) { j.service.Version.Index++ }},
		{swarmspec.CauseIteration, swarmspec.ErrFailed, service, func(j *job, _ *swarmspec.Task) { j.service.JobStatus.JobIteration.Index++ }},
		{swarmspec.CauseLabel, swarmspec.ErrFailed, service, func(j *job, _ *swarmspec.Task) { j.service.Spec.Labels["authority"] = "hunter2" }},
		{swarmspec.CauseImage, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.ContainerSpec.Image = "" }},
		{swarmspec.CauseArgs, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.ContainerSpec.Args[0] = "hunter2" }},
		{swarmspec.CauseCommand, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.ContainerSpec.Command = []string{"hunter2"} }},
		{swarmspec.CauseMounts, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.ContainerSpec.Mounts = nil }},
		{swarmspec.CauseConstraints, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.Placement = nil }},
		{swarmspec.CauseRestartPolicy, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Spec.RestartPolicy = nil }},
		{swarmspec.CauseNotTarget, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.NodeID = "stranger" }},
		{swarmspec.CauseRepeated, swarmspec.ErrFailed, task, func(j *job, t *swarmspec.Task) { t.NodeID = j.tasks[0].NodeID }},
		{swarmspec.CauseUnsuccessful, swarmspec.ErrFailed, task, func(_ *job, t *swarmspec.Task) { t.Status.ContainerStatus.ExitCode = -1 }},
		{swarmspec.CauseNoTask, swarmspec.ErrPending, node, func(j *job, _ *swarmspec.Task) { j.tasks = j.tasks[:2] }},
		{swarmspec.CauseUnfinished, swarmspec.ErrPending, task, func(_ *job, t *swarmspec.Task) { t.Status.State = swarm.TaskStateRunning }},
		{swarmspec.CauseNotStopped, swarmspec.ErrPending, task, func(j *job, t *swarmspec.Task) {
			j.tasks = append(slices.Clone(j.tasks), swarmspec.Task{ID: t.ID, NodeID: t.NodeID, ServiceID: t.ServiceID})
		}},
		{swarmspec.CauseEvicted, swarmspec.ErrPending, task, func(j *job, t *swarmspec.Task) {
			status := swarmspec.TaskStatus{State: swarm.TaskStateRejected, ContainerStatus: &swarmspec.ContainerStatus{PID: 109}}
			j.tasks = append(slices.Clone(j.tasks), swarmspec.Task{ID: t.ID, NodeID: t.NodeID, ServiceID: t.ServiceID, Status: status})
		}},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			j := completedJob(t, 3)
			last := &j.tasks[2]
			c.change(&j, last)
			proof, err := j.prove()
			assert.Zero(t, proof)
			require.ErrorIs(t, err, c.outcome)
			reasons := refusalOf(t, err).Reasons
			require.Len(t, reasons, 1)
			want := swarmspec.Reason{Cause: c.cause, Message: reasons[0].Message}
			if c.about != service {
				want.NodeID = last.NodeID
			}
			if c.about == task {
				want.TaskID = last.ID
			}
			assert.Equal(t, want, reasons[0])
			assert.ErrorContains(t, err, want.NodeID)
			assert.ErrorContains(t, err, want.TaskID)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestRefusalKeepsEveryReasonAndPrintsTwenty(t *testing.T) {
	j := completedJob(t, 25)
	for i := range j.tasks {
		j.tasks[i].Status.State = swarm.TaskStateRunning
	}
	_, err := j.prove()
	refusal := refusalOf(t, err)
	assert.Len(t, refusal.Strings(), 25)
	assert.True(t, slices.IsSorted(refusal.Strings()))
	assert.Equal(t, 20, strings.Count(err.Error(), "is still running"))
	assert.ErrorContains(t, err, "and 5 more")
}

func TestProofDependsOnNoOrderAndChangesNoInput(t *testing.T) {
	j := completedJob(t, 50)
	want, err := j.prove()
	require.NoError(t, err)
	assert.True(t, slices.IsSorted(want.TargetNodeIDs))
	assert.Equal(t, completedJob(t, 50), j)

	slices.Reverse(j.tasks)
	slices.Reverse(j.options.ExpectedTargetNodeIDs)
	got, err := j.prove()
	require.NoError(t, err)
	clear(j.options.ExpectedArgs)
	clear(j.options.ExpectedWritableBindMounts)
	clear(j.options.ExpectedPlacementConstraints)
	assert.Equal(t, want, got)
	assert.Equal(t, want, decoded[swarmspec.JobProof](t, encoded(t, got)))
}

func TestInvalidOptionsAreNoVerdict(t *testing.T) {
	j := completedJob(t, 1)
	parsed, err := swarmspec.ParseJobProofOptions(encoded(t, j.options))
	require.NoError(t, err)
	assert.Equal(t, j.options, parsed)

	j.options = swarmspec.JobProofOptions{ExpectedJobIterationIndex: -1, ExpectedTargetNodeIDs: []string{"a", "", "a"}}
	_, err = j.prove()
	want := []string{
		"range $.expectedJobIterationIndex", "format $.expectedImageReference", "range $.expectedArgs",
		"format $.expectedTargetNodeIds[1]", "consistency $.expectedTargetNodeIds[2]",
	}
	assert.ElementsMatch(t, want, problemsOf(t, err))
	assert.NotErrorIs(t, err, swarmspec.ErrFailed)
	_, err = swarmspec.ParseJobProofOptions(encoded(t, j.options))
	assert.ElementsMatch(t, want, problemsOf(t, err))
}

func TestCheckStoppedSaysWhetherWaitingHelps(t *testing.T) {
	check := func(name string) *swarmspec.ProofError {
		return refusalOf(t, swarmspec.CheckStopped(
			decoded[swarmspec.Service](t, captured(t, name+".service")), decoded[[]swarmspec.Task](t, captured(t, name+".tasks"))))
	}
	assert.ErrorIs(t, check("scaled-to-zero-node-down/4-node-removed"), swarmspec.ErrPending)
	assert.ErrorContains(t, check("scaled-to-zero-node-down/4-node-removed"), "is still orphaned")
	assert.ErrorIs(t, check("evicted/running"), swarmspec.ErrPending)
	assert.Equal(t, swarmspec.CauseEvicted, check("evicted/running").Reasons[0].Cause)
	assert.ErrorIs(t, check("replicated-running/0-running"), swarmspec.ErrFailed)
	assert.Equal(t, swarmspec.CauseReplicas, check("replicated-running/0-running").Reasons[0].Cause)
	assert.ErrorIs(t, swarmspec.CheckStopped(swarmspec.Service{}, nil), swarmspec.ErrFailed)
}

func TestConversionsAgreeWithDecodingOnEveryCapture(t *testing.T) {
	for _, name := range captures(t, "service") {
		data := captured(t, name)
		assert.Equal(t, decoded[swarmspec.Service](t, data), swarmspec.ServiceFrom(decoded[swarm.Service](t, data)), name)
	}
	for _, name := range captures(t, "tasks") {
		data := captured(t, name)
		tasks := decoded[[]swarmspec.Task](t, data)
		assert.Equal(t, tasks, swarmspec.TasksFrom(decoded[[]swarm.Task](t, data)), name)
		assert.Equal(t, tasks, decoded[[]swarmspec.Task](t, encoded(t, tasks)), name)
	}
	synthetic := []byte(`[{"Spec":{"ContainerSpec":{"Command":["a"],"Mounts":[{"Consistency":"cached","BindOptions":{"Propagation":"shared"}}]}}},{}]`)
	assert.Equal(t, decoded[[]swarmspec.Task](t, synthetic), swarmspec.TasksFrom(decoded[[]swarm.Task](t, synthetic)))
}

func TestStopAndPinOptionsHaveTheirJSONForm(t *testing.T) {
	const stop = `{"timeoutMs":30000,"pollIntervalMs":0.5,"expectedVersionIndex":0,"requiredLabels":{"a":"b"}}`
	options := swarmspec.StopOptions{
		Timeout: 30 * time.Second, PollInterval: 500 * time.Microsecond, ExpectedVersionIndex: new(int64(0)), RequiredLabels: map[string]string{"a": "b"},
	}
	assert.JSONEq(t, stop, string(encoded(t, options)))
	assert.Equal(t, options, decoded[swarmspec.StopOptions](t, []byte(stop)))
	assert.JSONEq(t, `{}`, string(encoded(t, swarmspec.StopOptions{})))
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"requiredLabel":{"a":"b"}}`), &options), "requiredLabel")
	for _, bad := range []string{`{"timeoutMs":-1}`, `{"pollIntervalMs":1e13}`, `{"timeoutMs":"1"}`} {
		assert.Error(t, json.Unmarshal([]byte(bad), &options), bad)
	}
	assert.JSONEq(t, `{"expectedImageReference":"a","imageReference":"b"}`, string(encoded(t, swarmspec.PinOptions{ExpectedImageReference: "a", ImageReference: "b"})))
}

// BenchmarkProveJob reports what 10,000 tasks cost in multiples of 1,000, which should be at most 15. The
// tasks are in no order; the targets are sorted, as in a target set, or shuffled.
func BenchmarkProveJob(b *testing.B) {
	jobs := [2]job{completedJob(b, 1000), completedJob(b, 10000)}
	b.Run("targets=shuffled", func(b *testing.B) { benchmarkRatio(b, jobs) })
	for _, j := range jobs {
		slices.Sort(j.options.ExpectedTargetNodeIDs)
	}
	b.Run("targets=sorted", func(b *testing.B) { benchmarkRatio(b, jobs) })
}

// benchmarkRatio lets the two sizes take turns, so that the machine's load falls on both.
func benchmarkRatio(b *testing.B, jobs [2]job) {
	runs := [2]int{10, 1}
	var spent [2]time.Duration
	for b.Loop() {
		for i, j := range jobs {
			began := time.Now()
			for range runs[i] {
				if _, err := j.prove(); err != nil {
					b.Fatal(err)
				}
			}
			spent[i] += time.Since(began) / time.Duration(runs[i])
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(spent[0].Seconds()*1e3/float64(b.N), "ms/1000-tasks")
	b.ReportMetric(spent[1].Seconds()*1e3/float64(b.N), "ms/10000-tasks")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
}

package engine_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestLiveStopWaitsForAContainerThatIgnoresSIGTERM(t *testing.T) {
	l := openLive(t)
	service := l.createWith(l.replicas("stubborn", 2, "trap 'touch /host/asked' TERM; while :; do sleep 0.2; done", "node.id=="+l.NodeID(4)), withGrace(3*time.Second))
	l.awaitTasks(service.ID, 2, swarm.TaskStateRunning)

	began := time.Now()
	stopped, err := l.Stop(t.Context(), "stubborn", swarmspec.StopOptions{
		ExpectedVersionIndex: &service.VersionIndex, RequiredLabels: map[string]string{"owner": "test"},
	})
	require.NoError(t, err)
	assert.Zero(t, l.containers(4))
	assert.EqualValues(t, 2, stopped.PreviousReplicas)
	assert.FileExists(t, filepath.Join(l.HostDir(4), "asked"))
	assert.GreaterOrEqual(t, time.Since(began), 3*time.Second, "the grace period")

	again, err := l.Stop(t.Context(), "stubborn", swarmspec.StopOptions{ExpectedVersionIndex: &stopped.VersionIndex})
	require.NoError(t, err)
	assert.Equal(t, stopped, again, "a service at 0 is not updated")
}

func TestLiveStopTimesOutOnACutOffNode(t *testing.T) {
	l := openLive(t)
	service := l.create(l.replicas("cut-off", 1, serve, "node.id=="+l.NodeID(4)))
	task := l.awaitTasks(service.ID, 1, swarm.TaskStateRunning)[0]
	l.Link(4, false)

	_, err := l.Stop(t.Context(), service.ID, swarmspec.StopOptions{Timeout: 3 * time.Second})
	require.ErrorIs(t, err, engine.ErrTimeout)
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotStopped)
	require.ErrorContains(t, err, task.ID)
	require.Equal(t, 1, l.containers(4), "the refusal was right")
	_, err = l.Pin(t.Context(), service.ID, swarmspec.PinOptions{ExpectedImageReference: l.V1.Digest, ImageReference: l.V2.Digest})
	require.ErrorIs(t, err, engine.ErrPrecondition)

	l.Link(4, true)
	_, err = l.Stop(t.Context(), service.ID, swarmspec.StopOptions{Timeout: 2 * time.Minute})
	require.NoError(t, err)
	require.Zero(t, l.containers(4))
}

func TestLiveWrongPreconditionsChangeNothing(t *testing.T) {
	l := openLive(t)
	service := l.create(l.replicas("guarded", 1, serve))
	l.awaitTasks(service.ID, 1, swarm.TaskStateRunning)
	before := l.raw(service.ID)

	for name, options := range map[string]swarmspec.StopOptions{
		"older version": {ExpectedVersionIndex: new(service.VersionIndex - 1)},
		"version 0":     {ExpectedVersionIndex: new(int64(0))},
		"other value":   {RequiredLabels: map[string]string{"owner": "Test"}},
		"missing label": {RequiredLabels: map[string]string{"owner": "test", "empty": ""}},
	} {
		_, err := l.Stop(t.Context(), service.ID, options)
		assert.ErrorIs(t, err, engine.ErrPrecondition, name)
		_, err = l.Scale(t.Context(), service.ID, 2, engine.ScaleOptions{ExpectedVersionIndex: options.ExpectedVersionIndex, RequiredLabels: options.RequiredLabels})
		assert.ErrorIs(t, err, engine.ErrPrecondition, name)
	}
	_, err := l.Pin(t.Context(), service.ID, swarmspec.PinOptions{ExpectedImageReference: l.V1.Digest, ImageReference: l.V2.Digest})
	assert.ErrorIs(t, err, engine.ErrPrecondition, "a running service")
	assert.Equal(t, before, l.raw(service.ID))

	job := l.create(l.job("job", "true", "node.id==none"))
	_, err = l.Stop(t.Context(), job.ID, swarmspec.StopOptions{})
	assert.ErrorIs(t, err, engine.ErrPrecondition, "a job")
}

func TestLivePinChangesOnlyTheImage(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, []string{"key"}, nil)
	d := l.replicas("pinned", 0, "cp /version /host/version; "+serve, "node.id=="+l.NodeID(2))
	d.ImmutableImageReference = ""
	d.Networks, d.NetworkAlias, d.Ports, d.Secrets = []string{"net"}, "app", []string{"8080:80"}, []swarmspec.SecretReference{{Secret: "key"}}
	service := l.create(d)
	l.change(service.ID, func(spec *swarm.ServiceSpec) { // members that no descriptor has
		spec.TaskTemplate.ContainerSpec.Env = []string{"A={{.Node.ID}}"}
		spec.UpdateConfig = &swarm.UpdateConfig{Parallelism: 2, Order: swarm.UpdateOrderStartFirst}
	})
	before := l.raw(service.ID)

	_, err := l.Pin(t.Context(), "pinned", swarmspec.PinOptions{ExpectedImageReference: l.V1.Digest, ImageReference: l.V2.Digest})
	require.ErrorIs(t, err, engine.ErrPrecondition)
	require.Equal(t, before, l.raw(service.ID))

	pinned, err := l.Pin(t.Context(), "pinned", swarmspec.PinOptions{ExpectedImageReference: l.V1.Tag, ImageReference: l.V2.Digest})
	require.NoError(t, err)
	want := before.Spec
	want.TaskTemplate.ContainerSpec.Image = l.V2.Digest
	assert.Equal(t, want, l.raw(service.ID).Spec)
	assert.Equal(t, want, pinned.Spec)
	assert.Empty(t, l.tasks(service.ID))

	_, err = l.Scale(t.Context(), service.ID, 1, engine.ScaleOptions{ExpectedVersionIndex: &pinned.VersionIndex})
	require.NoError(t, err)
	_, err = l.WaitRunning(t.Context(), service.ID, patiently)
	require.NoError(t, err)
	l.Await("the new image to run", func(context.Context) error {
		version, err := os.ReadFile(filepath.Join(l.HostDir(2), "version"))
		if err == nil && string(version) != "v2\n" {
			return os.ErrInvalid
		}
		return err
	})
}

// interrupted returns an engine on node 1 that lets another writer in once, just before the first request
// whose path ends with the suffix.
func (l live) interrupted(suffix string, writer func()) *engine.Engine {
	return newEngine(l.t, []client.Opt{client.WithHost(l.Host(1)), client.WithHTTPRequestHook(func(request *http.Request) error {
		if once := writer; once != nil && strings.HasSuffix(request.URL.Path, suffix) {
			writer = nil
			once()
		}
		return nil
	})}, engine.Config{})
}

// interruptedAfter is interrupted, with the writer just after that request.
func (l live) interruptedAfter(suffix string, writer func()) *engine.Engine {
	return newEngine(l.t, []client.Opt{client.WithHost(l.Host(1)), client.WithHTTPResponseHook(func(response *http.Response) {
		if strings.HasSuffix(response.Request.URL.Path, suffix) {
			writer()
		}
	})}, engine.Config{})
}

func TestLiveRacesAreConflicts(t *testing.T) {
	l := openLive(t)
	service := l.create(l.replicas("raced", 1, serve, "node.id==none"))
	l.awaitTasks(service.ID, 1, swarm.TaskStatePending)
	scale := func(replicas uint64) func() {
		return func() {
			l.change(service.ID, func(spec *swarm.ServiceSpec) { spec.Mode.Replicated.Replicas = &replicas })
			time.Sleep(500 * time.Millisecond) // Docker can lose a stop that comes while it allocates new tasks
		}
	}
	replicas := func() uint64 { return *l.raw(service.ID).Spec.Mode.Replicated.Replicas }

	_, err := l.interrupted("/update", scale(2)).Stop(t.Context(), service.ID, swarmspec.StopOptions{})
	assert.ErrorIs(t, err, engine.ErrConflict, "a writer before the stop")
	assert.EqualValues(t, 2, replicas())
	_, err = l.interruptedAfter("/update", scale(3)).Stop(t.Context(), service.ID, swarmspec.StopOptions{})
	assert.ErrorIs(t, err, engine.ErrConflict, "a writer after it")
	assert.EqualValues(t, 3, replicas())

	for _, suffix := range []string{"/tasks", "/update"} {
		_, err = l.Stop(t.Context(), service.ID, swarmspec.StopOptions{})
		require.NoError(t, err)
		_, err = l.interrupted(suffix, scale(1)).Pin(t.Context(), service.ID, swarmspec.PinOptions{ExpectedImageReference: l.V1.Digest, ImageReference: l.V2.Digest})
		assert.ErrorIs(t, err, engine.ErrConflict, suffix)
		assert.Equal(t, l.V1.Digest, l.raw(service.ID).Spec.TaskTemplate.ContainerSpec.Image)
	}

	set := l.TargetSet(1, labtest.Nodes)
	constraint, err := l.interrupted("/update", func() {
		l.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Labels = map[string]string{"zone": "b"} })
	}).LabelTargets(t.Context(), set)
	require.NoError(t, err)
	job := l.create(l.job("both-labels", "true", constraint, "node.labels.zone==b"))
	_, err = l.WaitJob(t.Context(), job.ID, job.ProofOptions(set), patiently)
	require.NoError(t, err, "labelling keeps the other writer's label")

	_, err = l.interrupted("/tasks", func() { l.change(job.ID, func(*swarm.ServiceSpec) {}) }).ProveJob(t.Context(), job.ID, job.ProofOptions(set))
	requireReason(t, err, "", swarmspec.CauseVersion)
}

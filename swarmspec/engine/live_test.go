package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// live is the lab, with an engine on node 1.
type live struct {
	*labtest.Lab
	*engine.Engine
	t *testing.T
}

func openLive(t *testing.T) live {
	t.Helper()
	lab := labtest.Open(t)
	return live{lab, engineAt(t, lab.Host(1), engine.Config{}), t}
}

func newEngine(t *testing.T, options []client.Opt, cfg engine.Config) *engine.Engine {
	t.Helper()
	e, err := engine.New(cfg, options...)
	require.NoError(t, err)
	t.Cleanup(func() { e.Close() })
	return e
}

// replicas describes a service that runs a shell script, with the node's folder at /host.
func (l live) replicas(name string, replicas int64, script string, constraints ...string) swarmspec.Descriptor {
	return swarmspec.Descriptor{
		Name:                    name,
		Image:                   l.V1.Tag,
		ImmutableImageReference: l.V1.Digest,
		Labels:                  map[string]string{"owner": "test"},
		Args:                    []string{"sh", "-c", script},
		Mode:                    swarmspec.NewReplicatedMode(replicas),
		Placement:               &swarmspec.Placement{Constraints: constraints},
		Resources:               &swarmspec.Resources{VolumeMounts: []swarmspec.BindMount{{HostFSPath: labtest.HostPath, ContainerFSPath: "/host"}}},
	}
}

func (l live) job(name, script string, constraints ...string) swarmspec.Descriptor {
	d := l.replicas(name, 0, script, constraints...)
	d.Mode, d.RestartPolicy = swarmspec.NewGlobalJobMode(), &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone}
	return d
}

// serve is a script that runs until it is asked to stop.
const serve = "trap exit TERM; sleep 600 & wait"

func (l live) create(d swarmspec.Descriptor) engine.Service {
	l.t.Helper()
	return l.createWith(d, nil)
}

func (l live) createWith(d swarmspec.Descriptor, adjust func(*swarm.ServiceSpec)) engine.Service {
	l.t.Helper()
	service, err := l.CreateWith(l.t.Context(), d, engine.CreateOptions{}, adjust)
	require.NoError(l.t, err)
	return service
}

func withGrace(period time.Duration) func(*swarm.ServiceSpec) {
	return func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ContainerSpec.StopGracePeriod = &period }
}

func (l live) raw(service string) swarm.Service {
	l.t.Helper()
	found, err := l.Client(1).ServiceInspect(l.t.Context(), service, client.ServiceInspectOptions{})
	require.NoError(l.t, err)
	return found.Service
}

// change updates a service as another writer would.
func (l live) change(service string, change func(*swarm.ServiceSpec)) {
	l.t.Helper()
	found := l.raw(service)
	change(&found.Spec)
	_, err := l.Client(1).ServiceUpdate(l.t.Context(), found.ID, client.ServiceUpdateOptions{Version: found.Version, Spec: found.Spec})
	require.NoError(l.t, err)
}

func (l live) tasks(service string) []swarm.Task {
	l.t.Helper()
	tasks, err := l.Client(1).TaskList(l.t.Context(), client.TaskListOptions{Filters: client.Filters{}.Add("service", service)})
	require.NoError(l.t, err)
	return tasks.Items
}

// awaitTasks returns the service's tasks in the given state, once there are so many.
func (l live) awaitTasks(service string, count int, state swarm.TaskState) (found []swarm.Task) {
	l.t.Helper()
	l.Await(fmt.Sprintf("%d %s tasks", count, state), func(context.Context) error {
		found = nil
		var others []string
		for _, task := range l.tasks(service) {
			if task.Status.State == state {
				found = append(found, task)
			} else {
				others = append(others, string(task.Status.State)+" "+task.Status.Err)
			}
		}
		if len(found) != count {
			return fmt.Errorf("%d are, and the others are %q", len(found), others)
		}
		return nil
	})
	return found
}

// containers counts the running containers on a node, by asking that node.
func (l live) containers(node int) int {
	l.t.Helper()
	running, err := l.Client(node).ContainerList(l.t.Context(), client.ContainerListOptions{})
	require.NoError(l.t, err)
	return len(running.Items)
}

// resources creates overlay networks, secrets and configs. Each file holds its own name.
func (l live) resources(networks, secrets, configs []string) {
	l.t.Helper()
	docker, ctx := l.Client(1), l.t.Context()
	for _, name := range networks {
		_, err := docker.NetworkCreate(ctx, name, client.NetworkCreateOptions{Driver: "overlay"})
		require.NoError(l.t, err)
	}
	for _, name := range secrets {
		_, err := docker.SecretCreate(ctx, client.SecretCreateOptions{Spec: swarm.SecretSpec{Annotations: swarm.Annotations{Name: name}, Data: []byte(name)}})
		require.NoError(l.t, err)
	}
	for _, name := range configs {
		_, err := docker.ConfigCreate(ctx, client.ConfigCreateOptions{Spec: swarm.ConfigSpec{Annotations: swarm.Annotations{Name: name}, Data: []byte(name)}})
		require.NoError(l.t, err)
	}
}

var patiently = engine.WaitOptions{Timeout: 2 * time.Minute, PollInterval: 100 * time.Millisecond}

// requireReason fails unless err is a refusal with that cause for that node, or with "" for the service.
func requireReason(t *testing.T, err error, nodeID string, cause swarmspec.Cause) {
	t.Helper()
	refusal, ok := errors.AsType[*swarmspec.ProofError](err)
	require.True(t, ok, "not a refusal: %v", err)
	require.ErrorContains(t, err, nodeID)
	for _, reason := range refusal.Reasons {
		if reason.NodeID == nodeID && reason.Cause == cause {
			return
		}
	}
	t.Fatalf("no reason %q for node %q in: %v", cause, nodeID, err)
}

func (l live) awaitContainers(node, count int) {
	l.t.Helper()
	l.Await(fmt.Sprintf("%d containers on node %d", count, node), func(context.Context) error {
		if running := l.containers(node); running != count {
			return fmt.Errorf("%d run", running)
		}
		return nil
	})
}

package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/swarmspec/internal/sample"
	"github.com/swarmpact/swarmpact/validate"
)

func TestLiveEveryMemberTakesEffect(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"back"}, []string{"token", "key"}, []string{"settings", "motd"})
	const script = `exec >/host/$(hostname).tmp 2>&1
		echo "$0"; cat /version
		for f in /run/secrets/token /etc/key /settings /etc/motd; do echo "$(stat -c '%u %g %a' $f) $(cat $f)"; done
		touch /ro/x 2>/dev/null || echo read-only
		test -S /var/run/docker.sock && echo socket
		dns=127.0.0.11:$((0x$(grep -m1 -o '0B00007F:....' /proc/net/udp | cut -d: -f2))) # the lab cannot redirect port 53
		touch /tmp/healthy; until nslookup -type=a app $dns | grep -q '^Name:.*app'; do sleep 0.2; done; echo alias
		mv /host/$(hostname).tmp /host/$(hostname); ` + serve
	service := l.create(swarmspec.Descriptor{
		Name:                    "full",
		Image:                   l.V2.Tag,
		ImmutableImageReference: l.V2.Digest,
		Labels:                  map[string]string{"owner": "test"},
		Networks:                []string{"back"},
		NetworkAlias:            "app",
		Secrets: []swarmspec.SecretReference{
			{Secret: "token"},
			{Secret: "key", File: &swarmspec.FileTarget{Name: "/etc/key", UID: "33", GID: "34", Mode: new(0o400)}},
		},
		Configs: []swarmspec.ConfigReference{
			{Config: "settings"},
			{Config: "motd", File: &swarmspec.FileTarget{Name: "etc/motd", GID: "5", Mode: new(0o640)}},
		},
		Ports:                []string{"8080:80", "5353:53/udp"},
		Args:                 []string{"sh", "-c", script, "{{.Node.ID}} $HOME"},
		Mode:                 swarmspec.NewReplicatedMode(2),
		Placement:            &swarmspec.Placement{Constraints: []string{"node.role==worker"}},
		RestartPolicy:        &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
		AccessHostDockerSock: new(true),
		Resources: &swarmspec.Resources{MemorySizeMB: new(int64(64)), VolumeMounts: []swarmspec.BindMount{
			{HostFSPath: labtest.HostPath, ContainerFSPath: "/host"},
			{HostFSPath: labtest.HostPath, ContainerFSPath: "/ro", ReadOnly: new(true)},
		}},
		Healthcheck: &swarmspec.Healthcheck{
			Test:       []string{"CMD-SHELL", "test -e /tmp/healthy"},
			IntervalMS: new(int64(500)), TimeoutMS: new(int64(9000)), StartPeriodMS: new(int64(30000)), Retries: new(4),
		},
	})

	tasks := l.awaitTasks(service.ID, 2, swarm.TaskStateRunning)
	for _, task := range tasks {
		require.Equal(t, l.NodeID(4), task.NodeID)
		found, err := l.Client(4).ContainerInspect(t.Context(), task.Status.ContainerStatus.ContainerID, client.ContainerInspectOptions{})
		require.NoError(t, err)
		c := found.Container
		var seen []byte
		l.Await("the container's report", func(context.Context) error {
			seen, err = os.ReadFile(filepath.Join(l.HostDir(4), c.Config.Hostname))
			return err
		})
		assert.Equal(t, "{{.Node.ID}} $HOME\nv2\n0 0 444 token\n33 34 400 key\n0 0 444 settings\n0 5 640 motd\nread-only\nsocket\nalias\n", string(seen))

		assert.Equal(t, l.V2.Digest, c.Config.Image)
		assert.Empty(t, c.Config.Entrypoint)
		assert.Equal(t, "full", c.Config.Labels["com.docker.swarm.service.name"])
		assert.Equal(t, "test", c.Config.Labels["owner"])
		assert.EqualValues(t, 64_000_000, c.HostConfig.Memory)
		assert.Equal(t, container.Healthy, c.State.Health.Status)
		assert.Equal(t, &container.HealthConfig{
			Test:     []string{"CMD-SHELL", "test -e /tmp/healthy"},
			Interval: 500 * time.Millisecond, Timeout: 9 * time.Second, StartPeriod: 30 * time.Second, Retries: 4,
		}, c.Config.Healthcheck)

		assert.Contains(t, c.NetworkSettings.Networks, "back")
		assert.Contains(t, c.NetworkSettings.Networks, "ingress")
	}
	stored := l.raw(service.ID)
	assert.Equal(t, map[string]string{"owner": "test"}, stored.Spec.Labels)
	// The lab has no routing mesh, so the ports are followed as far as their allocation.
	assert.Equal(t, []swarm.PortConfig{
		{Protocol: "tcp", TargetPort: 80, PublishedPort: 8080, PublishMode: "ingress"},
		{Protocol: "udp", TargetPort: 53, PublishedPort: 5353, PublishMode: "ingress"},
	}, stored.Endpoint.Ports)

	// Without the restart policy, a replacement is listed as soon as the failure is.
	_, err := l.Client(4).ContainerKill(t.Context(), tasks[0].Status.ContainerStatus.ContainerID, client.ContainerKillOptions{})
	require.NoError(t, err)
	l.awaitTasks(service.ID, 1, swarm.TaskStateFailed)
	time.Sleep(time.Second)
	assert.Len(t, l.tasks(service.ID), 2)
}

func TestLiveImageMembersChooseTheImage(t *testing.T) {
	l := openLive(t)
	pulled, err := l.Pull(t.Context(), l.V2.Tag)
	require.NoError(t, err)
	require.Equal(t, l.V2.Digest, pulled.DigestReference)
	byID, err := l.Client(1).ImageInspect(t.Context(), l.V2.Tag)
	require.NoError(t, err)

	for name, c := range map[string]struct {
		image, mutable string
		pulled         *engine.Image
		want           string
	}{
		"tag":     {image: l.V1.Tag, want: "v1\n"},
		"id":      {image: byID.ID, want: "v2\n"},
		"mutable": {image: l.V1.Tag, mutable: l.V2.Tag, pulled: &pulled, want: "v2\n"},
	} {
		d := l.job(name, "cp /version /host/"+name, "node.id=="+l.NodeID(1))
		d.Image, d.ImmutableImageReference, d.MutableImageReference = c.image, "", c.mutable
		service, err := l.Create(t.Context(), d, engine.CreateOptions{Image: c.pulled})
		require.NoError(t, err)
		l.awaitTasks(service.ID, 1, swarm.TaskStateComplete)
		version, err := os.ReadFile(filepath.Join(l.HostDir(1), name))
		require.NoError(t, err)
		assert.Equal(t, c.want, string(version), name)
	}
}

func TestLiveZeroReplicasRunNothing(t *testing.T) {
	l := openLive(t)
	none := l.create(l.replicas("none", 0, serve))
	unsaid := l.replicas("unsaid", 0, serve)
	unsaid.Mode = nil
	l.awaitTasks(l.create(unsaid).ID, 1, swarm.TaskStateRunning) // so the orchestrator has been past the first
	assert.Empty(t, l.tasks(none.ID))
}

func TestLiveGeneratedDescriptors(t *testing.T) {
	l := openLive(t)
	world := sample.World{
		ImageTag: l.V1.Tag, ImageDigest: l.V1.Digest, HostPath: labtest.HostPath,
		Networks: []string{"net", "net-2"}, Secrets: []string{"key", "key.2"}, Configs: []string{"conf", "conf_2"},
	}
	l.resources(world.Networks, world.Secrets, world.Configs)
	image, err := l.Pull(t.Context(), l.V1.Tag)
	require.NoError(t, err)

	values := map[string]map[string]bool{}
	create := func(seed uint64, runnable bool) engine.Service {
		d := world.Descriptor(seed, runnable)
		if seed%2 == 0 {
			d.Image = l.V1.Digest
		}
		for field, value := range reflect.ValueOf(d).Fields() {
			if field.Tag.Get("json") == "-" {
				continue
			}
			text, err := json.Marshal(value.Interface())
			require.NoError(t, err)
			if values[field.Name] == nil {
				values[field.Name] = map[string]bool{}
			}
			values[field.Name][string(text)] = true
		}
		service, err := l.Create(t.Context(), d, engine.CreateOptions{Image: &image})
		require.NoError(t, err, "seed %d", seed)

		stored := l.raw(service.ID).Spec
		if d.Mode == nil {
			stored.Mode = swarm.ServiceMode{}
		}
		reply, err := json.Marshal(map[string]any{"spec": stored})
		require.NoError(t, err)
		want, err := json.Marshal(map[string]any{"spec": service.Spec})
		require.NoError(t, err)
		require.Empty(t, conformance.Vector{Expect: want}.Judge(reply), "the engine stored another spec for seed %d", seed)
		return service
	}

	for seed := range uint64(20) {
		service := create(seed, true)
		l.Await(fmt.Sprint("a task of seed ", seed), func(context.Context) error {
			for _, task := range l.tasks(service.ID) {
				switch task.Status.State {
				case swarm.TaskStateRunning, swarm.TaskStateComplete:
					return nil
				case swarm.TaskStateFailed, swarm.TaskStateRejected:
					t.Fatalf("seed %d: the task is %s: %s", seed, task.Status.State, task.Status.Err)
				}
			}
			return errors.New("none has started")
		})
		assert.EqualValues(t, service.VersionIndex, l.raw(service.ID).Version.Index, "the version of seed %d had not settled", seed)
		require.NoError(t, l.Remove(t.Context(), service.ID))
	}
	// The rest only has to be accepted, and paused nodes spare the machine hundreds of containers.
	for node := 1; node <= labtest.Nodes; node++ {
		l.UpdateNode(node, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityPause })
	}
	for seed := uint64(20); seed < 220; seed++ {
		require.NoError(t, l.Remove(t.Context(), create(seed, false).ID))
	}
	for name, seen := range values {
		assert.Greater(t, len(seen), 1, "%s never varied", name)
	}
}

func TestLiveVersionHasSettled(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	var services []engine.Service
	for i := range 30 {
		d := l.job(fmt.Sprint("settled", i), "true", "node.id==none")
		if d.Networks = []string{"net"}; i%3 == 0 {
			d.Mode, d.Networks, d.Ports = swarmspec.NewReplicatedMode(0), nil, []string{fmt.Sprint(9000+i, ":80")}
		}
		services = append(services, l.create(d))
	}
	time.Sleep(time.Second)
	for _, service := range services {
		assert.EqualValues(t, l.raw(service.ID).Version.Index, service.VersionIndex)
	}
}

func TestLiveNamesMatchExactly(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"backend"}, []string{"token-2"}, []string{"Settings"})
	image, err := l.Client(1).ImageInspect(t.Context(), l.V1.Tag)
	require.NoError(t, err)

	d := l.replicas("wrong.name", 0, serve)
	d.Image, d.ImmutableImageReference = strings.TrimPrefix(image.ID, "sha256:")[:12], ""
	d.Networks, d.Ports = []string{"back", "ingress", "bridge", "backend"}, []string{"70000:80"}
	d.Secrets, d.Configs = []swarmspec.SecretReference{{Secret: "token"}}, []swarmspec.ConfigReference{{Config: "settings"}}
	_, err = l.Create(t.Context(), d, engine.CreateOptions{})
	problems, ok := errors.AsType[validate.Problems](err)
	require.True(t, ok, "%v", err)
	var paths []string
	for _, problem := range problems {
		paths = append(paths, problem.Path)
	}
	assert.ElementsMatch(t, []string{"$.name", "$.ports[0]", "$.image", "$.networks[0]", "$.networks[1]", "$.networks[2]", "$.secrets[0]", "$.configs[0]"}, paths)
	services, err := l.Client(1).ServiceList(t.Context(), client.ServiceListOptions{})
	require.NoError(t, err)
	assert.Empty(t, services.Items)

	web := l.replicas("web-1", 0, serve)
	web.Ports = []string{"8080:80"}
	created := l.create(web)
	for _, name := range []string{created.ID, "web-1"} {
		found, err := l.Inspect(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, created.ID, found.ID)
	}
	for _, name := range []string{created.ID[:12], "web", "WEB-1", " web-1", "x/../web-1", ""} {
		assert.ErrorIs(t, l.Remove(t.Context(), name), engine.ErrNotFound, name)
	}
	for _, name := range []string{"WEB-1", "same-port"} {
		d := l.replicas(name, 0, serve)
		if name == "same-port" {
			d.Ports = web.Ports
		}
		_, err = l.Create(t.Context(), d, engine.CreateOptions{})
		assert.ErrorIs(t, err, engine.ErrConflict, name)
	}

	_, err = engineAt(t, l.Host(4), engine.Config{}).Inspect(t.Context(), "web-1")
	assert.ErrorIs(t, err, engine.ErrPrecondition, "a worker")
}

func TestLivePullWithCredentials(t *testing.T) {
	l := openLive(t)
	private := l.Private(l.NewImage())
	withPassword := func(password string) *engine.Engine {
		return engineAt(t, l.Host(2), engine.Config{Credentials: func(_ context.Context, registry string) (engine.Credentials, error) {
			assert.Equal(t, l.PrivateRegistry, registry)
			return engine.Credentials{Username: l.Username, Password: contract.NewSecret(password)}, nil
		}})
	}
	_, err := l.Pull(t.Context(), private.Tag)
	require.ErrorContains(t, err, "credentials")
	_, err = withPassword("not-the-password").Pull(t.Context(), private.Tag)
	require.Regexp(t, "(?i)unauthorized", err)
	require.NotContains(t, err.Error(), "not-the-password")
	_, err = l.Pull(t.Context(), l.V1.Tag+"-missing")
	require.ErrorIs(t, err, engine.ErrNotFound)

	e := withPassword(l.Password)
	image, err := e.Pull(t.Context(), private.Tag)
	require.NoError(t, err)
	require.Equal(t, private.Digest, image.DigestReference)

	d := l.job("private", "true")
	d.Image, d.ImmutableImageReference = private.Tag, image.DigestReference
	job, err := e.Create(t.Context(), d, engine.CreateOptions{Image: &image})
	require.NoError(t, err)
	_, err = e.WaitJob(t.Context(), job.ID, job.ProofOptions(l.TargetSet(1, 1, 2, 3, 4)), patiently)
	require.NoError(t, err)
}

func TestLiveOldAPIIsRefused(t *testing.T) {
	l := openLive(t)
	old := []client.Opt{client.WithHost(l.Host(1)), client.WithAPIVersion("1.40")}
	_, err := newEngine(t, old, engine.Config{}).Create(t.Context(), l.job("old", "true"), engine.CreateOptions{})
	require.ErrorIs(t, err, engine.ErrPrecondition)
	_, err = l.Inspect(t.Context(), "old")
	require.ErrorIs(t, err, engine.ErrNotFound)
}

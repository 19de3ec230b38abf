package engine_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func withMount(m mount.Mount) func(*swarm.ServiceSpec) {
	return func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ContainerSpec.Mounts = []mount.Mount{m} }
}

var subpath = mount.Mount{Type: mount.TypeVolume, Source: "data", Target: "/data", VolumeOptions: &mount.VolumeOptions{Subpath: "mine"}}

func TestCreateWithLosesNoSetting(t *testing.T) {
	bind := func(options mount.BindOptions) mount.Mount { return mount.Mount{Target: "/b", BindOptions: &options} }
	for name, c := range map[string]struct {
		mount            mount.Mount
		worker           string
		stored           []string // old and new text
		refusal, written string
	}{
		"kept":             {subpath, "26.1.5+dfsg1", nil, "", "create"},
		"an unknown build": {subpath, "dev", nil, "", "create"},
		"no effect":        {mount.Mount{Target: "/b", Consistency: mount.ConsistencyCached}, "", []string{"Consistency", "Gone"}, "", "create"},
		"an old worker":    {subpath, "26.0.2", nil, "node w has 26.0.2", ""},
		"a mount point":    {bind(mount.BindOptions{CreateMountpoint: true}), "", nil, "Mounts[0].BindOptions", ""},
		"not recursive":    {bind(mount.BindOptions{ReadOnlyNonRecursive: true}), "", nil, "Mounts[0].BindOptions", ""},
		"recursive":        {bind(mount.BindOptions{ReadOnlyForceRecursive: true}), "", nil, "Mounts[0].BindOptions", ""},
		"dropped":          {subpath, "28.5.2", []string{"Subpath", "Gone"}, "Mounts[0].VolumeOptions.Subpath", "create remove"},
		"changed":          {subpath, "28.5.2", []string{"mine", "yours"}, "Mounts[0].VolumeOptions.Subpath", "create remove"},
	} {
		var stored, written string
		service, err := replay(t, "1.45", engine.Config{}, routes{
			"GET /images/docker.io/library/app:1/json": ok(`{"RepoTags":["app:1"]}`),
			"GET /nodes": ok(fmt.Sprintf(`[{"ID":"joining"},{"ID":"w","Description":{"Engine":{"EngineVersion":%q}}}]`, c.worker)),
			"POST /services/create": func(w http.ResponseWriter, r *http.Request) {
				sent, _ := io.ReadAll(r.Body)
				stored, written = `{"ID":"id","Spec":`+strings.NewReplacer(c.stored...).Replace(string(sent))+`}`, "create"
				answer(201, `{"ID":"id"}`)(w, r)
			},
			"GET /services/id":    current(&stored),
			"DELETE /services/id": func(http.ResponseWriter, *http.Request) { written += " remove" },
		}).CreateWith(t.Context(), swarmspec.Descriptor{Name: "web", Image: "docker.io/library/app:1"}, engine.CreateOptions{}, withMount(c.mount))
		assert.Equal(t, c.written, written, name)
		if c.refusal == "" {
			require.NoError(t, err, name)
			assert.Equal(t, []mount.Mount{c.mount}, service.Spec.TaskTemplate.ContainerSpec.Mounts, name)
			continue
		}
		assert.ErrorIs(t, err, engine.ErrPrecondition, name)
		assert.ErrorContains(t, err, c.refusal, name)
		assert.Empty(t, service.ID, name)
	}
}

func TestLiveCreateWithLosesNoSetting(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	create := func(name string, adjust func(*swarm.ServiceSpec)) error {
		return second(l.CreateWith(t.Context(), l.replicas(name, 0, serve), engine.CreateOptions{}, adjust))
	}
	require.NoError(t, create("rich", func(spec *swarm.ServiceSpec) {
		task := &spec.TaskTemplate
		task.ContainerSpec.Mounts = []mount.Mount{
			{Source: "/a", Target: "/a", Consistency: mount.ConsistencyDefault, BindOptions: &mount.BindOptions{NonRecursive: true}},
			{Type: mount.TypeTmpfs, Target: "/t", TmpfsOptions: &mount.TmpfsOptions{SizeBytes: 1 << 20, Mode: 0o700}},
		}
		task.ContainerSpec.Init, task.ContainerSpec.Ulimits = new(false), []*container.Ulimit{{Name: "nofile", Soft: 10, Hard: -1}}
		task.Networks, task.LogDriver = []swarm.NetworkAttachmentConfig{{Target: "net", Aliases: []string{"a"}}}, &swarm.Driver{Name: "json-file"}
		task.Resources = &swarm.ResourceRequirements{Limits: &swarm.Limit{Pids: 9, NanoCPUs: 1e9}}
		spec.UpdateConfig = &swarm.UpdateConfig{MaxFailureRatio: 0.3, Delay: time.Second, Order: swarm.UpdateOrderStartFirst}
		spec.EndpointSpec = &swarm.EndpointSpec{Ports: []swarm.PortConfig{{Protocol: "UDP", TargetPort: 53}}}
	}))

	err := create("odd", func(spec *swarm.ServiceSpec) {
		spec.EndpointSpec = &swarm.EndpointSpec{Ports: []swarm.PortConfig{{TargetPort: 80, PublishMode: "hots"}}}
	})
	require.ErrorContains(t, err, "Ports[0].PublishMode")
	require.ErrorIs(t, second(l.Inspect(t.Context(), "odd")), engine.ErrNotFound)

	if err := create("part", withMount(subpath)); versions.LessThan(l.Client(1).ClientVersion(), "1.45") {
		require.ErrorContains(t, err, "Subpath")
	} else {
		require.NoError(t, err)
	}

	spec := l.raw("rich").Spec
	spec.Name = "dropped"
	spec.TaskTemplate.ContainerSpec.Mounts[0].BindOptions = &mount.BindOptions{
		Propagation: mount.PropagationRPrivate, CreateMountpoint: true, ReadOnlyNonRecursive: true, ReadOnlyForceRecursive: true,
	}
	require.NoError(t, second(l.Client(1).ServiceCreate(t.Context(), client.ServiceCreateOptions{Spec: spec})))
	assert.Equal(t, &mount.BindOptions{Propagation: mount.PropagationRPrivate}, l.raw("dropped").Spec.TaskTemplate.ContainerSpec.Mounts[0].BindOptions,
		"refusing these is right")
}

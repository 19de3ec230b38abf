package engine_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestLiveSecuritySettingsAreNeverLost(t *testing.T) {
	l := openLive(t)
	d := l.replicas("hardened", 0, serve, "node.id==none")
	service, err := l.CreateWith(t.Context(), d, engine.CreateOptions{}, func(spec *swarm.ServiceSpec) {
		spec.TaskTemplate.ContainerSpec.Privileges = &swarm.Privileges{NoNewPrivileges: true}
	})
	if versions.LessThan(l.Client(1).ClientVersion(), "1.44") {
		require.ErrorIs(t, err, engine.ErrPrecondition, "this engine would ignore the setting")
		return
	}
	require.NoError(t, err)

	old := []client.Opt{client.WithHost(l.Host(1)), client.WithAPIVersion("1.43")}
	docker, err := client.New(old...)
	require.NoError(t, err)
	defer docker.Close()
	pin := swarmspec.PinOptions{ExpectedImageReference: l.V1.Digest, ImageReference: l.V2.Digest}
	_, err = newEngine(t, old, engine.Config{}).Pin(t.Context(), service.ID, pin)
	require.ErrorIs(t, err, engine.ErrPrecondition)
	require.ErrorContains(t, err, "NoNewPrivileges")
	pinned, err := l.Pin(t.Context(), service.ID, pin)
	require.NoError(t, err)
	assert.True(t, pinned.Spec.TaskTemplate.ContainerSpec.Privileges.NoNewPrivileges)

	_, err = docker.ServiceUpdate(t.Context(), service.ID, client.ServiceUpdateOptions{Version: l.raw(service.ID).Version, Spec: pinned.Spec})
	require.NoError(t, err)
	assert.False(t, l.raw(service.ID).Spec.TaskTemplate.ContainerSpec.Privileges.NoNewPrivileges, "the refusal was right")
}

// The engine never shows a stored login, so this test sees it by whether a node can pull from the private registry.
func TestLivePinKeepsALoginOnlyForItsRegistry(t *testing.T) {
	l := openLive(t)
	v1, v2 := l.Private(l.V1).Digest, l.Private(l.NewImage()).Digest
	withLogin := engineAt(t, l.Host(1), engine.Config{Credentials: func(context.Context, string) (engine.Credentials, error) {
		return engine.Credentials{Username: l.Username, Password: contract.NewSecret(l.Password)}, nil
	}})
	pinAndStart := func(name string, images ...string) {
		d := l.replicas(name, 0, serve, "node.id=="+l.NodeID(4))
		d.Image, d.ImmutableImageReference, d.RestartPolicy = v1, "", &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone}
		_, err := withLogin.Create(t.Context(), d, engine.CreateOptions{Image: &engine.Image{Evidence: swarmspec.ResolvedImage{RepoDigests: []string{v1}}}})
		require.NoError(t, err)
		from := v1
		for _, to := range images {
			require.NoError(t, second(l.Pin(t.Context(), name, swarmspec.PinOptions{ExpectedImageReference: from, ImageReference: to})))
			from = to
		}
		require.NoError(t, second(l.Scale(t.Context(), name, 1, engine.ScaleOptions{})))
	}

	pinAndStart("away-and-back", l.V1.Digest, v2)
	l.awaitTasks("away-and-back", 1, swarm.TaskStateRejected)
	pinAndStart("same-registry", v2)
	l.awaitTasks("same-registry", 1, swarm.TaskStateRunning)
}

// The tasks have no node, so nothing is pulled. Swarm replaces them all the same when their template changes.
func TestLiveScaleReplacesNoTask(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	plain := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return l.Client(1).Dialer()(ctx)
	}}}
	for name, image := range map[string]string{"long": "docker.io/library/postgres:16", "bare": "redis"} {
		created, err := plain.Post("http://lab/v1.41/services/create", "application/json", strings.NewReader(fmt.Sprintf(
			`{"Name":%q,"Networks":[{"Target":"net"}],"TaskTemplate":{"ContainerSpec":{"Image":%q},"Placement":{"Constraints":["node.id==none"]}}}`, name, image)))
		require.NoError(t, err)
		require.NoError(t, created.Body.Close())
		require.Equal(t, http.StatusCreated, created.StatusCode)
		before := l.awaitTasks(name, 1, swarm.TaskStatePending)[0]

		scaled, err := l.Scale(t.Context(), name, 2, engine.ScaleOptions{})
		require.NoError(t, err)
		assert.Equal(t, image, scaled.Spec.TaskTemplate.ContainerSpec.Image)
		after := l.awaitTasks(name, 2, swarm.TaskStatePending)
		assert.Contains(t, []string{after[0].ID, after[1].ID}, before.ID)
		assert.Nil(t, l.raw(name).UpdateStatus, "no rolling update began")
	}
}

package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestNoEngineIsAssumed(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), []string{"--image", "app", "--", "true"}, io.Discard), "--docker HOST")
}

func TestLiveRollout(t *testing.T) {
	lab := labtest.Open(t)
	rollout := func(args ...string) (string, error) {
		var out strings.Builder
		err := run(t.Context(), append([]string{"--docker", lab.Host(2), "--image", lab.V2.Tag}, args...), &out)
		return out.String(), err
	}

	out, err := rollout("--", "echo", "installing")
	require.NoError(t, err)
	for node := 1; node <= labtest.Nodes; node++ {
		assert.Contains(t, out, "completed on node "+lab.NodeID(node))
	}

	e, err := engine.New(engine.Config{}, client.WithHost(lab.Host(1)))
	require.NoError(t, err)
	web := swarmspec.Descriptor{Name: "web", Image: lab.V1.Tag, Mode: swarmspec.NewReplicatedMode(2), Args: []string{"sh", "-c", "trap exit TERM; sleep 600 & wait"}}
	_, err = e.Create(t.Context(), web, engine.CreateOptions{})
	require.NoError(t, err)
	set, err := json.Marshal(lab.TargetSet(2, 1, 4))
	require.NoError(t, err)
	targets := filepath.Join(t.TempDir(), "set.json")
	require.NoError(t, os.WriteFile(targets, set, 0o600))

	_, err = rollout("--targets", targets, "--service", "web", "--", "false")
	require.ErrorIs(t, err, engine.ErrFailed)
	require.ErrorIs(t, e.CheckStopped(t.Context(), "web"), engine.ErrFailed, "a failed installer leaves the service alone")

	out, err = rollout("--targets", targets, "--service", "web", "--", "true")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(out, "completed on node"))
	assert.Contains(t, out, "stopping web, replicas: 2\n")
	assert.Contains(t, out, "upgraded web to "+lab.V2.Digest)
	running := 0
	for node := 1; node <= labtest.Nodes; node++ {
		containers, err := lab.Client(node).ContainerList(t.Context(), client.ContainerListOptions{})
		require.NoError(t, err)
		for _, container := range containers.Items {
			found, err := lab.Client(node).ContainerInspect(t.Context(), container.ID, client.ContainerInspectOptions{})
			require.NoError(t, err)
			assert.Equal(t, lab.V2.Digest, found.Container.Config.Image)
			running++
		}
	}
	assert.Equal(t, 2, running)

	out, err = rollout("--targets", targets, "--service", "web", "--", "true")
	require.NoError(t, err)
	assert.NotRegexp(t, "pulling|creating|stopping", out, "the work is done")
}

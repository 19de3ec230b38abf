package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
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

func TestWaitRunning(t *testing.T) {
	service := func(replicas int, image, update string) string {
		return fmt.Sprintf(`{"ID":"web","UpdateStatus":{"State":%q},"Spec":{"Mode":{"Replicated":{"Replicas":%d}},
			"TaskTemplate":{"Runtime":"container","Placement":{},"ContainerSpec":{"Image":%q}}}}`, update, replicas, image)
	}
	task := func(slot int, node, image, desired, state, failure string) string {
		return fmt.Sprintf(`{"ID":"t%d","Slot":%[1]d,"NodeID":%q,"Spec":{"ContainerSpec":{"Image":%q}},"DesiredState":%q,"Status":{"State":%q,"Err":%q}}`,
			slot, node, image, desired, state, failure)
	}
	two, first, second := service(2, "new", ""), task(1, "up", "new", "running", "running", ""), task(2, "up", "new", "running", "running", "")
	failed := task(2, "up", "new", "shutdown", "failed", "exit 7")
	for _, c := range []struct {
		service, later string
		tasks          []string
		want           error
		text           string
	}{
		{service: two, tasks: []string{first, second, failed, task(2, "down", "old", "shutdown", "running", "")}},
		{two, "", nil, engine.ErrTimeout, "runs 0 of 2"},
		{two, "", []string{first, failed}, engine.ErrTimeout, `node up, task t2: ended as failed ("exit 7")`},
		{two, "", []string{first, task(2, "", "new", "running", "pending", "no suitable node")}, engine.ErrTimeout, `task t2: is pending ("no suitable node")`},
		{two, "", []string{first, task(2, "up", "old", "running", "running", "")}, engine.ErrTimeout, "earlier spec"},
		{two, "", []string{first, task(2, "down", "new", "running", "running", "")}, engine.ErrTimeout, "its node is down"},
		{service(1, "new", ""), "", []string{first, second}, engine.ErrTimeout, "runs 2 of 1"},
		{service(2, "new", "updating"), "", []string{first, second}, engine.ErrTimeout, "updating"},
		{two, service(2, "old", "rollback_started"), nil, engine.ErrConflict, "rolled back"},
		{service(0, "new", ""), "", nil, engine.ErrPrecondition, "at least one replica"},
		{`{"ID":"web","Spec":{"Mode":{"GlobalJob":{}}}}`, "", nil, engine.ErrPrecondition, "not a replicated service"},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := replay(t, "1.41", engine.Config{}, routes{
				"GET /services/web": inTurn(ok(c.service), ok(c.service), ok(cmp.Or(c.later, c.service))),
				"GET /tasks":        ok("[" + strings.Join(c.tasks, ",") + "]"),
				"GET /nodes":        ok(`[{"ID":"up","Status":{"State":"ready"}},{"ID":"down","Status":{"State":"down"}}]`),
			}).WaitRunning(t.Context(), "web", engine.WaitOptions{Timeout: time.Second})
			if assert.ErrorIs(t, err, c.want, c.text) && err != nil {
				assert.ErrorContains(t, err, c.text)
			}
		})
	}
}

func TestLiveAdjustedServiceRunsOrSaysWhyNot(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	require.NoError(t, os.Chmod(l.HostDir(4), 0o777))
	d := l.replicas("adjusted", 1, `test -e /host/go || exit 7; echo "$GREETING $(id -u)" >/host/seen; `+serve, "node.id=="+l.NodeID(4))
	d.Networks = []string{"net"}
	service := l.createWith(d, func(spec *swarm.ServiceSpec) {
		spec.TaskTemplate.ContainerSpec.Env, spec.TaskTemplate.ContainerSpec.User = []string{"GREETING=hello"}, "33"
		spec.TaskTemplate.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
		spec.UpdateConfig = &swarm.UpdateConfig{Monitor: time.Second}
		spec.EndpointSpec = &swarm.EndpointSpec{Mode: swarm.ResolutionModeDNSRR}
	})
	l.awaitTasks(service.ID, 1, swarm.TaskStateFailed)
	assert.EqualValues(t, service.VersionIndex, l.raw(service.ID).Version.Index, "the version had settled")
	_, err := l.WaitRunning(t.Context(), service.ID, engine.WaitOptions{Timeout: 2 * time.Second})
	require.ErrorIs(t, err, engine.ErrTimeout)
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotRunning)
	require.ErrorContains(t, err, "non-zero exit (7)")

	l.touch("go", 4)
	l.change(service.ID, func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ForceUpdate++ })
	_, err = l.WaitRunning(t.Context(), "adjusted", patiently)
	require.NoError(t, err)
	scaled, err := l.Scale(t.Context(), "adjusted", 2, engine.ScaleOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, scaled.PreviousReplicas)
	_, err = l.WaitRunning(t.Context(), "adjusted", patiently)
	require.NoError(t, err)
	assert.Equal(t, 2, l.containers(4))
	l.Await("the container's report", func(context.Context) error {
		if seen, _ := os.ReadFile(filepath.Join(l.HostDir(4), "seen")); string(seen) != "hello 33\n" {
			return fmt.Errorf("it is %q", seen)
		}
		return nil
	})
}

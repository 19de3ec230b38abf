package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

// runningCase is a service over time. Its functions take the time since the wait began.
type runningCase struct {
	service func(time.Duration) string
	tasks   func(time.Duration) []string
	want    error
	text    string
	took    time.Duration // at least, and less than a second more; not checked for a time-out
}

func always[T any](value T) func(time.Duration) T { return func(time.Duration) T { return value } }

func switching[T any](before T, at time.Duration, after T) func(time.Duration) T {
	return func(elapsed time.Duration) T {
		if elapsed < at {
			return before
		}
		return after
	}
}

// replicated has the image "new". The members in template and spec each end with a comma.
func replicated(replicas int, update, template, spec string) string {
	return fmt.Sprintf(`{"ID":"web","UpdateStatus":{"State":%q},"Spec":{%s"Mode":{"Replicated":{"Replicas":%d}},
		"TaskTemplate":{%s"Runtime":"container","Placement":{},"ContainerSpec":{"Image":"new"}}}}`, update, spec, replicas, template)
}

// replica is a task of replicated, with each old text replaced by the new one after it.
func replica(id string, slot int, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(fmt.Sprintf(`{"ID":%q,"Slot":%d,"NodeID":"up","CreatedAt":"born","Spec":{"ContainerSpec":{"Image":"new"}},
		"DesiredState":"running","Status":{"Timestamp":"died","State":"running","Err":"","ContainerStatus":{"PID":9}}}`, id, slot))
}

func crashed(id string, slot int, oldNew ...string) string {
	return replica(id, slot, append(oldNew, `"running","Status"`, `"shutdown","Status"`, `"running","Err":""`, `"failed","Err":"exit 7"`)...)
}

// crashLoop has one replica whose tasks each run for 4 s, and are replaced 2 s later. Swarm keeps no history.
func crashLoop(elapsed time.Duration) []string {
	id := fmt.Sprint("t", int(elapsed/(6*time.Second)))
	if elapsed%(6*time.Second) < 4*time.Second {
		return []string{replica(id, 1)}
	}
	return []string{crashed(id, 1), replica(id+"-next", 1, `"running"`, `"ready"`)}
}

func (c runningCase) engine(t *testing.T) *engine.Engine {
	began := time.Now()
	return replay(t, "1.41", engine.Config{}, routes{
		"GET /services/web": func(w http.ResponseWriter, r *http.Request) { ok(c.service(time.Since(began)))(w, r) },
		"GET /tasks": func(w http.ResponseWriter, r *http.Request) {
			ok("["+strings.Join(c.tasks(time.Since(began)), ",")+"]")(w, r)
		},
		"GET /nodes": ok(`[{"ID":"up","Status":{"State":"ready"}},{"ID":"down","Status":{"State":"down"}}]`),
	})
}

func TestWaitRunning(t *testing.T) {
	const s = time.Second
	const none, twice = `"RestartPolicy":{"Condition":"none"},`, `"RestartPolicy":{"Condition":"any","MaxAttempts":2},`
	one, two := always(replicated(1, "", "", "")), always(replicated(2, "", "", ""))
	first, second := replica("t1", 1), replica("t2", 2)
	tasks := func(list ...string) func(time.Duration) []string { return always(list) }
	under := func(policy string) []string { return []string{`"Spec":{`, `"Spec":{` + policy} }
	lived := func(born, died string) string { // synctest's clock starts at midnight on 1 January 2000
		return crashed("t0", 1, "born", "1999-12-31T"+born+"Z", "died", "1999-12-31T"+died+"Z")
	}
	for name, c := range map[string]runningCase{
		"running":            {two, tasks(first, second, crashed("t0", 2), crashed("t3", 2, `"up"`, `"down"`, "new", "old")), nil, "", 5 * s},
		"its own monitor":    {always(replicated(1, "", "", `"UpdateConfig":{"Monitor":1000000000},`)), tasks(first), nil, "", s},
		"an endless monitor": {always(replicated(1, "", "", `"UpdateConfig":{"Monitor":3600000000000},`)), tasks(first), nil, "", 60 * s},
		"replaced once":      {one, switching([]string{first}, 3*s, []string{replica("t9", 1)}), nil, "", 8 * s},
		"a slow crash":       {one, tasks(lived("23:59:30", "23:59:50"), first), nil, "", 20 * s},
		"a crash long ago":   {one, tasks(lived("11:59:30", "11:59:50"), first), nil, "", 5 * s},
		"a long life":        {one, tasks(lived("11:59:30", "23:59:50"), first), nil, "", 5 * s},
		"legacy networks":    {always(replicated(1, "", `"Networks":[{"Target":"n"}],`, "")), tasks(first), nil, "", 5 * s},
		"an update ends":     {switching(replicated(1, "updating", "", ""), 9*s, replicated(1, "completed", "", "")), tasks(first), nil, "", 9 * s},
		"an update is slow to start": {
			always(replicated(1, "", none, "")), switching(nil, 3*s, []string{replica("t1", 1, under(none)...)}), nil, "", 8 * s},

		"no tasks":       {two, tasks(), engine.ErrTimeout, "runs 0 of 2", 0},
		"to be replaced": {two, tasks(first, crashed("t2", 2)), engine.ErrTimeout, `node up, task t2: was given up as failed ("exit 7")`, 0},
		"crash loop":     {one, crashLoop, engine.ErrTimeout, `ended as failed ("exit 7")`, 0},
		"no process":     {one, tasks(replica("t1", 1, `"PID":9`, `"PID":0`)), engine.ErrTimeout, "its container has exited", 0},
		"unplaced":       {one, tasks(replica("t1", 1, `"up"`, `""`, `"running","Err":""`, `"pending","Err":"no node"`)), engine.ErrTimeout, `task t1: is pending ("no node")`, 0},
		"earlier spec":   {two, tasks(first, replica("t2", 2, "new", "old")), engine.ErrTimeout, "earlier spec", 0},
		"other networks": {always(replicated(1, "", `"Networks":[{"Target":"n"}],`, "")), tasks(replica("t1", 1, under(`"Networks":[{"Target":"o"}],`)...)), engine.ErrTimeout, "earlier spec", 0},
		"node down":      {two, tasks(first, replica("t2", 2, `"up"`, `"down"`)), engine.ErrTimeout, "its node is down", 0},
		"too many":       {one, tasks(first, second), engine.ErrTimeout, "runs 2 of 1", 0},
		"updating":       {always(replicated(1, "updating", "", "")), tasks(first), engine.ErrTimeout, "updating", 0},

		"paused":           {always(replicated(1, "paused", "", "")), tasks(first, crashed("t0", 1)), engine.ErrFailed, "exit 7", 0},
		"no restarts":      {always(replicated(1, "", none, "")), tasks(crashed("t1", 1, under(none)...)), engine.ErrFailed, "exit 7", s},
		"attempts used up": {always(replicated(1, "", twice, "")), tasks(crashed("t1", 1, under(twice)...)), engine.ErrFailed, "restart policy", s},
		"never counted":    {always(replicated(1, "", none, "")), tasks(), engine.ErrFailed, "restart policy", 10 * s},

		"rolling back":     {always(replicated(1, "rollback_started", "", "")), tasks(first, crashed("t0", 1, "new", "bad")), engine.ErrConflict, "exit 7", 0},
		"rolled back":      {always(replicated(1, "rollback_completed", "", "")), tasks(first), engine.ErrConflict, "rolled back", 0},
		"another template": {switching(replicated(1, "", "", ""), s, replicated(1, "", none, "")), tasks(first), engine.ErrConflict, "updated", s},
		"at zero":          {always(replicated(0, "", "", "")), tasks(), engine.ErrPrecondition, "at least one replica", 0},
		"a job":            {always(`{"ID":"web","Spec":{"Mode":{"GlobalJob":{}}}}`), tasks(), engine.ErrPrecondition, "not a replicated service", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := c.engine(t).WaitRunning(t.Context(), "web", engine.WaitOptions{Timeout: 62 * s, PollInterval: s / 2})
			if assert.ErrorIs(t, err, c.want, name) && err != nil {
				assert.ErrorContains(t, err, c.text, name)
			}
			if !errors.Is(err, engine.ErrTimeout) {
				assert.Equal(t, c.took, time.Since(began).Truncate(s), name)
			}
		})
	}
}

func TestLiveWaitRunningSeesThroughFalseStarts(t *testing.T) {
	l := openLive(t)
	here := "node.id==" + l.NodeID(4)
	quickly := func(action swarm.FailureAction) func(*swarm.ServiceSpec) {
		return func(spec *swarm.ServiceSpec) {
			spec.UpdateConfig = &swarm.UpdateConfig{Parallelism: 1, Monitor: 5 * time.Second, FailureAction: action}
			spec.TaskTemplate.RestartPolicy = &swarm.RestartPolicy{Delay: new(time.Second)}
		}
	}
	unhealthy := l.replicas("unhealthy", 1, "trap 'exit 0' TERM; sleep 600 & wait", here)
	unhealthy.Healthcheck = &swarmspec.Healthcheck{Test: []string{"CMD", "false"}, IntervalMS: new(int64(200))}
	l.createWith(unhealthy, quickly(""))
	l.createWith(l.replicas("loop", 1, "sleep 2; exit 3", here), quickly(""))
	l.createWith(l.replicas("back", 1, serve, here), quickly(swarm.UpdateFailureActionRollback))
	l.createWith(l.replicas("paused", 1, "test -e /host/failed-once || test ! -e /host/fail || { touch /host/failed-once; exit 4; }; "+serve, here), quickly(""))
	l.awaitTasks("back", 1, swarm.TaskStateRunning)
	l.awaitTasks("paused", 1, swarm.TaskStateRunning)
	l.touch("fail", 4)
	l.change("back", func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ContainerSpec.Args = []string{"sh", "-c", "exit 5"} })
	l.change("paused", func(spec *swarm.ServiceSpec) {
		spec.EndpointSpec = &swarm.EndpointSpec{Ports: []swarm.PortConfig{{TargetPort: 80, PublishMode: swarm.PortConfigPublishModeHost}}}
	})

	for _, c := range []struct {
		service string
		want    error
		text    string
	}{
		{"loop", engine.ErrTimeout, "non-zero exit (3)"}, {"unhealthy", engine.ErrTimeout, "complete"},
		{"back", engine.ErrConflict, "non-zero exit (5)"}, {"paused", engine.ErrFailed, "paused"},
	} {
		_, err := l.WaitRunning(t.Context(), c.service, engine.WaitOptions{Timeout: 10 * time.Second})
		assert.ErrorIs(t, err, c.want, c.service)
		assert.ErrorContains(t, err, c.text, c.service)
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
	_, err := l.WaitRunning(t.Context(), service.ID, patiently)
	require.ErrorIs(t, err, engine.ErrFailed)
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotRunning)
	require.ErrorContains(t, err, "non-zero exit (7)")

	l.touch("go", 4)
	l.change(service.ID, func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ForceUpdate++ })
	_, err = l.WaitRunning(t.Context(), "adjusted", patiently)
	require.NoError(t, err)
	scaled, err := l.Scale(t.Context(), "adjusted", 2, engine.ScaleOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 2, *scaled.Spec.Mode.Replicated.Replicas)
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

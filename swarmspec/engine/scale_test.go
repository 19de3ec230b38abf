package engine_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestScalingUpWaitsUntilSwarmHasDeletedStoppedTasks(t *testing.T) {
	for name, c := range map[string]struct {
		task            string
		listedFor, want time.Duration
	}{
		"stopped":       {`"NodeID":"n","DesiredState":"remove","Status":{"State":"shutdown"}`, time.Second, time.Second},
		"never placed":  {`"DesiredState":"remove","Status":{"State":"pending"}`, time.Second, time.Second},
		"evicted":       {`"NodeID":"n","DesiredState":"remove","Status":{"State":"rejected","ContainerStatus":{"PID":1}}`, time.Second, time.Second},
		"never deleted": {`"NodeID":"n","DesiredState":"remove","Status":{"State":"shutdown"}`, time.Hour, 5 * time.Second},
		"no restarts":   {`"NodeID":"n","DesiredState":"remove","Status":{"State":"running"},"Spec":{"RestartPolicy":{"Condition":"none"}}`, 9 * time.Second, 9 * time.Second},
		"history":       {`"NodeID":"n","DesiredState":"shutdown","Status":{"State":"shutdown"}`, time.Hour, 0},
		"still running": {`"NodeID":"n","DesiredState":"remove","Status":{"State":"running"}`, time.Hour, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, replicas := time.Now(), 0
			_, err := replay(t, "1.41", engine.Config{}, routes{
				"GET /services/web": func(w http.ResponseWriter, _ *http.Request) {
					fmt.Fprintf(w, `{"ID":"web","Spec":{"Mode":{"Replicated":{"Replicas":%d}}}}`, replicas)
				},
				"GET /info": ok("{}"), "GET /nodes": ok(`[{"ID":"n"}]`),
				"GET /tasks": func(w http.ResponseWriter, r *http.Request) {
					if time.Since(began) < c.listedFor {
						ok("[{"+c.task+"}]")(w, r)
					} else {
						ok("[]")(w, r)
					}
				},
				"POST /services/web/update": func(w http.ResponseWriter, r *http.Request) {
					assert.Equal(t, c.want, time.Since(began), name)
					replicas = 1
					ok("{}")(w, r)
				},
			}).Scale(t.Context(), "web", 1, engine.ScaleOptions{})
			assert.NoError(t, err, name)
		})
	}
}

func TestLiveAServiceWithoutRestartsStartsRightAfterItsStop(t *testing.T) {
	l := openLive(t)
	d := l.replicas("once", 1, serve, "node.id=="+l.NodeID(4))
	d.RestartPolicy = &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone}
	service := l.create(d)
	require.NoError(t, second(l.WaitRunning(t.Context(), service.ID, patiently)))

	// Polling fast, Stop returns while the stopped task is still listed.
	require.NoError(t, second(l.Stop(t.Context(), service.ID, swarmspec.StopOptions{PollInterval: 5 * time.Millisecond})))
	require.NoError(t, second(l.Scale(t.Context(), service.ID, 1, engine.ScaleOptions{})))
	require.NoError(t, second(l.WaitRunning(t.Context(), service.ID, engine.WaitOptions{Timeout: 30 * time.Second})))
}

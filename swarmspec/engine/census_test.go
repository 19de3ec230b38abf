package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// The captured task was rejected at this time on this node, and has a grace period of 20 s.
var (
	rejectedAt  = time.Date(2026, 12, 25, 16, 19, 12, 580877205, time.UTC)
	evictedNode = "kyq4bldtr9gx4a3a22zreenny"
)

func nodeListing(state string, changedAt time.Time) string {
	return fmt.Sprintf(`[{"ID":%q,"UpdatedAt":%q,"Status":{"State":%q}}]`, evictedNode, changedAt.Format(time.RFC3339Nano), state)
}

func TestWhenAnEvictedTaskCountsAsStopped(t *testing.T) {
	const enough = 20*time.Second + 16500*time.Millisecond + 1 // the grace period, and three heartbeats with jitter
	before := rejectedAt.Add(-time.Hour)
	for name, c := range map[string]struct {
		age         time.Duration
		nodes, info string
		stopped     bool
	}{
		"just too early":      {enough - 1, nodeListing("ready", before), `{}`, false},
		"just late enough":    {enough, nodeListing("ready", before), `{}`, true},
		"node changed later":  {enough, nodeListing("ready", rejectedAt.Add(time.Second)), `{}`, false},
		"node is down":        {time.Hour, nodeListing("down", before), `{}`, false},
		"node is unknown":     {time.Hour, nodeListing("unknown", before), `{}`, false},
		"node was removed":    {0, `[]`, `{}`, true},
		"node has no time":    {time.Hour, nodeListing("ready", time.Time{}), `{}`, false},
		"slower heartbeat":    {enough, nodeListing("ready", before), `{"Swarm":{"Cluster":{"Spec":{"Dispatcher":{"HeartbeatPeriod":6000000000}}}}}`, false},
		"our clock runs fast": {time.Hour, nodeListing("ready", before), `{"SystemTime":"2026-12-25T16:19:20Z"}`, false},
	} {
		err := replay(t, "1.51", engine.Config{Now: func() time.Time { return rejectedAt.Add(c.age) }}, routes{
			"GET /services/{id}": ok(capture(t, "evicted/running.service")), "GET /tasks": ok(capture(t, "evicted/running.tasks")),
			"GET /nodes": ok(c.nodes), "GET /info": ok(c.info),
		}).CheckStopped(t.Context(), "r1")
		if c.stopped {
			assert.NoError(t, err, name)
		} else if assert.ErrorIs(t, err, engine.ErrPending, name) {
			requireReason(t, err, evictedNode, swarmspec.CauseEvicted)
		}
	}
}

func TestAnEvictedTaskIsRememberedAfterSwarmDeletesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(rejectedAt))
		atZero := capture(t, "evicted/running.service")
		service, tasks := strings.Replace(atZero, `"Replicas": 0`, `"Replicas": 3`, 1), capture(t, "evicted/running.tasks")
		nodes := nodeListing("down", rejectedAt)
		e := replay(t, "1.51", engine.Config{}, routes{
			"GET /services/{id}": current(&service), "GET /tasks": current(&tasks), "GET /nodes": current(&nodes), "GET /info": ok("{}"),
			"POST /services/{id}/update": func(w http.ResponseWriter, _ *http.Request) {
				service, tasks = atZero, "[]"
				fmt.Fprint(w, "{}")
			},
		})
		slowly := swarmspec.StopOptions{Timeout: time.Minute, PollInterval: time.Second}
		_, err := e.Stop(t.Context(), "r1", slowly)
		require.ErrorIs(t, err, engine.ErrTimeout)
		requireReason(t, err, evictedNode, swarmspec.CauseEvicted)
		require.ErrorContains(t, err, "its node is down")
		_, err = e.Pin(t.Context(), "r1", swarmspec.PinOptions{ExpectedImageReference: "app", ImageReference: "app@" + sum})
		requireReason(t, err, evictedNode, swarmspec.CauseEvicted)

		returnedAt := time.Now()
		nodes = nodeListing("ready", returnedAt)
		_, err = e.Stop(t.Context(), "r1", slowly)
		require.NoError(t, err)
		assert.Equal(t, 37*time.Second, time.Since(returnedAt))
	})
}

func TestATaskThatSwarmDeletesUnaskedHasNotStopped(t *testing.T) {
	// Times count from the start of a synctest bubble. The task was told to stop 2 s before that.
	const earlier, later = -3 * time.Second, -time.Second
	const ending = `[{"ID":"t","ServiceID":"web","NodeID":"kyq4bldtr9gx4a3a22zreenny","UpdatedAt":"1999-12-31T23:59:58Z",
		"DesiredState":"remove","Status":{"State":"running"}}]`
	running, ended := strings.Replace(ending, `"remove"`, `"running"`, 1), strings.Replace(ending, `"running"`, `"shutdown"`, 1)
	fastClock := strings.Replace(ending, `"State"`, `"Timestamp":"2000-01-01T01:00:00Z","State"`, 1)
	for name, c := range map[string]struct {
		replicas                    int
		listings                    []string
		node                        string
		nodeChanged, serviceChanged time.Duration
		stopped                     bool
	}{
		"deleted after its node's report":        {0, []string{ending, "[]"}, "ready", earlier, earlier, true},
		"its node reported the end":              {1, []string{ending, ended}, "ready", later, later, true},
		"deleted by the update of Stop":          {1, []string{ending, "[]"}, "ready", earlier, later, false},
		"deleted by another writer's update":     {0, []string{ending, "[]"}, "ready", earlier, later, false},
		"deleted just after the update of Stop":  {1, []string{running, ending, "[]"}, "ready", earlier, later, false},
		"deleted by an election":                 {0, []string{ending, "[]"}, "ready", later, earlier, false},
		"deleted while its node is down":         {0, []string{ending, "[]"}, "down", earlier, earlier, false},
		"deleted, and its node's clock is ahead": {0, []string{fastClock, "[]"}, "ready", earlier, later, false},
		"still listed as running":                {1, []string{strings.Replace(ending, "T23", "T22", 1)}, "ready", -time.Hour, -time.Hour, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			service := func(replicas int) http.HandlerFunc {
				return ok(fmt.Sprintf(`{"ID":"web","UpdatedAt":%q,"Spec":{"Mode":{"Replicated":{"Replicas":%d}}}}`,
					time.Now().Add(c.serviceChanged).Format(time.RFC3339), replicas))
			}
			var listings []http.HandlerFunc
			for _, listing := range c.listings {
				listings = append(listings, ok(listing))
			}
			_, err := replay(t, "1.41", engine.Config{}, routes{
				"GET /services/web": inTurn(service(c.replicas), service(0)), "POST /services/web/update": ok("{}"),
				"GET /tasks": inTurn(listings...), "GET /nodes": ok(nodeListing(c.node, time.Now().Add(c.nodeChanged))), "GET /info": ok("{}"),
			}).Stop(t.Context(), "web", swarmspec.StopOptions{Timeout: time.Second})
			if c.stopped {
				assert.NoError(t, err, name)
			} else if assert.ErrorIs(t, err, engine.ErrTimeout, name) {
				requireReason(t, err, evictedNode, swarmspec.CauseNotStopped)
			}
		})
	}
}

func TestLiveStopMissesNoTaskDeletedInItsGracePeriod(t *testing.T) {
	for name, deleteTask := range map[string]func(l live){
		"another writer's update": func(l live) { l.change("slow", func(*swarm.ServiceSpec) {}) },
		"an election":             func(l live) { l.StopNode(l.Leader()) },
	} {
		t.Run(name, func(t *testing.T) {
			l := openLive(t)
			l.createWith(l.replicas("slow", 1, ignoresSIGTERM, "node.id=="+l.NodeID(4)), withGrace(5*time.Minute))
			task := l.awaitTasks("slow", 1, swarm.TaskStateRunning)[0]
			node := l.Leader()%labtest.Managers + 1
			follower, e := l.Client(node), engineAt(t, l.Host(node), engine.Config{})
			_, err := e.Stop(t.Context(), "slow", swarmspec.StopOptions{Timeout: 3 * time.Second})
			require.ErrorIs(t, err, engine.ErrTimeout)
			require.ErrorContains(t, err, task.ID)

			deleteTask(l)
			l.Await("Swarm to delete the task", func(ctx context.Context) error {
				tasks, err := follower.TaskList(ctx, client.TaskListOptions{Filters: client.Filters{}.Add("service", "slow")})
				if err == nil && len(tasks.Items) > 0 {
					return errors.New("it is still listed")
				}
				return err
			})
			requireReason(t, e.CheckStopped(t.Context(), "slow"), l.NodeID(4), swarmspec.CauseNotStopped)
			assert.Equal(t, 1, l.containers(4), "the refusal was right")
		})
	}
}

func TestLiveStopMissesNoTaskThatItsUpdateDeletes(t *testing.T) {
	l := openLive(t)
	service := l.create(l.replicas("shrunk", 2, serve, "node.id=="+l.NodeID(4)))
	tasks := l.awaitTasks(service.ID, 2, swarm.TaskStateRunning)
	l.Link(4, false)
	l.change(service.ID, func(spec *swarm.ServiceSpec) { spec.Mode.Replicated.Replicas = new(uint64(1)) })
	l.Await("one task to be told to stop", func(context.Context) error {
		if !slices.ContainsFunc(l.tasks(service.ID), func(task swarm.Task) bool { return task.DesiredState == swarm.TaskStateRemove }) {
			return errors.New("none is")
		}
		return nil
	})

	_, err := l.Stop(t.Context(), service.ID, swarmspec.StopOptions{Timeout: 3 * time.Second})
	require.ErrorIs(t, err, engine.ErrTimeout)
	assert.Len(t, l.tasks(service.ID), 1, "Swarm has deleted the other")
	assert.Equal(t, 2, l.containers(4))
	assert.ErrorContains(t, err, tasks[0].ID)
	assert.ErrorContains(t, err, tasks[1].ID)
}

const ignoresSIGTERM = "trap '' TERM; while :; do sleep 0.2; done"

func TestLiveStopWaitsForEvictedContainers(t *testing.T) {
	l := openLive(t)
	// One service for each way in which the listing misleads. All run on node 3, but for the last.
	constraint := l.label(l.TargetSet(1, 3, 4))
	connected := func(name string) swarmspec.Descriptor {
		return l.replicas(name, 1, ignoresSIGTERM, constraint, "node.id=="+l.NodeID(3))
	}
	deleted, unhealthy := connected("deleted"), connected("without-pid")
	deleted.RestartPolicy = &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone}
	unhealthy.Healthcheck = &swarmspec.Healthcheck{Test: []string{"CMD", "false"}, StartPeriodMS: new(int64(600_000))}
	cutOff := l.replicas("cut-off", 1, ignoresSIGTERM, constraint, "node.id=="+l.NodeID(4))
	all := []swarmspec.Descriptor{connected("listed"), deleted, unhealthy, cutOff}
	for _, d := range all {
		l.createWith(d, withGrace(4*time.Second))
	}
	for _, name := range []string{"listed", "deleted", "cut-off"} {
		l.awaitTasks(name, 1, swarm.TaskStateRunning)
	}
	l.awaitTasks("without-pid", 1, swarm.TaskStateStarting)
	l.awaitContainers(3, 3)

	l.Link(4, false)
	l.label(l.TargetSet(2, 3, 4))
	ended := make(chan struct{})
	for _, d := range all {
		go func() {
			defer func() { ended <- struct{}{} }()
			if d.Name == "cut-off" {
				_, err := l.Stop(t.Context(), d.Name, swarmspec.StopOptions{Timeout: 25 * time.Second}) // longer than the inference takes
				assert.ErrorIs(t, err, engine.ErrTimeout)
				assert.ErrorContains(t, err, l.NodeID(4))
				assert.Equal(t, 1, l.containers(4), "the refusal was right")
				return
			}
			_, err := l.Stop(t.Context(), d.Name, swarmspec.StopOptions{Timeout: 2 * time.Minute})
			assert.NoError(t, err, d.Name)
			assert.Zero(t, l.containers(3), d.Name)
		}()
	}
	assert.Zero(t, l.awaitTasks("without-pid", 1, swarm.TaskStateRejected)[0].Status.ContainerStatus.PID)
	for range all {
		<-ended
	}
	assert.Empty(t, l.tasks("deleted"))
}

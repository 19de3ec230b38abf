package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// watch runs WatchNodes until the test ends.
func watch(t *testing.T, e *engine.Engine, changed func()) {
	ended := make(chan error)
	go func() { ended <- e.WatchNodes(t.Context(), changed) }()
	t.Cleanup(func() { assert.ErrorIs(t, <-ended, context.Canceled) })
}

func TestWatchNodesFiresForEventsAndConnections(t *testing.T) {
	t.Parallel()
	lines, calls := make(chan string), make(chan struct{}, 100)
	stream := func(w http.ResponseWriter, r *http.Request) {
		assert.JSONEq(t, `{"type":{"node":true}}`, r.URL.Query().Get("filters"))
		for line := " "; line != ""; {
			fmt.Fprintln(w, line)
			w.(http.Flusher).Flush()
			select {
			case line = <-lines:
			case <-r.Context().Done():
				return
			}
		}
	}
	server := httptest.NewServer(routes{"GET /events": inTurn(stream, answer(500, `{"message":"starting"}`), stream)}.mux(t, "1.41", "1.41"))
	t.Cleanup(server.Close)
	e := engineAt(t, "tcp://"+server.Listener.Addr().String(), engine.Config{})
	watch(t, e, func() { calls <- struct{}{} })

	for _, line := range []string{`{"Type":"node","Action":"update"}`, "", `{"Type":"node","Action":"remove"}`} {
		<-calls
		lines <- line // the empty one ends the stream
	}
	<-calls
	assert.ErrorIs(t, e.WatchNodes(t.Context(), nil), engine.ErrInvalid)
}

func TestLiveWatchNodesSurvivesARestart(t *testing.T) {
	l := openLive(t)
	var onManager, onWorker atomic.Int64
	var drained atomic.Bool // as an agent would see it after a trigger
	manager := engineAt(t, l.Host(2), engine.Config{})
	watch(t, manager, func() {
		if observation, _ := manager.Observe(t.Context()); observation.ManagerSnapshot != nil {
			for _, node := range observation.ManagerSnapshot.Nodes {
				if node.SwarmNodeID == l.NodeID(4) {
					drained.Store(node.Availability == contract.AvailabilityDrain)
				}
			}
		}
		onManager.Add(1)
	})
	watch(t, engineAt(t, l.Host(4), engine.Config{}), func() { onWorker.Add(1) })
	await := func(what string, holds func() bool) {
		l.Await(what, func(context.Context) error { return map[bool]error{false: errors.New("not yet")}[holds()] })
	}
	await("both connections", func() bool { return onManager.Load() > 0 && onWorker.Load() > 0 })

	began := time.Now()
	l.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityDrain })
	await("the drain", drained.Load)
	t.Log("a drain was observed on another manager after", time.Since(began))

	l.HaltNode(2)
	before := onManager.Load()
	l.StartNode(2)
	await("the new connection", func() bool { return onManager.Load() > before })
	l.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityActive })
	await("the end of the drain", func() bool { return !drained.Load() })
	require.EqualValues(t, 1, onWorker.Load(), "a worker has its connection, and no events")
}

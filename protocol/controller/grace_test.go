package controller_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// The bounds of each rule are tested by the exchange vectors, and real agents by the simulation.

// rota is a fleet of 15 whose nodes report in turn, one each fifteenth of the interval.
type rota struct {
	t *testing.T
	controllertest.Clock
	*controller.Controller
	cfg   controller.Config
	fleet *controllertest.Fleet
	tick  time.Duration
	ticks int
}

func newRota(t *testing.T, managers int, freshFor time.Duration) *rota {
	r := &rota{t: t, tick: freshFor / 300}
	r.fleet = controllertest.NewFleet(controllertest.FleetConfig{Managers: managers, Workers: 15 - managers, Now: r.Now})
	r.cfg = controller.Config{Store: controller.NewMemoryStore(), Now: r.Now, FreshFor: freshFor}
	r.restart(0)
	return r
}

// restart replaces the controller, after some ticks without one.
func (r *rota) restart(ticks int) {
	r.Advance(time.Duration(ticks) * r.tick)
	r.ticks += ticks
	r.Controller = newController(r.t, r.cfg)
}

// run lets the nodes whose index heard accepts report. It returns how many ticks saw a ready set of each size,
// with 0 for an unavailable one.
func (r *rota) run(ticks int, heard func(i int) bool) map[int]int {
	sizes := map[int]int{}
	for range ticks {
		r.Advance(r.tick)
		if i := r.ticks % 15; heard(i) {
			require.NoError(r.t, r.fleet.Nodes()[i].Report(r.t.Context(), r.Controller))
		}
		r.ticks++
		sizes[len(read(r.t, r.Controller).Targets)]++
	}
	return sizes
}

func everyNode(int) bool { return true }

func TestNoOutageGivesAPartialSet(t *testing.T) {
	for _, tc := range []struct {
		managers int
		freshFor time.Duration
		local    int // the node that is heard throughout
	}{{1, 5 * time.Minute, -1}, {3, 5 * time.Minute, 0}, {3, 30 * time.Second, -1}} {
		r := newRota(t, tc.managers, tc.freshFor)
		require.Equal(t, map[int]int{0: 14, 15: 61}, r.run(75, everyNode), "a first start")
		for _, length := range []int{100, 280, 287, 294, 301, 360} {
			name := fmt.Sprintf("%+v, for %d ticks", tc, length)
			during := r.run(length, func(i int) bool { return i == tc.local })
			require.Equal(t, length, during[0]+during[15], name)
			after := r.run(15, everyNode)
			require.Equal(t, 15, after[0]+after[15], name)
			require.Equal(t, map[int]int{15: 150}, r.run(150, everyNode), name)
		}
	}
}

// Each run of the controller but the last is just long enough to hear the managers.
func TestCrashingControllerGivesNoPartialSet(t *testing.T) {
	for _, outages := range [][]int{{360, 87}, {360, 42}, {360, 42, 42, 102}, {255, 87}, {240, 42}} {
		r := newRota(t, 3, 5*time.Minute)
		r.run(90, everyNode)
		for _, length := range outages {
			r.restart(length)
			sizes := r.run(3, everyNode)
			require.Equal(t, 3, sizes[0]+sizes[15], outages)
		}
		sizes := r.run(12, everyNode)
		require.Equal(t, 12, sizes[0]+sizes[15], outages)
		require.Equal(t, map[int]int{15: 90}, r.run(90, everyNode), outages)
	}
}

func TestRestartDelaysOnlyAChangedSet(t *testing.T) {
	r := newRota(t, 1, 5*time.Minute)
	allButOne := func(i int) bool { return i != 9 }
	r.run(90, allButOne)
	before := read(t, r.Controller).Generation
	r.restart(45)
	require.Equal(t, map[int]int{14: 15}, r.run(15, allButOne))
	require.Equal(t, before, read(t, r.Controller).Generation)

	r.fleet.Nodes()[4].Drain()
	require.Equal(t, map[int]int{0: 45}, r.run(45, allButOne))
	require.Len(t, explain(t, r.Controller).Awaited, 1)
	require.Equal(t, map[int]int{13: 30}, r.run(30, allButOne))

	r.restart(15) // as when a second controller joins the first
	r.fleet.Nodes()[5].Drain()
	require.Equal(t, map[int]int{12: 30}, r.run(30, allButOne))
}

func TestNodeWithoutAnAgentIsAwaitedForAMinute(t *testing.T) {
	r := newRota(t, 1, 5*time.Minute)
	allButOne := func(i int) bool { return i != 9 }
	require.Equal(t, map[int]int{0: 60}, r.run(60, allButOne))
	e := explain(t, r.Controller)
	require.Equal(t, contract.UnavailableReasonStale, e.TargetSet.Reason)
	require.Len(t, e.Awaited, 1)
	require.Equal(t, "host-00009", e.Awaited[0].Node.NodeName)
	require.Equal(t, map[int]int{14: 600}, r.run(600, allButOne))
	require.Empty(t, explain(t, r.Controller).Awaited)
}

func TestNothingDelaysASettledCluster(t *testing.T) {
	r := newRota(t, 3, 5*time.Minute)
	r.run(15, everyNode)
	nodes := r.fleet.Nodes()
	r.fleet.Add(contract.SwarmRoleWorker) // it never gets an agent
	nodes[4].Drain()
	nodes[5].Lose()
	sizes := r.run(600, func(i int) bool { return i != 5 && i != 6 && (i != 2 || r.ticks < 30) }) // two agents die
	require.Zero(t, sizes[0])
	require.Len(t, read(t, r.Controller).Targets, 11)
}

func TestWatcherSeesTheWaitEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController(t, controller.Config{})
		w := watch(t, c)
		time.Sleep(123 * time.Millisecond) // so that the end falls between two polls
		accept(t, c, node("n1"), manager(t, "m1", listed("m1"), listed("w1")).Stamped("s", 1, now()))
		time.Sleep(time.Minute - time.Millisecond)
		require.Empty(t, w.holds().Targets)
		time.Sleep(time.Millisecond)
		require.Len(t, w.holds().Targets, 1)
	})
}

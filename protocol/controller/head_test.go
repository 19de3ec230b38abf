package controller_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/validate"
)

var seeds = flag.Uint64("seeds", 150, "how many random histories TestRefreshEqualsFullDerivation runs")

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// call is a submit, a forget if it has no observation, or a read if it has no node either.
type call struct {
	now         time.Time
	nodeID      string
	observation *contract.ObservationV2
}

// answer is the part of a call's result that must not depend on how it was reached.
type answer struct {
	Code       contract.RejectionCode
	At         contract.Millis
	Generation int64
	Reason     contract.UnavailableReason
	Digest     contract.Digest
}

func answerOf(set contract.TargetSet) answer {
	return answer{At: set.ChangedAt, Generation: set.Generation, Reason: set.Reason, Digest: set.TargetSetDigest}
}

func (k call) on(c *controller.Controller) (answer, error) {
	ctx := context.Background()
	if k.observation != nil {
		r, err := c.SubmitObservationV2(ctx, node(k.nodeID), *k.observation)
		return answer{Code: r.Code, At: r.AcceptedAt, Generation: r.TargetGenerationAtAcceptance}, err
	}
	var set contract.TargetSet
	var err error
	if k.nodeID == "" {
		set, err = c.TargetSet(ctx, "prod")
	} else {
		set, err = c.Forget(ctx, node(k.nodeID))
	}
	return answerOf(set), errors.Join(err, validate.Check(set))
}

// inFull answers with the pure functions, and derives after every acceptance.
func (k call) inFull(t *testing.T, cluster *controller.ClusterState) answer {
	var decision controller.Decision
	if k.observation == nil {
		delete(cluster.Nodes, k.nodeID)
	} else {
		report, err := controller.NewReport(*k.observation)
		require.NoError(t, err)
		decision = cluster.Accept(k.nodeID, report, k.now)
		if decision.Code != "" {
			return answer{Code: decision.Code}
		}
		if decision.Replay {
			return answer{At: decision.State.AcceptedAt, Generation: decision.State.Generation}
		}
		cluster.Nodes[k.nodeID] = decision.State
	}
	set, generation, err := controller.Derive(*cluster, k.now)
	require.NoError(t, err)
	if cluster.Generation = generation; k.observation == nil {
		return answerOf(set)
	}
	decision.State.Generation = generation.Number
	cluster.Nodes[k.nodeID] = decision.State
	return answer{At: decision.State.AcceptedAt, Generation: generation.Number}
}

// history makes up calls. Its times are on a grid, give or take 1 ms, so that they hit the bounds.
type history struct {
	r            *rand.Rand
	cluster      controller.ClusterState
	observations map[string][]contract.ObservationV2 // the usual one first
	now          contract.Millis
}

func (h *history) next() call {
	const step = 10_000
	h.now += step * pick[contract.Millis](h.r, 0, 1, 1, 1, 2, 2, 3, 6)
	now := h.now + pick[contract.Millis](h.r, 0, 0, 0, -1, 1)
	if h.r.IntN(3) == 0 { // this controller's clock is off
		now += step * pick[contract.Millis](h.r, -1, -3, -4, -7, -10, -20, -27, -30, -33, 3, 7, 20, 27, 30)
	}
	k := call{now: now.Time(), nodeID: pick(h.r, "m1", "w1", "w2")}
	switch kind := h.r.IntN(30); {
	case kind == 0:
		return k
	case kind < 7:
		return call{now: k.now}
	}
	seen := h.observations[k.nodeID][pick(h.r, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1)]
	observedAt := now + step*pick[contract.Millis](h.r, 0, 0, 0, 0, 3, -10, -29)
	k.observation = new(seen.Stamped("s", h.cluster.Nodes[k.nodeID].Report.Sequence+1, observedAt))
	return k
}

// Two controllers with erratic clocks share a store, and the second often makes a whole call just before
// the first commits. Every answer must be the one that deriving in full gives for the order of the commits.
func TestRefreshEqualsFullDerivation(t *testing.T) {
	observations := map[string][]contract.ObservationV2{
		"m1": {manager(t, "m1", listed("m1"), listed("w1"), listed("w2")), manager(t, "m1", listed("m1"), listed("w1"))},
		"w1": {worker("w1"), contract.NewObservationV2NotMember()},
		"w2": {worker("w2"), worker("w1")},
	}
	var refreshes, overtaken int
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		freshFor := pick(r, 5*time.Minute, 5*time.Minute, 100*time.Second)
		h := &history{r: r, observations: observations, now: epoch}
		h.cluster = controller.ClusterState{ClusterID: "prod", Nodes: map[string]controller.NodeState{}, FreshFor: freshFor}
		var outer, inner call
		store := newSpy()
		first := newController(t, controller.Config{Store: store, FreshFor: freshFor, Now: func() time.Time { return outer.now }})
		second := newController(t, controller.Config{Store: store.Store, FreshFor: freshFor, Now: func() time.Time { return inner.now }})

		for i := range 100 {
			outer, inner = h.next(), h.next()
			var innerAnswer *answer
			var innerErr error
			store.before = func(_ context.Context, call string) error {
				if call == "commit" && innerAnswer == nil && r.IntN(2) == 0 {
					innerAnswer = new(answer)
					*innerAnswer, innerErr = inner.on(second)
				}
				return nil
			}
			lists, commits := store.lists.Load(), store.commits.Load()
			outerAnswer, err := outer.on(first)
			require.NoError(t, err)
			require.NoError(t, innerErr)
			if innerAnswer != nil {
				overtaken++
				require.Equal(t, inner.inFull(t, &h.cluster), *innerAnswer, "seed %d, inside call %d", seed, i)
			}
			require.Equal(t, outer.inFull(t, &h.cluster), outerAnswer, "seed %d, call %d", seed, i)
			if store.lists.Load() == lists && store.commits.Load() > commits {
				refreshes++
			}
		}
	}
	require.Greater(t, refreshes, 10*int(*seeds), "too few reports were refreshes")
	require.Greater(t, overtaken, 10*int(*seeds), "too few commits were overtaken")
}

// A full derivation judged a report by a time that was replaced before its commit.
func TestRefreshDefeatsTheDerivationThatMissedIt(t *testing.T) {
	for name, tc := range map[string]struct {
		refreshAt, deriveAt time.Duration
		want                contract.TargetSetState
	}{
		"judged expired, then refreshed":                  {260 * time.Second, 310 * time.Second, contract.TargetSetStateReady},
		"judged fresh, then moved out of a clock's reach": {260 * time.Second, -100 * time.Second, contract.TargetSetStateUnavailable},
		"judged fresh, then replaced by a derivation":     {280 * time.Second, -25 * time.Second, contract.TargetSetStateUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			var steady, odd clock
			store, seen := newSpy(), manager(t, "m1", listed("m1"))
			refresher := newController(t, controller.Config{Store: store.Store, Now: steady.Now})
			deriver := newController(t, controller.Config{Store: store, Now: odd.Now})
			// The generation begins a minute before the epoch, and the last full derivation is at the epoch.
			steady.Advance(-time.Minute)
			accept(t, refresher, node("n1"), seen.Stamped("earlier", 1, steady.millis()))
			steady.Advance(time.Minute)
			accept(t, refresher, node("n1"), seen.Stamped("s", 1, epoch))
			accept(t, refresher, node("n3"), worker("w3").Stamped("s", 1, epoch))
			steady.Advance(tc.refreshAt)
			odd.Advance(tc.deriveAt)
			store.before = func(ctx context.Context, call string) (err error) {
				if call == "commit" {
					_, err = refresher.SubmitObservationV2(ctx, node("n1"), seen.Stamped("s", 2, steady.millis()))
				}
				return err
			}
			receipt := accept(t, deriver, node("n2"), worker("w1").Stamped("s", 1, odd.millis()))
			set := read(t, deriver)
			require.Equal(t, tc.want, set.State)
			require.Equal(t, set.Generation, receipt.TargetGenerationAtAcceptance)
			require.EqualValues(t, 3, store.commits.Load(), "one that lost, one for the turn, and one that won")
		})
	}
}

// Each node's reports go to the two controllers in turn, so their times go back and forth.
func TestPermittedSkewRarelyCausesADerivation(t *testing.T) {
	const size, rounds = 50, 80
	for _, skew := range []time.Duration{0, 16 * time.Second, 30 * time.Second} {
		for _, agentsAhead := range []time.Duration{0, skew} {
			var at controllertest.Clock
			store := newSpy()
			ahead := func(by time.Duration) func() time.Time { return func() time.Time { return at.Now().Add(by) } }
			pair := [2]*controller.Controller{
				newController(t, controller.Config{Store: store, Now: at.Now}),
				newController(t, controller.Config{Store: store, Now: ahead(skew)}),
			}
			fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: size - 3, Now: ahead(agentsAhead)})
			nodes := fleet.Nodes()
			retired := fleet.Add(contract.SwarmRoleWorker) // its report expires midway, which changes no set
			retired.Drain()
			require.NoError(t, fleet.Report(t.Context(), pair[1]))
			before := store.lists.Load()
			for round := range rounds {
				for i, n := range nodes {
					at.Advance(reportEvery / size)
					require.NoError(t, n.Report(t.Context(), pair[(round+i)%2]))
				}
			}
			require.LessOrEqual(t, store.lists.Load()-before, int64(10), "of 4,000 reports, with a skew of %v", skew)
		}
	}
}

func TestSteadyStateRarelyReadsTheCluster(t *testing.T) {
	const size, rounds = 50, 80
	store := newSpy()
	s := newSteadyCluster(t, size, store, &roundTrips{})
	before, lists := store.calls(), store.lists.Load()
	for range rounds {
		s.reportOnce()
	}
	lists = store.lists.Load() - lists
	require.LessOrEqual(t, lists, int64(5), "20 minutes need one full derivation every 270 s")
	require.Equal(t, 2*size*rounds+lists, store.calls()-before, "every report is one Get and one Commit")
}

func TestAnotherFreshForDerivesInFull(t *testing.T) {
	var at clock
	store := controller.NewMemoryStore()
	long := newController(t, controller.Config{Store: store, Now: at.Now})
	accept(t, long, node("n1"), manager(t, "m1", listed("m1")).Stamped("s", 1, epoch))
	accept(t, long, node("n2"), worker("w1").Stamped("s", 1, epoch))
	at.Advance(time.Minute)
	short := newController(t, controller.Config{Store: store, Now: at.Now, FreshFor: time.Minute})
	receipt := accept(t, short, node("n2"), worker("w1").Stamped("s", 2, at.millis()))
	require.EqualValues(t, at.millis(), receipt.TargetGenerationAtAcceptance, "the manager's report has expired")
}

package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

const defaultSeeds = 6

var (
	firstSeed = flag.Uint64("sim.first", 1, "the first seed of the simulation")
	seeds     = flag.Uint64("sim.seeds", defaultSeeds, "how many seeds to run")
	showTrace = flag.Bool("sim.trace", false, "log every event")
)

// run simulates one seed. Session ids and jitter come from crypto/rand, so the seed decides those too.
func run(t *testing.T, seed uint64, sc scenario) (w *world) {
	seedCryptoRand(t, seed)
	synctest.Test(t, func(*testing.T) { w = simulate(seed, sc) })
	return w
}

// scenarioOf gives every third seed a store that loses writes. The others have the stronger promises checked throughout.
func scenarioOf(seed uint64) scenario { return scenario{lossy: seed%3 == 0} }

func TestSimulation(t *testing.T) {
	counts := map[string]int{}
	traces := map[string]bool{}
	var slowest time.Duration
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		w := run(t, seed, scenarioOf(seed))
		if *showTrace {
			t.Log("\n" + strings.Join(w.trace, "\n"))
		}
		if len(w.judge.violations) > 0 {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(w.judge.violations, "\n"))
		}
		if w.counts[permittedRepeat] > 0 {
			t.Logf("seed %d: %s", seed, permittedRepeat)
		}
		for event, n := range w.counts {
			counts[event] += n
		}
		traces[strings.Join(w.trace, "\n")] = true
		slowest = max(slowest, slices.Max(slices.Collect(maps.Values(w.judge.recovered))))
	}

	assert.Len(t, traces, int(*seeds), "two seeds gave one run")

	var summary strings.Builder
	for _, event := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&summary, "\n%9d %s", counts[event], event)
	}
	t.Logf("%d seeds; the slowest recovery took %v%s", *seeds, slowest.Round(time.Second), &summary)
	if *seeds < defaultSeeds {
		return
	}
	for _, event := range []string{
		"lost request", "lost reply", "late request", "late reply", "duplicate", "twin", "swapped reply", "partition", "election",
		"agent restart", "agent crash loop", "controller restart", "store stall", "store error", "store panic", "commit lost a race",
		"store emptied", "store restored", "store failed over", "damaged snapshot", "damaged node", "damaged head", "damaged actions",
		"agent clock step", "controller clock step", "step of all clocks",
		"receipt accepted", "receipt sequence-stale", "receipt session-retired", "receipt observation-too-old",
		"receipt observation-from-future", "receipt observation-time-not-advancing", "receipt acceptance-race",
		"generation ready", "generation unavailable",
		"action ran", "action cancelled", "action left succeeded", "result after a reboot",
	} {
		assert.NotZero(t, counts[event], "the runs prove little without a %q", event)
	}
}

func TestSeedDecidesTheRun(t *testing.T) {
	trace := func() []string { return run(t, *firstSeed, scenario{lossy: true}).trace }
	assert.Equal(t, trace(), trace(), "one seed gave two runs")
}

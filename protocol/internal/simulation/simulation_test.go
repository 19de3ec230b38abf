package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

const defaultSeeds = 8

var (
	firstSeed = flag.Uint64("sim.first", 1, "the first seed of the simulation")
	seeds     = flag.Uint64("sim.seeds", defaultSeeds, "how many seeds to run")
	showTrace = flag.Bool("sim.trace", false, "log every event")
)

// run simulates one seed. Session ids and jitter come from crypto/rand, so the seed decides those too.
func run(t *testing.T, seed uint64, store controller.Store) (w *world) {
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(*testing.T) { w = simulate(seed, store) })
	return w
}

func TestSimulation(t *testing.T) {
	counts := map[string]int{}
	var slowest time.Duration
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		w := run(t, seed, controller.NewMemoryStore())
		if *showTrace {
			t.Log("\n" + strings.Join(w.trace, "\n"))
		}
		if len(w.judge.violations) > 0 {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(w.judge.violations, "\n"))
		}
		if w.counts[lawfulRepeat] > 0 {
			t.Logf("seed %d: %s", seed, lawfulRepeat)
		}
		for event, n := range w.counts {
			counts[event] += n
		}
		slowest = max(slowest, slices.Max(slices.Collect(maps.Values(w.judge.recovered))))
	}

	var summary strings.Builder
	for _, event := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&summary, "\n%9d %s", counts[event], event)
	}
	t.Logf("%d seeds; the slowest recovery took %v%s", *seeds, slowest.Round(time.Second), &summary)
	if *seeds < defaultSeeds {
		return
	}
	for _, event := range []string{
		"lost request", "lost reply", "late request", "late reply", "duplicate", "twin", "swapped reply", "partition",
		"agent restart", "agent crash loop", "controller restart", "store stall", "store error", "commit lost a race",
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
	trace := func(seed uint64) []string { return run(t, seed, controller.NewMemoryStore()).trace }
	first := trace(*firstSeed)
	assert.True(t, slices.Equal(first, trace(*firstSeed)), "one seed gave two runs")
	assert.False(t, slices.Equal(first, trace(*firstSeed+1)), "two seeds gave one run")
}

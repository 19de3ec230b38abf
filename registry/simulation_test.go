package registry_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

var histories = flag.Uint64("histories", 200, "how many random histories the simulation plays")

// simulate plays histories until one breaks a guarantee. The bubble keeps the
// sessions' own timers from firing, so the seed alone decides what happens.
func simulate(t *testing.T, newServer func() registry.Backend) (counts tally, err error) {
	counts = tally{}
	for seed := uint64(0); seed < *histories && err == nil; seed++ {
		synctest.Test(t, func(*testing.T) {
			if err = newWorld(seed, newServer(), counts).run(); err != nil {
				err = fmt.Errorf("seed %d: %w", seed, err)
			}
		})
	}
	return counts, err
}

func TestSimulationKeepsTheGuarantees(t *testing.T) {
	t.Parallel()
	counts, err := simulate(t, func() registry.Backend { return registry.NewMemoryBackend() })
	require.NoError(t, err)
	for _, event := range []string{
		"call lost", "reply lost", "call delayed", "call repeated", "crash during a call", "bucket added",
		"quarantine seen", "served at the end", "namespaces: <nil>", "close: <nil>", "sweep: <nil>",
		"register: conflict", "heartbeat: conflict", "heartbeat: displaced",
		"heartbeat: drain deadline reached",
	} {
		assert.GreaterOrEqual(t, counts[event], 10, event)
	}
	t.Log(counts)
}

// without returns a memory backend that lacks a rule. Before each call it erases
// from bindepochs what the rule would have read.
func without(erase func(call registry.Call, epochs map[string]string)) func() registry.Backend {
	return func() registry.Backend {
		memory := registry.NewMemoryBackend()
		return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if call.Script != registry.ScriptLookup {
				key := format.Keys("swarmpact", bucketOf(call), format.Epochs)[0]
				registry.StoreOf(memory).Edit(key, func(epochs map[string]string) { erase(call, epochs) })
			}
			return runOne(ctx, memory, call)
		})
	}
}

func TestSimulationCatchesTheRemovalOfHeldUntil(t *testing.T) {
	t.Parallel()
	_, err := simulate(t, without(func(_ registry.Call, epochs map[string]string) {
		maps.DeleteFunc(epochs, func(member, _ string) bool { return strings.HasPrefix(member, "/") })
	}))
	require.ErrorIs(t, err, errSplit)
	t.Log(err)
}

func TestSimulationCatchesTheRemovalOfTheSinceGuard(t *testing.T) {
	t.Parallel()
	// With no stored entry to compare, mirror overwrites every field it is given.
	_, err := simulate(t, without(func(call registry.Call, epochs map[string]string) {
		if call.Script == registry.ScriptMirror {
			for field := range format.ParseObject(call.Args[3]) {
				delete(epochs, field)
			}
		}
	}))
	require.ErrorIs(t, err, errSplit)
	t.Log(err)
}

func TestSimulationCatchesBucketsThatStayApart(t *testing.T) {
	t.Parallel()
	_, err := simulate(t, func() registry.Backend {
		memory := registry.NewMemoryBackend()
		return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if call.Script == registry.ScriptHeartbeat && bucketOf(call) == 1 {
				return registry.Result{Reply: []string{"ok"}}
			}
			return runOne(ctx, memory, call)
		})
	})
	require.ErrorIs(t, err, errDiverged)
}

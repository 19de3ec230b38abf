package registry_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

var histories = flag.Uint64("histories", 100, "how many random histories the simulation plays")

// simulate plays histories until one breaks a guarantee. The bubble keeps the
// sessions' own timers from firing, so the seed alone decides what happens.
func simulate(t *testing.T, histories uint64, newSetting func(t *testing.T, seed uint64) setting) (counts tally, err error) {
	counts = tally{}
	for seed := uint64(0); seed < histories && err == nil; seed++ {
		synctest.Test(t, func(t *testing.T) {
			if err = newWorld(seed, newSetting(t, seed), counts).run(); err != nil {
				err = fmt.Errorf("seed %d: %w", seed, err)
			}
		})
	}
	return counts, err
}

// inMemory has failovers in two histories of three.
func inMemory(_ *testing.T, seed uint64) setting {
	return setting{storage: memoryStorage(), prefix: "p", failovers: seed%3 > 0}
}

func TestSimulationKeepsTheGuarantees(t *testing.T) {
	t.Parallel()
	counts, err := simulate(t, *histories, inMemory)
	require.NoError(t, err)
	for _, event := range []string{
		"call lost", "reply lost", "call delayed", "call repeated", "crash during a call", "bucket added",
		"quarantine seen", "served at the end", "namespaces: <nil>", "close: <nil>", "sweep: <nil>",
		"register: conflict", "heartbeat: conflict", "heartbeat: displaced", "heartbeat: drain deadline reached",
		"gc", "prune", "bucket 0 lost writes", "a mirror lost writes", "overlap after bucket 0 lost writes",
	} {
		assert.GreaterOrEqual(t, counts[event], 10, event)
	}
	t.Log(counts)
}

// tamper may change a call or the bindepochs of its bucket before the call runs.
type tamper func(call *registry.Call, epochs map[string]string)

// Each rule is taken away in turn, and the simulation must notice.
func TestSimulationCatchesAMissingRule(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tamper tamper
		want   []error // any of them
	}{
		"heldUntil": {func(_ *registry.Call, epochs map[string]string) {
			maps.DeleteFunc(epochs, func(member, _ string) bool { return strings.HasPrefix(member, "/") })
		}, []error{errSplit}},
		"a mirror keeps the later entry": {func(call *registry.Call, epochs map[string]string) {
			if call.Script == registry.ScriptMirror {
				for field := range format.ParseObject(call.Args[3]) {
					delete(epochs, field)
				}
			}
		}, []error{errSplit}},
		"renewals replace a wrong binding": {func(call *registry.Call, epochs map[string]string) {
			if call.Script == registry.ScriptMirror && epochs["h/a"] != "" && epochs["h/b"] != "" {
				call.Script, call.Args = registry.ScriptHeartbeat, []string{call.Args[0], call.Args[1], `{"bindings":{},"epochs":{}}`}
			}
		}, []error{errSplit, errDiverged}},
		"one clock": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptTime {
				call.Script = "absent"
			}
		}, []error{errSplit, errDiverged}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := simulate(t, 2000, func(t *testing.T, seed uint64) setting {
				on := inMemory(t, seed)
				on.storage.Backend = tampered(on.storage.Backend, c.tamper)
				return on
			})
			require.True(t, slices.ContainsFunc(c.want, func(want error) bool { return errors.Is(err, want) }), "got %v", err)
			t.Log(err)
		})
	}
}

func tampered(memory registry.Backend, change tamper) registry.Backend {
	return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
		if call.Script != registry.ScriptLookup {
			key := format.Keys("p", bucketOf(call), format.Epochs)[0]
			registry.StoreOf(memory).Edit(key, func(epochs map[string]string) { change(&call, epochs) })
		}
		return runOne(ctx, memory, call)
	})
}

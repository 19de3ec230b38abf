package registry_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

var histories = flag.Uint64("histories", 50, "how many random histories the simulation plays")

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
		"heartbeat of a drained session", "heartbeat: session was away too long", "sweep started", "prune", "swap",
		"bucket 0 lost writes", "a mirror lost writes", "overlap after bucket 0 lost writes",
	} {
		assert.GreaterOrEqual(t, counts[event], 10, event)
	}
	t.Log(counts)
}

func TestSimulationOnRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	counts, err := simulate(t, *histories/50, func(t *testing.T, seed uint64) setting {
		client := redis.NewClient(&redis.Options{Addr: server.Addr()}) // it must live in the bubble
		t.Cleanup(func() { _ = client.Close() })
		return setting{storage: redisStorage(client), prefix: fmt.Sprint("seed", seed), failovers: true}
	})
	require.NoError(t, err)
	for _, event := range []string{"quarantine seen", "served at the end", "heartbeat: displaced", "prune", "swap"} {
		assert.Positive(t, counts[event], event)
	}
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
		}, []error{errSplit, errDiverged, errMissed}},
		"one clock": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptTime { // its reply is then empty, as for a refusal
				call.Script = registry.ScriptSwap
			}
		}, []error{errSplit, errDiverged, errMissed}},
		"a drain is kept": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptDrain && call.Args[2] != "" { // a sweep takes it for a corrupt one
				call.Script, call.Args = registry.ScriptSwap, []string{call.Args[0], "", "{}"}
			}
		}, []error{errUndrained}},
		"times are rewound": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptSwap && strings.HasSuffix(call.Keys[0], format.Epochs) {
				call.Args = nil
			}
		}, []error{errQuarantine}},
		"new buckets are filled first": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptSwap && len(call.Args) > 0 && call.Args[0] == format.Current {
				settings := format.ParseSettings(call.Args[2])
				settings.Filled = settings.Buckets
				call.Args = []string{call.Args[0], call.Args[1], settings.String()}
			}
		}, []error{errMissed}},
		"metadata is put back": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptCheckIn {
				call.Keys = []string{call.Keys[0], call.Keys[1], "everyone", call.Keys[3]}
			}
		}, []error{errMetadata}},
		"sessions sweep": {func(call *registry.Call, _ map[string]string) {
			if call.Script == registry.ScriptScan {
				call.Keys = []string{"p:{p.0}:empty"}
			}
		}, []error{errLeak, errDiverged}},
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
	registry.StoreOf(memory).Edit("everyone", func(metadata map[string]string) {
		for i := range 100 {
			metadata[fmt.Sprint("own-", i)] = "1"
		}
	})
	return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
		if call.Script != registry.ScriptLookup {
			key := format.Keys("p", bucketOf(call), format.Epochs)[0]
			registry.StoreOf(memory).Edit(key, func(epochs map[string]string) { change(&call, epochs) })
		}
		return runOne(ctx, memory, call)
	})
}

// Here the sessions' own timers run, on default settings. One bucket is down for
// a random time, and every worker must be found there soon after.
func TestSimulationOfOutages(t *testing.T) {
	t.Parallel()
	for seed := range *histories {
		synctest.Test(t, func(t *testing.T) {
			random, memory := rand.New(rand.NewPCG(seed, 0)), registry.NewMemoryBackend()
			bucket, down, renewals := random.IntN(2), new(atomic.Bool), new(atomic.Int64)
			r := must(registry.New(registry.Config{Buckets: 2, Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
				if down.Load() && bucketOf(call) == bucket {
					return registry.Result{Err: errLost}
				}
				if call.Script == registry.ScriptHeartbeat {
					renewals.Add(1)
				}
				return runOne(ctx, memory, call)
			})}))
			session, began := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a"))), time.Now()
			defer session.Close(t.Context())
			time.Sleep(time.Duration(random.Int64N(int64(10 * time.Second))))
			down.Store(true)
			time.Sleep(20*time.Second + time.Duration(random.Int64N(int64(3*time.Minute))))
			down.Store(false)
			time.Sleep(500 * time.Millisecond)
			require.Equal(t, []string{"w1"}, serving(r, bucket), "seed %d", seed)
			require.LessOrEqual(t, renewals.Load(), int64(time.Since(began)/(10*time.Second)), "a mirror's outage adds no load on bucket 0")
		})
	}
}

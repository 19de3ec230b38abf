package registry_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

var errUnknownScript = errors.New("unknown script")

// firstReleaseBackend runs the frozen scripts of the first release, and knows no others.
func firstReleaseBackend(client *redis.Client) registry.Backend {
	const folder = "testdata/first-release/"
	read := func(name string) string { return string(must(os.ReadFile(folder + name))) }
	include, scripts := regexp.MustCompile(`--#include \S+`), map[registry.Script]*redis.Script{}
	for _, path := range must(filepath.Glob(folder + "*.lua")) {
		name := filepath.Base(path)
		source := include.ReplaceAllStringFunc(read(name), func(line string) string { return read(strings.Fields(line)[1]) })
		scripts[registry.Script(strings.TrimSuffix(name, ".lua"))] = redis.NewScript(source)
	}
	return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
		if scripts[call.Script] == nil {
			return registry.Result{Err: errUnknownScript}
		}
		cmd := scripts[call.Script].Run(ctx, client, call.Keys, call.Args)
		if text, ok := cmd.Val().(string); ok {
			return registry.Result{Reply: []string{text}}
		}
		reply, err := cmd.StringSlice()
		return registry.Result{Reply: reply, Err: err}
	})
}

// firstReleaseSession makes one session renew its lease as that release did:
// once a bucket has acknowledged a mirror, it gets heartbeats.
type firstReleaseSession struct {
	registry.Backend
	report   string // bucket 0's last heartbeat reply
	mirrored [simBuckets]bool
}

func (s *firstReleaseSession) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if call.Script == registry.ScriptRegister {
			s.mirrored = [simBuckets]bool{}
		} else if call.Script == registry.ScriptMirror && s.mirrored[bucketOf(call)] {
			calls[i].Script, calls[i].Args = registry.ScriptHeartbeat, []string{call.Args[0], call.Args[1], s.report}
		}
	}
	results := s.Backend.Run(ctx, calls)
	for i, call := range calls {
		switch {
		case results[i].Err != nil:
		case call.Script == registry.ScriptMirror:
			s.mirrored[bucketOf(call)] = true
		case call.Script == registry.ScriptHeartbeat && bucketOf(call) == 0:
			s.report = results[i].Reply[0]
		}
	}
	return results
}

func TestSimulationOfBothReleasesOnOneRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	counts, err := simulate(t, *histories/20, func(t *testing.T, seed uint64) setting {
		client := redis.NewClient(&redis.Options{Addr: server.Addr()}) // it must live in the bubble
		t.Cleanup(func() { _ = client.Close() })
		return setting{storage: redisStorage(client), prefix: fmt.Sprint("seed", seed), firstRelease: firstReleaseBackend(client)}
	})
	require.NoError(t, err)
	for _, event := range []string{"quarantine seen", "served at the end", "heartbeat: displaced", "register: conflict", "gc", "prune"} {
		assert.Positive(t, counts[event], event)
	}
}

// A long list has flags and a large bucket is swept in slices, neither of which
// the first release knows.
func TestBothReleasesShareALargeBucket(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	current := newSite(t, redisStorage(client), "p")
	first := must(registry.New(registry.Config{
		Backend: firstReleaseBackend(client), Prefix: "p", Buckets: 3, LeaseTTL: lease, Now: current.now,
	}))
	releases, ctx := []*registry.Registry{first, current.Registry}, t.Context()
	current.seed(300, 10, "/many")

	sessions, ids := current.registerLongList(releases...)
	sweepAndLookUp := func(sweeper *registry.Registry) {
		require.NoError(t, sweeper.Sweep(ctx))
		for _, gateway := range releases {
			for bucket := range 3 {
				require.Equal(t, ids, idsOf(must(lookupAll(gateway, "/a", bucket))))
			}
		}
	}
	for _, sweeper := range releases {
		current.wait(lease/3, sessions...)
		// The first release closes without deleting the flag, which must not hide a successor.
		last := worker(ids[len(ids)-1], "blue", 1, "/a")
		require.NoError(t, must(first.Register(ctx, last)).Close(ctx))
		require.Contains(t, current.hash(0, "ns_workers"), "h/a "+last.SessionID)
		must(current.Register(ctx, last))
		sweepAndLookUp(sweeper)
	}

	// No register comes now: one of the first release would sweep the bucket itself.
	current.advance(3 * lease)
	current.wait(lease/3, sessions...)
	require.Len(t, current.hash(0, "workers"), 300+len(ids))
	sweepAndLookUp(current.Registry)
	require.Len(t, current.hash(0, "workers"), len(ids))
}

// A backend written for the first release has neither time nor size.
func TestBackendOfTheFirstReleaseStillWorks(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	on := redisStorage(client)
	on.Backend = firstReleaseBackend(client)
	for name, test := range map[string]func(*site){
		"lookup": testLookup, "displacement": testDisplacement, "drain": testDrain, "raise": testRaiseBuckets,
		"sweep": testSweep, "lost-takeover": testBucketZeroLosesATakeover, "mirror-behind": testMirrorLosesATakeover,
	} {
		t.Run(name, func(t *testing.T) { test(newSite(t, on, name)) })
	}

	log, logger := newLog()
	r := must(registry.New(registry.Config{Backend: on, Buckets: 2, Logger: logger}))
	session := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))
	defer session.Close(t.Context())
	require.WithinDuration(t, time.Now(), session.Worker().ExpiresAt, time.Minute)
	require.Equal(t, []string{"w1"}, serving(r, 1))
	require.NoError(t, r.Sweep(t.Context()))
	require.Equal(t, 1, strings.Count(log.String(), "\n"), log.String())
	require.Contains(t, log.String(), "using the local clock")
}

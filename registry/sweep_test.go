package registry_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// seed registers workers on bucket 0, each with a client of its own. Batches of
// calls are far quicker than sessions.
func (s *site) seed(workers, perNamespace int, namespace string) {
	s.Helper()
	keys := format.Keys(s.prefix, 0, "workers", "ns_workers", "client_config", "bindings", "bindepochs", "client_metadata")
	calls := make([]registry.Call, workers)
	for i := range calls {
		record := fmt.Sprintf(`{"sessionId":"w%[1]s%[2]d","clientId":"c%[1]s%[2]d","hostname":"h","env":"blue","namespaces":["%[1]s/%[3]d"],"metadata":1}`,
			namespace, i, i/perNamespace)
		args := []string{record, format.Digits(s.now().UnixMilli()), format.Digits(lease.Milliseconds()), "0", "1"}
		calls[i] = registry.Call{Script: registry.ScriptRegister, Keys: keys, Args: args}
	}
	require.NoError(s, runOne(s.Context(), s.storage, calls[0]).Err) // loads the script
	for batch := range slices.Chunk(calls[1:], 100) {
		for _, result := range s.storage.Run(s.Context(), batch) {
			require.NoError(s, result.Err)
		}
	}
}

// registerLongList fills /a with enough long IDs for its list to get flags. The registries take turns.
func (s *site) registerLongList(registries ...*registry.Registry) (sessions []*registry.Session, ids []string) {
	for i := range 24 {
		ids = append(ids, fmt.Sprintf("%0240d", i))
		sessions = append(sessions, must(registries[i%len(registries)].Register(s.Context(), worker(ids[i], "blue", 1, "/a"))))
	}
	return sessions, ids
}

func (s *site) dump(bucket int) (hashes []map[string]string) {
	for _, name := range allHashes {
		hashes = append(hashes, s.hash(bucket, name))
	}
	return hashes
}

func (s *site) call(script registry.Script, hashes []string, args ...string) []string {
	s.Helper()
	result := runOne(s.Context(), s.storage, registry.Call{Script: script, Keys: format.Keys(s.prefix, 0, hashes...), Args: args})
	require.NoError(s, result.Err)
	return result.Reply
}

func testSweepOfManySlices(s *site) {
	s.seed(1200, 1, "/n")
	require.Len(s, must(s.List(s.Context(), registry.ListOptions{})), 1200)

	s.advance(4 * lease)
	calls := s.record()
	require.NoError(s, s.Sweep(s.Context()))
	for _, name := range []string{"workers", "ns_workers", "bindings"} {
		require.Empty(s, s.hash(0, name))
	}
	require.Len(s, s.hash(0, "bindepochs"), 1, "only since is left")
	require.NoError(s, s.Sweep(s.Context()))
	require.Empty(s, s.hash(0, "client_metadata"))
	for _, call := range *calls {
		require.Less(s, len(call.Args), 600)
		require.False(s, call.Script == registry.ScriptForget || call.Script == registry.ScriptGC && bucketOf(call) == 0)
	}
}

func testSweepInSlicesDoesWhatGCDoes(s *site) {
	ctx := s.Context()
	s.seed(200, 3, "/dead")
	require.NoError(s, s.Drain(ctx, "old-drain", 0))
	s.advance(2 * lease)
	s.seed(200, 3, "/expired")
	s.advance(2 * lease)
	s.register(worker("blue", "blue", 1, "/taken"))
	require.NoError(s, s.register(worker("green", "green", 2, "/taken")).Close(ctx))
	require.NoError(s, s.Drain(ctx, "new-drain", 0))
	for _, junk := range [][3]string{
		{"workers", "bad", "{"}, {"ns_workers", "h/junk", "junk"}, {"ns_workers", "h/taken", `[ "absent", "bad", "blue", "w/expired0" ]`},
		{"ns_workers", "h/expired/0", `["w/expired0", "w/expired1"]`}, {"ns_workers", "h/taken gone", "[]"},
		{"bindings", "h/junk", "a b"}, {"client_metadata", "gone", "1"}, {"client_config", "corrupt", "{"},
	} {
		s.storage.put(s.key(0, junk[0]), junk[1], junk[2])
	}
	before, restore := s.dump(0), s.snapshot(0)

	clock := []string{format.Digits(s.now().UnixMilli()), format.Digits(lease.Milliseconds())}
	seen := s.call(registry.ScriptGC, allHashes[:4], clock...)
	s.call(registry.ScriptForget, []string{"workers", "client_config", "client_metadata"}, append(clock, seen...)...)
	want := s.dump(0)
	for i := range want {
		require.Less(s, len(want[i]), len(before[i]), allHashes[i])
	}

	restore()
	require.NoError(s, s.Sweep(ctx))
	require.Equal(s, want, s.dump(0))
}

// Just before each step of a sweep, the thing that it is about to delete comes back.
func testSweepInSlicesSparesWhatComesBack(s *site) {
	back := worker("back", "blue", 1, "/a")
	back.Metadata = []byte(`1`)
	s.register(back)
	s.seed(150, 1, "/n")
	s.storage.put(s.key(0, "client_metadata"), "client-gone", "1")
	buckets := []func(){s.snapshot(0), s.snapshot(1), s.snapshot(2)}
	for _, step := range []string{"workers", "lists", "bindings", "mark", "clients"} {
		for _, restore := range buckets {
			restore()
		}
		s.elapsed.Store(int64(4 * lease))
		reg := back
		if step == "mark" || step == "clients" {
			reg.ClientID = "client-gone"
		}
		s.intercept = func(call registry.Call) *registry.Result {
			if call.Script == registry.ScriptPrune && call.Args[2] == step && bucketOf(call) == 0 {
				s.intercept = nil
				s.register(reg)
			}
			return nil
		}
		require.NoError(s, s.Sweep(s.Context()))
		require.Nil(s, s.intercept, step)
		s.routes("/a", "back")
		require.Equal(s, back.Metadata, must(s.ClientInfo(s.Context(), reg.ClientID)).Metadata, step)
	}
}

func testLargeBucketIsLeftToSweeps(s *site) {
	s.seed(150, 10, "/n")
	s.advance(4*lease - time.Millisecond)
	_, err := s.Register(s.Context(), worker("green", "green", 1, "/n/0"))
	require.ErrorIs(s, err, registry.ErrConflict)

	// Long-dead workers are still stored, and count for nothing.
	s.advance(time.Millisecond)
	require.Zero(s, s.register(worker("green", "green", 1, "/n/0")).QuarantinedUntil())
	s.routes("/n/0", "green")
	s.advance(2*lease - time.Millisecond)
	s.register(worker("w1", "blue", 1, "/a"))
	require.Len(s, s.hash(0, "workers"), 152)

	// Sweeps have evidently stopped.
	s.advance(time.Millisecond)
	s.register(worker("w2", "blue", 1, "/a"))
	require.Len(s, s.hash(0, "workers"), 3)
}

func testHeartbeatRepairsALongList(s *site) {
	sessions, ids := s.registerLongList(s.Registry)
	last := ids[len(ids)-1]
	s.wait(lease/3, sessions...)
	require.Len(s, s.hash(0, "ns_workers"), 1+len(ids), "a flag for each")

	s.seed(150, 1, "/n")
	require.NoError(s, s.Sweep(s.Context()))
	require.Contains(s, s.hash(0, "ns_workers"), "h/a "+last, "a sweep in slices keeps the flags")

	for _, damage := range []func(){
		func() {
			s.call(registry.ScriptNSWorkers, []string{"ns_workers", "workers"}, "h/a", last, "remove", format.Digits(s.now().UnixMilli()))
		},
		func() { s.storage.del(s.key(0, "ns_workers")) },
		func() {
			s.storage.put(s.key(0, "ns_workers"), "h/a", "junk")
			require.NoError(s, s.Sweep(s.Context()))
		},
	} {
		damage()
		require.NotContains(s, idsOf(must(s.lookupOn(0, "/a"))), last)
		s.wait(lease/3, sessions...)
		s.routes("/a", ids...)
	}

	for _, session := range sessions {
		require.NoError(s, session.Close(s.Context()))
	}
	require.False(s, slices.ContainsFunc(slices.Collect(maps.Keys(s.hash(0, "ns_workers"))), func(member string) bool {
		return strings.HasPrefix(member, "h/a")
	}))
}

func TestSweepWarnsOfTooFewBuckets(t *testing.T) {
	s, ctx := newSite(t, memoryStorage(), "p"), t.Context()
	log, logger := newLog()
	sweeper := s.process(registry.Config{Buckets: 3, Logger: logger})
	short := s.process(registry.Config{Buckets: 2, Logger: logger})
	s.register(worker("w1", "blue", 1, "/a"))
	require.NoError(t, sweeper.Sweep(ctx))
	require.Empty(t, log.String())

	// It restarts with the same ID, so its old record is on bucket 2 until that expires.
	s.advance(lease)
	must(short.Register(ctx, worker("w1", "blue", 1, "/a")))
	s.register(worker("w2", "blue", 1, "/a"))
	require.NoError(t, sweeper.Sweep(ctx))
	require.Contains(t, log.String(), `too few buckets" bucket=2 workers=1 session=w1 client=client-w1`)

	require.NoError(t, short.Sweep(ctx))
	require.Contains(t, log.String(), `this process does not use; it has too few buckets" bucket=2 workers=1`)
}

func TestSweepDoesNotWarnOfAWorkerThatIsClosing(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	log, logger := newLog()
	session := s.register(worker("w1", "blue", 1, "/a"))
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script == registry.ScriptScan && bucketOf(call) == 2 {
			require.NoError(t, session.Close(t.Context()))
		}
		return nil
	}
	require.NoError(t, s.process(registry.Config{Buckets: 3, Logger: logger}).Sweep(t.Context()))
	require.True(t, ended(session))
	require.Empty(t, log.String())
}

func TestSweepReachesTheBucketsThatDoNotHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, memoryStorage(), "p")
		s.register(worker("w1", "blue", 1, "/a"))
		s.advance(4 * lease)
		s.storage.Backend = hanging{s.storage.Backend, func(bucket int) bool { return bucket == 1 }}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorContains(t, s.Sweep(ctx), "on bucket 1")
		require.Empty(t, s.hash(0, "workers"))
		require.Empty(t, s.hash(2, "workers"))
	})
}

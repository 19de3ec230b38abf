package registry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

// registerLongList fills /a with enough long IDs for its list to get flags.
func (s *site) registerLongList() (sessions []*registry.Session, ids []string) {
	for i := range 24 {
		ids = append(ids, fmt.Sprintf("%0240d", i))
		sessions = append(sessions, s.register(worker(ids[i], "blue", 1, "/a")))
	}
	return sessions, ids
}

func (s *site) dump(bucket int) (hashes []map[string]string) {
	for _, name := range allHashes[:4] {
		hashes = append(hashes, s.hash(bucket, name))
	}
	delete(hashes[3], "watermark") // only a walk over the whole bucket raises it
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
	require.Len(s, s.hash(0, "bindepochs"), 2, "only since and the watermark are left")
	require.NoError(s, s.Sweep(s.Context()))
	require.Empty(s, s.hash(0, "client_metadata"))
	for _, call := range *calls {
		require.Less(s, len(call.Args), 800)
		require.NotEqual(s, registry.ScriptGC, call.Script)
	}
}

func testSweepInSlicesDoesWhatGCDoes(s *site) {
	ctx := s.Context()
	s.seed(200, 3, "/dead")
	s.advance(2 * lease)
	s.seed(200, 3, "/expired")
	s.advance(2 * lease)
	s.register(worker("blue", "blue", 1, "/taken"))
	require.NoError(s, s.register(worker("green", "green", 2, "/taken")).Close(ctx))
	for _, junk := range [][3]string{
		{"workers", "bad", "{"}, {"ns_workers", "h/junk", "junk"}, {"ns_workers", "h/taken", `[ "absent", "bad", "blue", "w/expired0" ]`},
		{"ns_workers", "h/expired/0", `["w/expired0", "w/expired1"]`}, {"ns_workers", "h/taken gone", "[]"},
		{"bindings", "h/junk", "a b"}, {"ns_workers", "h/taken ", `["closed","blue"]`},
	} {
		s.storage.put(s.key(0, junk[0]), junk[1], junk[2])
	}
	before, restore := s.dump(0), s.snapshot(0)

	clock := []string{format.Digits(s.now().UnixMilli()), format.Digits(lease.Milliseconds())}
	s.call(registry.ScriptGC, allHashes[:4], clock...)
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
			marks := step == "mark" && call.Script == registry.ScriptSwap && call.Keys[0] == s.key(0, "client_metadata")
			if marks || call.Script == registry.ScriptPrune && call.Args[2] == step && bucketOf(call) == 0 {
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
	s.advance(100 * lease)
	s.register(worker("w1", "blue", 1, "/a"))
	require.Len(s, s.hash(0, "workers"), 152)
}

func testHeartbeatRepairsALongList(s *site) {
	sessions, ids := s.registerLongList()
	last := ids[len(ids)-1]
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
		require.NoError(s, s.Sweep(s.Context()))
		damage()
		require.NotContains(s, idsOf(must(s.lookupOn(0, "/a"))), last)
		s.wait(lease/3, sessions...)
		s.routes("/a", ids...)
	}

	for _, session := range sessions {
		require.NoError(s, session.Close(s.Context()))
	}
	s.routes("/a")
	require.NoError(s, s.Sweep(s.Context()))
	require.Empty(s, s.hash(0, "ns_workers"))
}

// Workers join in no order, and fill the queue of a long list twice over.
func testLongListHasEveryWorkerAtOnce(s *site) {
	sessions, ids := s.registerLongList()
	for i := range 30 {
		id := fmt.Sprintf("%0245d", i*7%30)
		sessions, ids = append(sessions, s.register(worker(id, "blue", 1, "/a"))), append(ids, id)
		slices.Sort(ids)
		s.routes("/a", ids...)
	}
	s.wait(lease/3, sessions...) // those that joined the list while it was short queue too
	s.routes("/a", ids...)
	for _, member := range []string{"h/a", "h/a "} {
		require.True(s, json.Valid([]byte(s.hash(0, "ns_workers")[member])))
	}
	require.Less(s, len(s.hash(0, "ns_workers")["h/a "]), 4096+300)

	require.NoError(s, s.Sweep(s.Context()))
	require.Equal(s, format.EncodeList(ids), s.hash(0, "ns_workers")["h/a"])
	require.Len(s, s.hash(0, "ns_workers"), 1+len(ids), "a flag for each, and no queue")
}

// A worker with a fixed ID closes, and is back just after a sweep has taken it off the list.
func testSweepSparesAWorkerThatRejoinsALongList(s *site) {
	_, ids := s.registerLongList()
	require.NoError(s, s.Sweep(s.Context()))
	back := worker("back", "blue", 1, "/a")
	require.NoError(s, s.register(back).Close(s.Context()))
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script != registry.ScriptPrune {
			return nil
		}
		s.intercept = nil
		result := runOne(s.Context(), s.storage, call)
		s.register(back)
		return &result
	}
	require.NoError(s, s.Sweep(s.Context()))
	require.Nil(s, s.intercept)
	s.routes("/a", append(ids, "back")...)
}

func testNobodyHasToSweep(s *site) {
	s.sweeps = true
	ctx, sweeps := s.Context(), 0
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script == registry.ScriptScan && call.Keys[0] == s.key(0, "bindings") {
			sweeps++
		}
		return nil
	}
	// Each release is a process of its own, which drains the one before.
	const releases = 120
	var old *registry.Session
	for i := range releases {
		reg := worker(fmt.Sprint(i), "prod", int64(i), "/a")
		reg.Metadata = []byte(`1`)
		next := must(s.process(registry.Config{}).Register(ctx, reg))
		if old != nil {
			require.NoError(s, s.Drain(ctx, old.Worker().ClientID, 0))
			require.ErrorIs(s, old.Heartbeat(ctx), registry.ErrDrained)
		}
		old = next
		s.advance(lease / 2)
	}
	require.Equal(s, releases/2-1, sweeps, "one in each lease but the first")
	require.LessOrEqual(s, len(s.hash(0, "client_metadata")), 3)
	require.LessOrEqual(s, len(s.hash(0, "client_config")), 2*(24+3+1), "those of a day and three leases")
}

func testInterruptedSweepsLeaveOneMarkEach(s *site) {
	s.seed(300, 10, "/n")
	s.storage.del(s.key(0, "workers"))
	s.storage.put(s.key(0, "client_metadata"), "gone gone c/n1", "token")
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script == registry.ScriptPrune && call.Args[2] == "clients" {
			return &registry.Result{Err: errLost}
		}
		return nil
	}
	for range 3 {
		require.ErrorIs(s, s.Sweep(s.Context()), errLost)
		require.Len(s, s.hash(0, "client_metadata"), 600)
	}
	s.intercept = nil
	require.NoError(s, s.Sweep(s.Context()))
	require.Empty(s, s.hash(0, "client_metadata"))
}

func TestSweepOfASessionIsOverWhenItCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := registry.NewMemoryBackend()
		r := must(registry.New(registry.Config{Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			time.Sleep(10 * time.Millisecond)
			return runOne(ctx, memory, call)
		})}))
		reg := worker("w1", "blue", 1, "/a")
		reg.Metadata = []byte(`1`)
		require.NoError(t, must(r.Register(t.Context(), reg)).Close(t.Context()))
		time.Sleep(30 * time.Second)
		require.NoError(t, must(r.Register(t.Context(), worker("w2", "blue", 1, "/a"))).Close(t.Context()))
		require.Empty(t, registry.StoreOf(memory).Get("swarmpact:{swarmpact.0}:client_metadata"))
	})
}

func TestBackendMustHaveEveryScript(t *testing.T) {
	for _, script := range []registry.Script{registry.ScriptTime, registry.ScriptScan, registry.ScriptPrune, registry.ScriptSwap, registry.ScriptCheckIn} {
		memory := registry.NewMemoryBackend()
		r := must(registry.New(registry.Config{Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if call.Script == script {
				call.Script = "absent"
			}
			return runOne(ctx, memory, call)
		})}))
		for range 3 {
			_, err := r.Register(t.Context(), worker("w1", "blue", 1, "/a"))
			require.ErrorContains(t, err, string(script)+" on bucket 0: unknown script")
		}
	}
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

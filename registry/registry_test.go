package registry_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

func TestOnEveryBackend(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) storage{
		"memory":  func(*testing.T) storage { return memoryStorage() },
		"redis":   func(t *testing.T) storage { return redisStorage(redistest.Start(t).Client()) },
		"cluster": func(t *testing.T) storage { return redisStorage(redistest.StartCluster(t).Client()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			on := open(t)
			if name != "cluster" { // these take long, and a cluster adds nothing to them
				for name, test := range map[string]func(*site){
					"sweep-large": testSweepOfManySlices, "slices-race": testSweepInSlicesSparesWhatComesBack,
					"long-list": testHeartbeatRepairsALongList, "releases": testNobodyHasToSweep,
					"interrupted": testInterruptedSweepsLeaveOneMarkEach, "long-list-read": testLongListHasEveryWorkerAtOnce,
					"long-list-race": testSweepSparesAWorkerThatRejoinsALongList,
				} {
					t.Run(name, func(t *testing.T) { test(newSite(t, on, name)) })
				}
			}
			for name, test := range map[string]func(*site){
				"lookup": testLookup, "metadata": testMetadata, "conflict": testConflict, "displacement": testDisplacement,
				"deploy": testDeployDropsNoRequest, "drain": testDrain, "self-drain": testSelfDrain, "namespaces": testNamespaces, "close": testClose,
				"raise": testRaiseBuckets, "sweep": testSweep, "corrupt": testCorruptRecords,
				"format-written": testFormatV1IsWritten, "format-read": testFormatV1IsRead, "stale-mirror": testStaleCallsCannotLiftAQuarantine,
				"lost-takeover": testBucketZeroLosesATakeover, "restart-order": testOldEnvRegistersFirstAfterARestart,
				"mirror-behind": testMirrorLosesATakeover, "mirror-ahead": testMirrorKeepsATakeoverThatBucketZeroLost,
				"old-binding": testBucketZeroBringsBackAnOldBinding, "slices": testSweepInSlicesDoesWhatGCDoes,
				"mass-crash": testLargeBucketIsLeftToSweeps, "format-count": testFormatV1GainsABucketCount,
				"drain-outlasts": testDrainOutlastsAnAbsence, "drain-lost": testLostDrainIsNoUndrain, "drain-forgotten": testSessionThatMissedAForgottenDrainEnds,
				"few-buckets": testWorkerFollowsTheStoredCount, "count-lost": testLostCountIsPutBack, "metadata-back": testMetadataComesBack,
				"clock-error": testClockErrorLeavesNoLongQuarantine, "two-leases": testLongerLeaseIsNoClockError,
				"lost-quarantine": testMirrorLosesAQuarantine, "two-holders": testHigherEpochOnAnyFieldEndsASession,
			} {
				t.Run(name, func(t *testing.T) { test(newSite(t, on, name)) })
			}
		})
	}
}

func testLookup(s *site) {
	reg := worker("w2", "blue", 1, "/b", "/a")
	reg.Hostname = "H"
	s.register(reg)
	s.advance(time.Minute)
	s.register(worker("w1", "blue", 1, "/a"))
	s.routes("/a", "w1", "w2")
	for _, other := range []string{"/A", "/a/", "/a/b", "/"} {
		s.routes(other)
	}
	require.Empty(s, must(s.Lookup(s.Context(), "h:443", "/a", registry.LookupOptions{})))

	want := []registry.Worker{{
		SessionID: "w2", ClientID: "client-w2", Hostname: "h", Namespaces: []string{"/b", "/a"}, Env: "blue", ExpiresAt: start.Add(lease),
	}}
	require.Equal(s, want, must(s.Lookup(s.Context(), "H", "/b", registry.LookupOptions{})))

	s.advance(lease - time.Minute - time.Millisecond)
	s.routes("/a", "w1", "w2")
	s.advance(time.Millisecond)
	s.routes("/a", "w1")
	require.Equal(s, []string{"w1"}, idsOf(must(s.List(s.Context(), registry.ListOptions{}))))
	require.Equal(s, []string{"w1", "w2"}, idsOf(must(s.List(s.Context(), registry.ListOptions{IncludeExpired: true}))))
}

func testMetadata(s *site) {
	for i, metadata := range []string{
		`[]`, `{}`, `null`, `"a/b"`, `{"z":[],"path":"/a\/b","🐝":"🐝\ud83d\udc1d","n":1700000000000123,"f":1.10}`,
		"{ \"draining\": true,\n\"expiresAt\":1 }", `{"a":1,"draining":true,"expiresAt":1}`,
	} {
		reg := worker(fmt.Sprint("w", i), "blue", 1, fmt.Sprint("/", i))
		reg.Metadata = []byte(metadata + "\n")
		session := s.register(reg)
		for range 2 {
			for bucket := range s.Buckets() {
				require.Equal(s, metadata, string(must(s.lookupOn(bucket, reg.Namespaces[0]))[0].Metadata))
			}
			require.NoError(s, session.Heartbeat(s.Context()))
		}
		require.Equal(s, metadata, string(must(s.ClientInfo(s.Context(), reg.ClientID)).Metadata))
	}
}

func testConflict(s *site) {
	s.register(worker("w1", "blue", 1700000000000123, "/b"))
	for _, epoch := range []int64{1700000000000123, 1700000000000122} {
		_, err := s.Register(s.Context(), worker("w2", "green", epoch, "/a", "/b"))
		var conflict *registry.ConflictError
		require.ErrorAs(s, err, &conflict)
		require.ErrorIs(s, err, registry.ErrConflict)
		require.Equal(s, registry.Binding{Hostname: "h", Namespace: "/b", Env: "blue", Epoch: 1700000000000123}, conflict.Binding)
	}
	s.routes("/a")
	s.routes("/b", "w1")
}

func testDisplacement(s *site) {
	old := s.register(worker("w1", "blue", 1700000000000123, "/a", "/b"))
	require.Zero(s, old.QuarantinedUntil())
	s.advance(time.Minute)
	winner, until := s.register(worker("w2", "green", 1700000000000124, "/a")), s.now().Add(lease)
	binding := registry.Binding{Hostname: "h", Namespace: "/a", Env: "green", Epoch: 1700000000000124}
	require.Equal(s, until, winner.QuarantinedUntil())

	require.ErrorIs(s, old.Heartbeat(s.Context()), registry.ErrDisplaced)
	require.True(s, ended(old))
	s.routes("/b")
	require.NoError(s, old.Close(s.Context()))
	require.Equal(s, &registry.DisplacedError{Binding: binding}, old.Err())

	s.advance(lease - time.Millisecond)
	require.NoError(s, winner.Heartbeat(s.Context()))
	for bucket := range s.Buckets() {
		workers, err := s.lookupOn(bucket, "/a")
		require.Empty(s, workers)
		require.ErrorIs(s, err, registry.ErrQuarantined)
		require.Equal(s, &registry.QuarantineError{Binding: binding, Until: until}, err)
		require.ErrorContains(s, err, "until 2023-11-14T23:14:20Z")
	}
	s.advance(time.Millisecond)
	s.routes("/a", "w2")
}

func testDeployDropsNoRequest(s *site) {
	old := s.register(worker("old", "prod", 1, "/a"))
	next := s.register(worker("new", "prod", 2, "/a"))
	require.NoError(s, s.Drain(s.Context(), "client-old", lease/2))
	s.routes("/a", "new", "old")
	s.wait(lease/3, old, next)
	s.routes("/a", "new")
	s.wait(lease/3, next)
	require.ErrorIs(s, old.Heartbeat(s.Context()), registry.ErrDrained)
	s.routes("/a", "new")
}

func testDrain(s *site) {
	ctx, session := s.Context(), s.register(worker("w1", "blue", 1, "/a"))
	s.register(worker("w2", "blue", 1, "/a"))
	require.NoError(s, s.Drain(ctx, "client-w1", lease/2))
	require.Equal(s, registry.ClientInfo{Draining: true, DrainAt: start, Deadline: start.Add(lease / 2)}, must(s.ClientInfo(ctx, "client-w1")))
	require.NoError(s, session.Heartbeat(ctx))
	require.Len(s, session.DrainChanged(), 1)
	s.routes("/a", "w2")
	draining := must(s.Lookup(ctx, "h", "/a", registry.LookupOptions{IncludeDraining: true}))[0]
	require.True(s, draining.Draining)
	require.Equal(s, start.Add(lease/2), draining.ExpiresAt)
	require.Equal(s, draining, session.Worker())

	require.NoError(s, s.Undrain(ctx, "client-w1"))
	require.Zero(s, must(s.ClientInfo(ctx, "client-w1")))
	s.advance(lease / 2)
	require.NoError(s, session.Heartbeat(ctx))
	s.routes("/a", "w1", "w2")

	require.NoError(s, s.Drain(ctx, "client-w1", time.Minute))
	late := worker("w3", "blue", 1, "/a")
	late.ClientID = "client-w1"
	require.True(s, s.register(late).Worker().Draining)
	s.advance(time.Minute)
	require.ErrorIs(s, session.Heartbeat(ctx), registry.ErrDrained)
	require.ErrorIs(s, session.Err(), registry.ErrDrained)

	_, err := s.Register(ctx, worker("w1", "green", 2, "/a"))
	require.ErrorIs(s, err, registry.ErrDrained)
	s.routes("/a", "w2") // a drained client displaces nobody
}

func testSelfDrain(s *site) {
	reg := worker("w1", "blue", 1, "/a")
	reg.Draining = true
	session := s.register(reg)
	s.routes("/a")
	require.NoError(s, session.Heartbeat(s.Context()))
	require.Empty(s, session.DrainChanged())
	require.NoError(s, session.SetDraining(s.Context(), false))
	s.routes("/a", "w1")
	require.NoError(s, session.SetDraining(s.Context(), true))
	s.routes("/a")
}

func testNamespaces(s *site) {
	session := s.register(worker("w1", "blue", 1, "/a", "/b"))
	require.NoError(s, session.SetNamespaces(s.Context(), []string{"/b", "/c"}))
	require.ErrorIs(s, session.SetNamespaces(s.Context(), nil), registry.ErrInvalid)
	require.NoError(s, session.Heartbeat(s.Context()))
	for bucket := range s.Buckets() {
		require.Equal(s, map[string]string{"h/b": `["w1"]`, "h/c": `["w1"]`}, s.hash(bucket, "ns_workers"))
	}

	s.register(worker("w2", "green", 1, "/d"))
	require.ErrorIs(s, session.SetNamespaces(s.Context(), []string{"/d"}), registry.ErrConflict)
	require.ErrorIs(s, session.Err(), registry.ErrConflict)
	s.routes("/b")
}

func testClose(s *site) {
	session := s.register(worker("w1", "blue", 1, "/a"))
	s.cut(2)
	require.ErrorIs(s, session.Close(s.Context()), errLost)
	require.ErrorIs(s, session.Err(), registry.ErrClosed)
	s.intercept = nil
	require.ErrorIs(s, session.Heartbeat(s.Context()), registry.ErrClosed)
	require.NoError(s, session.Close(s.Context()))
	for bucket := range s.Buckets() {
		require.Empty(s, s.hash(bucket, "workers"))
		require.Empty(s, s.hash(bucket, "ns_workers"))
		require.Equal(s, map[string]string{"h/a": "blue"}, s.hash(bucket, "bindings"))
	}

	s.register(worker("w1", "blue", 1, "/a"))
	require.NoError(s, session.Close(s.Context()))
	s.routes("/a", "w1") // closing again spares a successor with the same id
}

func testSweep(s *site) {
	ctx, gone := s.Context(), worker("gone", "blue", 1, "/a")
	gone.Metadata = []byte(`1`)
	s.register(gone)
	stays := s.register(worker("stays", "blue", 1, "/b"))
	require.NoError(s, s.Drain(ctx, "client-gone", 0))
	s.advance(4 * lease)
	require.NoError(s, stays.Heartbeat(ctx))
	require.NoError(s, s.Drain(ctx, "client-early", lease))

	require.NoError(s, s.Sweep(ctx))
	for bucket := range s.Buckets() {
		require.Len(s, s.hash(bucket, "workers"), 1)
		require.Equal(s, map[string]string{"h/b": "blue"}, s.hash(bucket, "bindings"))
	}
	require.Len(s, s.hash(0, "client_metadata"), 1, "the sweep that removes a worker has still seen its client")

	s.cut(2)
	require.ErrorIs(s, s.Sweep(ctx), errLost)
	require.Len(s, s.hash(0, "client_metadata"), 1, "bucket 2 might have seen it")

	s.intercept = nil
	require.NoError(s, s.Sweep(ctx))
	require.Empty(s, s.hash(0, "client_metadata"))
	s.routes("/b", "stays")

	// A drain stays for a day and three leases after its deadline, and so does an undrain.
	require.NoError(s, s.Undrain(ctx, "client-other"))
	s.advance(23*time.Hour - time.Millisecond)
	require.NoError(s, s.Sweep(ctx))
	require.Len(s, s.hash(0, "client_config"), 3)
	s.advance(time.Millisecond)
	require.NoError(s, s.Sweep(ctx))
	require.Zero(s, must(s.ClientInfo(ctx, "client-gone")))
	require.True(s, must(s.ClientInfo(ctx, "client-early")).Draining)
	s.advance(5 * lease)
	require.NoError(s, s.Sweep(ctx))
	require.Empty(s, s.hash(0, "client_config"))
}

func testCorruptRecords(s *site) {
	log, logger := newLog()
	s.Registry = s.process(registry.Config{Buckets: 3, Logger: logger})
	corrupt := []string{"", "secret", "[]", "null", `{"sessionId":"w4"}`, "\xff\x00", `{"namespaces":7,"expiresAt":"soon"}`}
	var victim *registry.Session
	for i := range corrupt {
		victim = s.register(worker(fmt.Sprint("w", i), "blue", 1, "/a"))
	}
	for bucket := range s.Buckets() {
		for i, text := range corrupt {
			s.storage.put(s.key(bucket, "workers"), fmt.Sprint("w", i), text)
		}
	}
	s.register(worker("good", "blue", 1, "/a"))
	s.routes("/a", "good")
	require.Equal(s, []string{"good"}, idsOf(must(s.List(s.Context(), registry.ListOptions{}))))
	require.Contains(s, log.String(), "corrupt record")
	require.NotContains(s, log.String(), "secret")

	require.NoError(s, victim.Heartbeat(s.Context()))
	require.NoError(s, s.Sweep(s.Context()))
	s.routes("/a", "good", "w6")
	require.Len(s, s.hash(2, "workers"), 2)
	s.advance(4 * lease)
	require.NoError(s, s.Sweep(s.Context()))
	require.Empty(s, s.hash(2, "workers"))
}

package registry_test

import (
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

func testRaiseBuckets(s *site) {
	s.sweeps = true
	session := s.register(worker("w1", "blue", 1, "/a"))
	gateway := s.process(registry.Config{})
	s.cut(0)
	require.ErrorIs(s, gateway.RaiseBuckets(6), errLost)
	s.intercept = nil
	require.NoError(s, gateway.RaiseBuckets(5), "a raise that failed counts for nothing")
	require.ErrorIs(s, gateway.RaiseBuckets(4), registry.ErrInvalid)
	require.ErrorIs(s, gateway.RaiseBuckets(1025), registry.ErrInvalid)
	for range 6 {
		require.Equal(s, 3, s.settings().Filled)
		require.Len(s, must(gateway.Lookup(s.Context(), "h", "/a", registry.LookupOptions{Bucket: new(4)})), 1)
		s.wait(lease/3, session)
		require.Equal(s, 5, s.Buckets())
	}
	calls := s.record()
	require.Len(s, must(gateway.Lookup(s.Context(), "h", "/a", registry.LookupOptions{Bucket: new(4)})), 1)
	require.Equal(s, "lookup@4 client@0", traceOf(calls))
	s.routes("/a", "w1")
}

func testWorkerFollowsTheStoredCount(s *site) {
	s.register(worker("w1", "blue", 1, "/a"))
	short := s.process(registry.Config{})
	must(short.Register(s.Context(), worker("w2", "blue", 1, "/a")))
	require.Equal(s, 3, short.Buckets())
	require.Len(s, s.hash(2, "workers"), 2)
	s.routes("/a", "w1", "w2")
}

func testLostCountIsPutBack(s *site) {
	restart := s.snapshot(0)
	s.register(worker("w1", "blue", 1, "/a"))
	session := must(s.process(registry.Config{}).Register(s.Context(), worker("w2", "blue", 1, "/a")))
	restart()
	require.NoError(s, session.Heartbeat(s.Context()))
	require.Equal(s, 3, s.settings().Filled)

	s.storage.put(s.key(0, "settings"), "current", `{"buckets":1e9,"filled":`)
	require.NoError(s, session.Heartbeat(s.Context()))
	require.Equal(s, 3, s.settings().Filled)
}

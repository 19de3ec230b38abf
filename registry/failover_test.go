package registry_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func testBucketZeroLosesATakeover(s *site) {
	blue := s.register(worker("blue", "blue", 1, "/a"))
	failover := s.snapshot(0)
	green := s.register(worker("green", "green", 2, "/a"))
	failover()

	require.NoError(s, green.Heartbeat(s.Context()))
	require.ErrorIs(s, blue.Heartbeat(s.Context()), registry.ErrDisplaced)
	s.wait(lease, green)
	s.routes("/a", "green")
}

func testOldEnvRegistersFirstAfterARestart(s *site) {
	restart := []func(){s.snapshot(0), s.snapshot(1), s.snapshot(2)}
	blue := s.register(worker("blue", "blue", 1, "/a"))
	green := s.register(worker("green", "green", 2, "/a"))
	for _, empty := range restart {
		empty()
	}
	require.NoError(s, blue.Heartbeat(s.Context()))
	s.routes("/a", "blue")

	require.NoError(s, green.Heartbeat(s.Context()))
	require.ErrorIs(s, blue.Heartbeat(s.Context()), registry.ErrDisplaced)
	s.wait(lease, green)
	s.routes("/a", "green")
}

func testHigherEpochOnAnyFieldEndsASession(s *site) {
	restart := s.snapshot(0)
	green := s.register(worker("green", "green", 2, "/a", "/b"))
	restart()
	s.register(worker("blue", "blue", 1, "/a"))
	s.register(worker("red", "red", 2, "/b"))
	require.Equal(s, &registry.DisplacedError{Binding: registry.Binding{Hostname: "h", Namespace: "/b", Env: "red", Epoch: 2}},
		green.Heartbeat(s.Context()))
	require.Equal(s, map[string]string{"h/a": "blue", "h/b": "red"}, s.hash(0, "bindings"))
}

func testMirrorLosesATakeover(s *site) {
	s.register(worker("blue", "blue", 1, "/a"))
	failover := s.snapshot(1)
	green := s.register(worker("green", "green", 2, "/a"))
	s.wait(lease, green)
	failover()

	require.NoError(s, green.Heartbeat(s.Context()))
	s.routes("/a", "green")
}

// The new env is gone before it can register again, so the old one stays, and
// the mirrors must go back to it.
func testMirrorKeepsATakeoverThatBucketZeroLost(s *site) {
	blue := s.register(worker("blue", "blue", 1, "/a"))
	failover := s.snapshot(0)
	s.advance(time.Minute)
	s.register(worker("green", "green", 2, "/a"))
	failover()

	s.wait(lease/3, blue)
	s.routes("/a", "blue")
}

// Bucket 1 goes back to blue's first binding, which has no quarantine, while
// bucket 2 has not heard that green lost the field.
func testMirrorLosesAQuarantine(s *site) {
	s.register(worker("first", "blue", 1, "/a"))
	failover := s.snapshot(1)
	s.wait(lease, s.register(worker("green", "green", 2, "/a")))
	s.cut(2)
	blue := s.register(worker("blue", "blue", 3, "/a"))
	failover()
	require.ErrorIs(s, blue.Heartbeat(s.Context()), errLost)

	s.intercept = nil
	require.Equal(s, []string{"green"}, idsOf(must(s.lookupOn(2, "/a"))))
	_, err := s.lookupOn(1, "/a")
	require.ErrorIs(s, err, registry.ErrQuarantined)
}

// Blue's binding replaced one of a higher epoch that nothing referred to.
func testBucketZeroBringsBackAnOldBinding(s *site) {
	require.NoError(s, s.register(worker("red", "red", 7, "/a")).Close(s.Context()))
	failover := s.snapshot(0)
	s.advance(lease)
	blue := s.register(worker("blue", "blue", 1, "/a"))
	failover()
	require.NoError(s, blue.Heartbeat(s.Context()))
	s.routes("/a", "blue")

	// If that binding is still held, it does end the session.
	failover()
	s.storage.put(s.key(0, "bindepochs"), "/h/a", format.Digits(s.now().Add(time.Minute).UnixMilli()))
	require.ErrorIs(s, blue.Heartbeat(s.Context()), registry.ErrDisplaced)
}

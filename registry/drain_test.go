package registry_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

func testDrainOutlastsAnAbsence(s *site) {
	s.sweeps = true
	away := s.register(worker("old", "prod", 1, "/a"))
	next := s.register(worker("new", "prod", 2, "/a"))
	require.NoError(s, s.Drain(s.Context(), "client-old", lease))
	s.wait(24*time.Hour-lease/3, next)
	require.Len(s, s.hash(0, "workers"), 1)

	require.ErrorIs(s, away.Heartbeat(s.Context()), registry.ErrDrained)
	_, err := s.Register(s.Context(), worker("old", "prod", 1, "/a"))
	require.ErrorIs(s, err, registry.ErrDrained)
	s.routes("/a", "new")
}

func testLostDrainIsNoUndrain(s *site) {
	ctx := s.Context()
	first, second := s.register(worker("w1", "prod", 1, "/a")), s.register(worker("w2", "prod", 1, "/a"))
	require.NoError(s, s.Undrain(ctx, "client-w1")) // an earlier undrain cancels no later drain
	failover := s.snapshot(0)
	require.NoError(s, s.Drain(ctx, "client-w1", 2*lease))
	require.NoError(s, s.Drain(ctx, "client-w2", 2*lease))
	s.wait(lease/3, first, second)
	failover()
	s.wait(lease/3, first, second)
	s.routes("/a")

	require.NoError(s, s.Undrain(ctx, "client-w2"))
	s.wait(lease, first, second)
	s.routes("/a", "w2")
	s.wait(lease/3, second)
	require.ErrorIs(s, first.Heartbeat(ctx), registry.ErrDrained)
}

// A clock that is two days ahead lets a sweep delete a new drain.
func testSessionThatMissedAForgottenDrainEnds(s *site) {
	ctx := s.Context()
	away, other := s.register(worker("old", "prod", 1, "/a")), s.register(worker("new", "prod", 2, "/a"))
	require.NoError(s, s.Drain(ctx, "client-old", 5*lease))
	s.wait(lease/3, other)
	s.advance(48 * time.Hour)
	require.NoError(s, s.Sweep(ctx))
	require.NoError(s, s.Sweep(ctx))
	s.advance(-48 * time.Hour)
	require.Empty(s, s.hash(0, "client_config"))

	require.ErrorIs(s, away.Heartbeat(ctx), registry.ErrExpired)
	require.NoError(s, other.Heartbeat(ctx))
	s.routes("/a", "new")
}

func testMetadataComesBack(s *site) {
	s.sweeps = true
	reg := worker("away", "prod", 1, "/a")
	reg.Metadata = []byte(`{"url":"u"}`)
	away := s.register(reg)
	s.wait(6*lease, s.register(worker("stays", "prod", 1, "/a")))
	require.Zero(s, must(s.ClientInfo(s.Context(), reg.ClientID)))
	require.NoError(s, away.Heartbeat(s.Context()))
	require.Equal(s, reg.Metadata, must(s.ClientInfo(s.Context(), reg.ClientID)).Metadata)
}

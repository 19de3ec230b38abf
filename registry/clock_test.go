package registry_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

// withWrongClock returns a registry on a machine whose clock is wrong by d.
func withWrongClock(cfg registry.Config, d time.Duration) *registry.Registry {
	r := must(registry.New(cfg))
	registry.SetLocalClock(r, func() time.Time { return time.Now().Add(d) })
	return r
}

func TestWrongClockDoesNoHarm(t *testing.T) {
	t.Parallel()
	on := redisStorage(redistest.Start(t).Client())
	for _, wrongBy := range []time.Duration{2 * time.Minute, 24 * time.Hour, -30 * time.Second} {
		t.Run(wrongBy.String(), func(t *testing.T) {
			ctx, cfg := t.Context(), registry.Config{Backend: on, Prefix: fmt.Sprint("p", wrongBy)}
			right := must(registry.New(cfg))
			// Each call is the first that its process makes.
			wrong := func() *registry.Registry { return withWrongClock(cfg, wrongBy) }

			defer must(right.Register(ctx, worker("healthy", "blue", 1, "/other"))).Close(ctx)
			defer must(wrong().Register(ctx, worker("w1", "blue", 1, "/a"))).Close(ctx)
			require.NoError(t, wrong().Sweep(ctx))
			require.Equal(t, []string{"w1"}, serving(right, 0))
			require.Equal(t, []string{"w1"}, serving(wrong(), 0))
			require.Equal(t, []string{"healthy", "w1"}, idsOf(must(wrong().List(ctx, registry.ListOptions{}))))

			require.NoError(t, wrong().Drain(ctx, "c", time.Hour))
			require.WithinDuration(t, time.Now().Add(time.Hour), must(right.ClientInfo(ctx, "c")).Deadline, 15*time.Second)

			next := must(right.Register(ctx, worker("w2", "green", 2, "/a")))
			defer next.Close(ctx)
			require.WithinDuration(t, time.Now().Add(30*time.Second), next.QuarantinedUntil(), 15*time.Second)
		})
	}
}

// timeServer is a memory backend whose clock can be set, slowed and broken.
type timeServer struct {
	registry.MemoryBackend
	ahead, delay, failures, readings atomic.Int64
	refuses                          atomic.Bool
}

func (s *timeServer) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := s.MemoryBackend.Run(ctx, calls)
	if last := len(calls) - 1; calls[last].Script == registry.ScriptTime {
		s.readings.Add(1)
		now := time.Now().Add(time.Duration(s.ahead.Load()))
		results[last].Reply = []string{fmt.Sprint(now.Unix()), fmt.Sprint(now.Nanosecond() / 1000)}
		if s.failures.Add(-1) >= 0 {
			results[last] = registry.Result{Err: errLost}
		} else if s.refuses.Load() {
			results[last].Reply = nil
		}
		time.Sleep(time.Duration(s.delay.Load()))
	}
	return results
}

// errorOfLease registers a worker, and returns how far ahead of the bubble's clock its lease began.
func errorOfLease(t *testing.T, r *registry.Registry) time.Duration {
	session := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))
	defer session.Close(t.Context())
	return time.Until(session.Worker().ExpiresAt) - 30*time.Second
}

func TestClockFollowsTheBackend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(timeServer)
		r := withWrongClock(registry.Config{Backend: server}, time.Hour)
		for _, ahead := range []time.Duration{0, time.Minute, -time.Minute} { // as after failovers
			server.ahead.Store(int64(ahead))
			require.Equal(t, ahead, errorOfLease(t, r))
			time.Sleep(10 * time.Second)
		}

		server.readings.Store(0)
		for range 300 {
			serving(r, 0)
			time.Sleep(100 * time.Millisecond)
		}
		require.EqualValues(t, 3, server.readings.Load(), "a lease of look-ups")
	})
}

func TestSlowReadingNeverPutsTheClockAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(timeServer)
		r := withWrongClock(registry.Config{Backend: server}, 4*time.Second)
		for _, step := range []struct{ delay, want time.Duration }{{5 * time.Second, -5 * time.Second}, {0, 0}, {5 * time.Second, 0}} {
			server.delay.Store(int64(step.delay))
			require.Equal(t, step.want, errorOfLease(t, r))
			time.Sleep(10 * time.Second)
		}
	})
}

func TestFailedReadingIsNoRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(timeServer)
		r := withWrongClock(registry.Config{Backend: server}, time.Hour)
		server.failures.Store(1000)
		for range 3 {
			_, err := r.Register(t.Context(), worker("w1", "blue", 1, "/a"))
			require.ErrorIs(t, err, errLost)
			_, err = r.Lookup(t.Context(), "h", "/a", registry.LookupOptions{})
			require.ErrorIs(t, err, errLost)
		}
		server.failures.Store(0)
		require.Zero(t, errorOfLease(t, r))

		server.failures.Store(1000)
		time.Sleep(time.Minute)
		require.Zero(t, errorOfLease(t, r), "it counts on from the last reading")
	})
}

func TestServerThatRefusesTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(timeServer)
		log, logger := newLog()
		r := withWrongClock(registry.Config{Backend: server, Logger: logger}, time.Second)
		server.refuses.Store(true)
		for range 3 {
			require.Equal(t, time.Second, errorOfLease(t, r))
			time.Sleep(10 * time.Second)
		}
		require.Equal(t, 1, strings.Count(log.String(), "using the local clock"))
		server.refuses.Store(false)
		require.Zero(t, errorOfLease(t, r), "the permission was granted")
	})
}

func TestGatewayWithoutBucketZeroTakesAMirrorsTime(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	s.elapsed.Store(int64(time.Since(start)))
	s.register(worker("w1", "blue", 1, "/a"))
	s.cut(0)
	gateway := withWrongClock(registry.Config{Backend: siteBackend{s}, Prefix: "p", Buckets: 8}, 24*time.Hour)
	for range 50 { // five of its buckets are not in use
		require.Equal(t, []string{"w1"}, idsOf(must(gateway.Lookup(t.Context(), "h", "/a", registry.LookupOptions{}))))
	}
}

func testClockErrorLeavesNoLongQuarantine(s *site) {
	s.sweeps = true
	blue := s.register(worker("blue", "blue", 1, "/a"))
	s.advance(20 * lease)
	require.NoError(s, blue.Heartbeat(s.Context()))
	s.register(worker("crashed", "blue", 1, "/b"))
	taker := s.register(worker("taker", "red", 2, "/c"))
	require.NoError(s, s.register(worker("closed", "green", 3, "/c")).Close(s.Context()))
	require.NoError(s, taker.Close(s.Context()))
	s.advance(-20 * lease)

	green := s.register(worker("green", "green", 2, "/a"))
	require.Equal(s, s.now().Add(lease), green.QuarantinedUntil())
	s.wait(lease, green)
	s.routes("/a", "green")
	s.routes("/b")
	s.routes("/c")

	rollback := s.register(worker("blue", "blue", 3, "/a"))
	require.Equal(s, s.now().Add(lease), rollback.QuarantinedUntil())
}

func testLongerLeaseIsNoClockError(s *site) {
	s.sweeps = true
	short := must(s.process(registry.Config{LeaseTTL: lease / 10}).Register(s.Context(), worker("short", "blue", 1, "/b")))
	defer short.Close(s.Context())
	long := s.register(worker("long", "blue", 1, "/a"))
	for i := 1; i <= 60; i++ {
		s.advance(lease / 15)
		require.NoError(s, short.Heartbeat(s.Context()))
		if i%5 == 0 {
			require.NoError(s, long.Heartbeat(s.Context()))
		}
		require.Equal(s, []registry.Worker{long.Worker()}, must(s.lookupOn(0, "/a")))
	}
}

func TestSweepWithoutTheTimeDeletesNothing(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	s.register(worker("w1", "blue", 1, "/a")) // years ago, by the local clock
	s.cut(0)
	r := must(registry.New(registry.Config{Backend: siteBackend{s}, Prefix: "p", Buckets: 3}))
	require.ErrorIs(t, r.Sweep(t.Context()), errLost)
	require.Len(t, s.hash(1, "workers"), 1)
}

func TestInjectedClockIsTheOnlyOne(t *testing.T) {
	server := new(timeServer)
	r := must(registry.New(registry.Config{Backend: server, Now: func() time.Time { return start }}))
	session := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))
	defer session.Close(t.Context())
	require.Equal(t, []string{"w1"}, serving(r, 0))
	require.Equal(t, start.Add(30*time.Second), session.Worker().ExpiresAt)
	require.Zero(t, server.readings.Load())
}

// Timers and sweeps run by themselves here, on default settings.
func TestBriefClockErrorCausesNoOutageLater(t *testing.T) {
	for _, wrongBy := range []time.Duration{time.Hour, -time.Hour, 1000 * time.Hour, -1000 * time.Hour} {
		for _, later := range []time.Duration{0, 7 * time.Second, 10 * time.Minute} {
			synctest.Test(t, func(t *testing.T) {
				server := new(timeServer)
				process := func() *registry.Registry { return must(registry.New(registry.Config{Backend: server, Buckets: 2})) }
				gateway, blue := process(), must(process().Register(t.Context(), worker("blue", "blue", 1, "/a")))
				server.ahead.Store(int64(wrongBy))
				time.Sleep(31 * time.Second)
				server.ahead.Store(0)
				time.Sleep(later)
				require.NoError(t, blue.Err())

				for i, env := range []string{"green", "blue"} {
					session := must(process().Register(t.Context(), worker(env, env, int64(2+i), "/a")))
					defer session.Close(t.Context())
					time.Sleep(41 * time.Second)
					require.Equal(t, []string{env}, serving(gateway, 1), "%v, %v later", wrongBy, later)
				}
			})
		}
	}
}

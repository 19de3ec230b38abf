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
}

func (s *timeServer) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := s.MemoryBackend.Run(ctx, calls)
	if last := len(calls) - 1; calls[last].Script == registry.ScriptTime {
		s.readings.Add(1)
		now := time.Now().Add(time.Duration(s.ahead.Load()))
		results[last].Reply = []string{fmt.Sprint(now.Unix()), fmt.Sprint(now.Nanosecond() / 1000)}
		if s.failures.Add(-1) >= 0 {
			results[last] = registry.Result{Err: errLost}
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

func TestFailedReadings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(timeServer)
		log, logger := newLog()
		cfg := registry.Config{Backend: server, Logger: logger}

		server.failures.Store(1)
		r := withWrongClock(cfg, time.Hour)
		require.Zero(t, errorOfLease(t, r), "one failure is not a refusal")

		server.failures.Store(1000)
		for range 3 {
			time.Sleep(10 * time.Second)
			require.Zero(t, errorOfLease(t, r))
		}
		require.Equal(t, 1, strings.Count(log.String(), "counting on from the last reading"))

		r = withWrongClock(cfg, time.Hour)
		require.Equal(t, time.Hour, errorOfLease(t, r))
		server.failures.Store(0)
		time.Sleep(10 * time.Second)
		require.Zero(t, errorOfLease(t, r), "the permission was granted")
	})
}

func TestCancelledReadingsAreNoRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cancel context.CancelFunc
		memory := registry.NewMemoryBackend()
		r := withWrongClock(registry.Config{Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if call.Script == registry.ScriptTime {
				cancel()
			}
			return runOne(ctx, memory, call)
		})}, time.Hour)
		for range 3 {
			var ctx context.Context
			ctx, cancel = context.WithCancel(t.Context())
			_, err := r.List(ctx, registry.ListOptions{})
			require.ErrorIs(t, err, context.Canceled)
		}
		require.Zero(t, errorOfLease(t, r))
		cancel()
	})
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

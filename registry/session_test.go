package registry_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

// The tests in a bubble use the default lease of 30 s on the bubble's clock.

func serving(r *registry.Registry, bucket int) []string {
	workers, _ := r.Lookup(context.Background(), "h", "/a", registry.LookupOptions{Bucket: &bucket})
	return idsOf(workers)
}

func TestSessionKeepsItsOwnLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := must(registry.New(registry.Config{Buckets: 2}))
		ctx, cancel := context.WithCancel(t.Context())
		session := must(r.Register(ctx, worker("w1", "blue", 1, "/a")))
		cancel()
		for range 100 {
			time.Sleep(7 * time.Second)
			require.Equal(t, []string{"w1"}, serving(r, 1))
		}
		require.NoError(t, session.Close(t.Context()))
		time.Sleep(time.Minute)
		require.Empty(t, must(r.List(t.Context(), registry.ListOptions{IncludeExpired: true})))
	})
}

func TestSessionNoticesItsEndByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := must(registry.New(registry.Config{})), time.Now()
		old := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))
		winner := must(r.Register(t.Context(), worker("w2", "green", 2, "/a")))
		require.NoError(t, r.Drain(t.Context(), "client-w2", 23*time.Second))

		<-old.Done()
		require.ErrorIs(t, old.Err(), registry.ErrDisplaced)
		<-winner.DrainChanged()
		require.Equal(t, 10*time.Second, time.Since(began))
		<-winner.Done()
		require.ErrorIs(t, winner.Err(), registry.ErrDrained)
		require.Equal(t, 23*time.Second, time.Since(began))
	})
}

func TestHangingMirrorDoesNotCostTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory, registered := registry.NewMemoryBackend(), new(atomic.Bool)
		r := must(registry.New(registry.Config{Buckets: 2, Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if registered.Load() && call.Script == registry.ScriptMirror {
				<-ctx.Done()
			}
			return runOne(ctx, memory, call)
		})}))
		session := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))
		registered.Store(true)
		for range 100 {
			time.Sleep(7 * time.Second)
			require.Equal(t, []string{"w1"}, serving(r, 0))
		}
		closing := time.Now()
		require.NoError(t, session.Close(t.Context()))
		require.Zero(t, time.Since(closing), "Close interrupts the heartbeat")
	})
}

func TestConcurrentUse(t *testing.T) {
	r := must(registry.New(registry.Config{HeartbeatInterval: time.Millisecond}))
	ctx, reg := t.Context(), worker("", "blue", 1, "/a")
	session := must(r.Register(ctx, reg))
	var group sync.WaitGroup
	for _, use := range []func(int) error{
		func(int) error { return session.Heartbeat(ctx) },
		func(i int) error { return session.SetDraining(ctx, i%2 == 0) },
		func(i int) error { return session.SetNamespaces(ctx, []string{"/a", "/b"}[:1+i%2]) },
		func(i int) error { return r.RaiseBuckets(1 + i/50) },
		func(int) error { return r.Sweep(ctx) },
		func(int) error { return must(r.Register(ctx, reg)).Close(ctx) },
		func(int) error { session.Worker().Namespaces[0] = "changed"; return session.Err() },
	} {
		group.Go(func() {
			for i := range 200 {
				assert.NoError(t, use(i))
			}
		})
	}
	group.Wait()
	require.NoError(t, session.Heartbeat(ctx))
	require.Equal(t, []string{session.Worker().SessionID}, serving(r, 3))
	require.NoError(t, session.Close(ctx))
}

func TestHeartbeatAfterScriptFlush(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) redis.UniversalClient{
		"redis":   func(t *testing.T) redis.UniversalClient { return redistest.Start(t).Client() },
		"cluster": func(t *testing.T) redis.UniversalClient { return redistest.StartCluster(t).Client() },
	} {
		t.Run(name, func(t *testing.T) {
			client := open(t)
			s := newSite(t, redisStorage(client), "p")
			require.NoError(t, s.RaiseBuckets(8))
			session := s.register(worker("w1", "blue", 1, "/a"))
			for range 2 {
				s.advance(lease)
				require.NoError(t, client.ScriptFlush(t.Context()).Err())
				require.NoError(t, session.Heartbeat(t.Context()))
				s.routes("/a", "w1")
			}
		})
	}
}

func TestSessionRecoversAfterRedisRestartsEmpty(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	r := must(registry.New(registry.Config{Backend: redisStorage(client), Buckets: 3, HeartbeatInterval: 20 * time.Millisecond}))
	session := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a")))

	server.Kill()
	require.Error(t, session.Heartbeat(t.Context()))
	require.Error(t, r.Sweep(t.Context()))
	server.Restart()
	require.Eventually(t, func() bool {
		return len(serving(r, 0)) == 1 && len(serving(r, 1)) == 1 && len(serving(r, 2)) == 1
	}, 20*time.Second, 10*time.Millisecond)
	require.NoError(t, session.Err())
	require.NoError(t, session.Close(t.Context()))
}

func TestSessionThatIsCutOffForADayEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory, cut := registry.NewMemoryBackend(), new(atomic.Bool)
		log, logger := newLog()
		r := must(registry.New(registry.Config{Logger: logger, LeaseTTL: time.Hour, Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if cut.Load() {
				return registry.Result{Err: errLost}
			}
			return runOne(ctx, memory, call)
		})}))
		session, began := must(r.Register(t.Context(), worker("w1", "blue", 1, "/a"))), time.Now()
		cut.Store(true)
		<-session.Done()
		synctest.Wait()
		require.ErrorIs(t, session.Err(), registry.ErrExpired)
		require.WithinRange(t, time.Now(), began.Add(24*time.Hour), began.Add(24*time.Hour+time.Minute))
		require.Equal(t, 1, strings.Count(log.String(), "heartbeat failed"))
	})
}

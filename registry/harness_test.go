package registry_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
	"github.com/swarmpact/swarmpact/registry/redisbackend"
)

// lease is long, so that only the tests send heartbeats.
const lease = time.Hour

var start = time.UnixMilli(1_700_000_000_000)

// storage is a backend with direct access to its hashes.
type storage struct {
	registry.Backend
	get func(key string) map[string]string
	put func(key, field, value string)
	del func(key string)
}

func memoryStorage() storage {
	backend := registry.NewMemoryBackend()
	store := registry.StoreOf(backend)
	return storage{backend, store.Get, func(key, field, value string) {
		store.Edit(key, func(hash map[string]string) { hash[field] = value })
	}, func(key string) {
		store.Edit(key, func(hash map[string]string) { clear(hash) })
	}}
}

func redisStorage(client redis.UniversalClient) storage {
	return storage{
		must(redisbackend.New(client)),
		func(key string) map[string]string { return must(client.HGetAll(context.Background(), key).Result()) },
		func(key, field, value string) { check(client.HSet(context.Background(), key, field, value).Err()) },
		func(key string) { check(client.Del(context.Background(), key).Err()) },
	}
}

// site is a registry of three buckets with a clock that a test moves.
type site struct {
	*testing.T
	*registry.Registry
	storage storage
	prefix  string
	elapsed atomic.Int64
	sweeps  bool // whether processes sweep by themselves, within the call that starts it; set it first

	// intercept, when it returns a result, keeps a call from the backend.
	intercept func(registry.Call) *registry.Result
}

func newSite(t *testing.T, on storage, prefix string) *site {
	s := &site{T: t, storage: on, prefix: prefix}
	s.Registry = s.process(registry.Config{Buckets: 3})
	return s
}

// process returns another handle on the same registry.
func (s *site) process(cfg registry.Config) *registry.Registry {
	cfg.Backend, cfg.Prefix, cfg.Now = siteBackend{s}, s.prefix, s.now
	if cfg.LeaseTTL == 0 {
		cfg.LeaseTTL = lease
	}
	r := must(registry.New(cfg))
	registry.SetBackground(r, func(job func(context.Context)) {
		if s.sweeps {
			job(context.Background())
		}
	})
	return r
}

type siteBackend struct{ *site }

func (b siteBackend) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	if b.intercept == nil {
		return b.storage.Run(ctx, calls)
	}
	return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
		if result := b.intercept(call); result != nil {
			return *result
		}
		return runOne(ctx, b.storage, call)
	}).Run(ctx, calls)
}

// cut makes every call to one bucket fail.
func (s *site) cut(bucket int) {
	s.intercept = func(call registry.Call) *registry.Result {
		if bucketOf(call) == bucket {
			return &registry.Result{Err: errLost}
		}
		return nil
	}
}

// record notes the calls from now on.
func (s *site) record() *[]registry.Call {
	var calls []registry.Call
	s.intercept = func(call registry.Call) *registry.Result {
		calls = append(calls, call)
		return nil
	}
	return &calls
}

func (s *site) now() time.Time          { return start.Add(time.Duration(s.elapsed.Load())) }
func (s *site) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

func (s *site) key(bucket int, name string) string {
	return fmt.Sprintf("%s:{%s.%d}:%s", s.prefix, s.prefix, bucket, name)
}

func (s *site) hash(bucket int, name string) map[string]string {
	return s.storage.get(s.key(bucket, name))
}

func (s *site) settings() format.Settings {
	return format.ParseSettings(s.hash(0, "settings")["current"])
}

var allHashes = []string{"workers", "ns_workers", "bindings", "bindepochs", "client_config", "client_metadata", "settings"}

// snapshot returns a function that takes one bucket back to its present state,
// as a failover to a replica that has fallen behind does.
func (on storage) snapshot(prefix string, bucket int) (restore func()) {
	saved := map[string]map[string]string{}
	for _, key := range format.Keys(prefix, bucket, allHashes...) {
		saved[key] = on.get(key)
	}
	return func() {
		for key, hash := range saved {
			on.del(key)
			for field, value := range hash {
				on.put(key, field, value)
			}
		}
	}
}

func (s *site) snapshot(bucket int) (restore func()) { return s.storage.snapshot(s.prefix, bucket) }

// wait moves the clock by a third of a lease at a time, with a heartbeat of each session after it.
func (s *site) wait(d time.Duration, sessions ...*registry.Session) {
	s.Helper()
	for range d / (lease / 3) {
		s.advance(lease / 3)
		for _, session := range sessions {
			require.NoError(s, session.Heartbeat(s.Context()))
		}
	}
}

func worker(id, env string, epoch int64, namespaces ...string) registry.Registration {
	return registry.Registration{SessionID: id, ClientID: "client-" + id, Hostname: "h", Namespaces: namespaces, Env: env, Epoch: epoch}
}

func (s *site) register(reg registry.Registration) *registry.Session {
	s.Helper()
	session, err := s.Register(s.Context(), reg)
	require.NoError(s, err)
	return session
}

func (s *site) lookupOn(bucket int, namespace string) ([]registry.Worker, error) {
	return s.Lookup(s.Context(), "h", namespace, registry.LookupOptions{Bucket: &bucket})
}

// routes checks that every bucket sends a namespace to exactly these sessions.
func (s *site) routes(namespace string, ids ...string) {
	s.Helper()
	for bucket := range s.Buckets() {
		workers, err := s.lookupOn(bucket, namespace)
		require.NoError(s, err)
		require.Equal(s, ids, idsOf(workers), "bucket %d", bucket)
	}
}

func idsOf(workers []registry.Worker) (ids []string) {
	for _, w := range workers {
		ids = append(ids, w.SessionID)
	}
	return ids
}

func ended(session *registry.Session) bool {
	select {
	case <-session.Done():
		return true
	default:
		return false
	}
}

// newLog returns a logger and what it has written. Read that only when the logger is idle.
func newLog() (*bytes.Buffer, *slog.Logger) {
	log := new(bytes.Buffer)
	return log, slog.New(slog.NewTextHandler(log, nil))
}

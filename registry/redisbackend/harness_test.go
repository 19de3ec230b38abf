package redisbackend_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/twin"
	"github.com/swarmpact/swarmpact/registry/redisbackend"
)

var allHashes = []string{"workers", "ns_workers", "bindings", "bindepochs", "client_config", "client_metadata", "settings"}

// callOf spells out each script's KEYS anew, so that the tests do not take them
// from the code under test.
func callOf(prefix, bucket, script string, args ...string) registry.Call {
	script, hash, _ := strings.Cut(script, ":")
	names := allHashes[:4]
	switch script {
	case "register":
		names = []string{"workers", "ns_workers", "client_config", "bindings", "bindepochs", "client_metadata"}
	case "nsWorkers":
		names = []string{"ns_workers", "workers"}
	case "close":
		names = []string{"workers", "ns_workers"}
	case "prune":
		names = []string{"workers", "ns_workers", "bindings", "bindepochs", "client_metadata"}
	case "list", "time":
		names = []string{"workers"}
	case "client", "scan", "swap":
		names = []string{hash}
	case "drain":
		names = []string{"client_config"}
	case "checkin":
		names = []string{"workers", "client_config", "client_metadata", "settings"}
	}
	return registry.Call{Script: registry.Script(script), Keys: keysOf(prefix, bucket, names...), Args: args}
}

func keysOf(prefix, bucket string, names ...string) []string {
	var keys []string
	for _, name := range names {
		keys = append(keys, prefix+":{"+prefix+"."+bucket+"}:"+name)
	}
	return keys
}

// outcome is a result that can be compared.
type outcome struct {
	Reply []string
	Error string
}

func outcomeOf(reply []string, err error) outcome {
	if err != nil {
		return outcome{Error: err.Error()}
	}
	return outcome{Reply: reply}
}

// machine runs scripts, and gives direct access to what they store.
type machine interface {
	run(call registry.Call) outcome
	put(key, field, value string)
	dump(keys ...string) []map[string]string
}

type twinMachine struct{ store twin.Store }

func (m *twinMachine) run(call registry.Call) outcome {
	return outcomeOf(m.store.Run(string(call.Script), call.Keys, call.Args))
}

func (m *twinMachine) put(key, field, value string) {
	m.store.Edit(key, func(hash map[string]string) { hash[field] = value })
}

func (m *twinMachine) dump(keys ...string) (hashes []map[string]string) {
	for _, key := range keys {
		hashes = append(hashes, m.store.Get(key))
	}
	return hashes
}

type redisMachine struct {
	t       *testing.T
	client  redis.UniversalClient
	backend *redisbackend.Backend
}

func newRedisMachine(t *testing.T, client redis.UniversalClient) redisMachine {
	backend, err := redisbackend.New(client)
	require.NoError(t, err)
	return redisMachine{t, client, backend}
}

func (m redisMachine) run(call registry.Call) outcome {
	result := m.backend.Run(context.Background(), []registry.Call{call})[0]
	return outcomeOf(result.Reply, result.Err)
}

func (m redisMachine) put(key, field, value string) {
	require.NoError(m.t, m.client.HSet(context.Background(), key, field, value).Err())
}

func (m redisMachine) dump(keys ...string) (hashes []map[string]string) {
	pipeline := m.client.Pipeline()
	for _, key := range keys {
		pipeline.HGetAll(context.Background(), key)
	}
	cmds, err := pipeline.Exec(context.Background())
	require.NoError(m.t, err)
	for _, cmd := range cmds {
		hashes = append(hashes, cmd.(*redis.MapStringStringCmd).Val())
	}
	return hashes
}

// open returns a registry on Redis.
func open(tb testing.TB, client redis.UniversalClient, cfg registry.Config) *registry.Registry {
	tb.Helper()
	backend, err := redisbackend.New(client)
	require.NoError(tb, err)
	cfg.Backend = backend
	r, err := registry.New(cfg)
	require.NoError(tb, err)
	return r
}

func register(tb testing.TB, r *registry.Registry, worker registry.Registration) *registry.Session {
	tb.Helper()
	session, err := r.Register(tb.Context(), worker)
	require.NoError(tb, err)
	return session
}

// find counts the workers in the namespace of fleetWorker(i).
func find(ctx context.Context, r *registry.Registry, i int) (int, error) {
	worker := fleetWorker(i)
	workers, err := r.Lookup(ctx, worker.Hostname, worker.Namespaces[0], registry.LookupOptions{})
	return len(workers), err
}

// testClock is a clock that a test sets.
type testClock struct{ elapsed atomic.Int64 }

var clockStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func (c *testClock) now() time.Time      { return clockStart.Add(time.Duration(c.elapsed.Load())) }
func (c *testClock) set(d time.Duration) { c.elapsed.Store(int64(d)) }

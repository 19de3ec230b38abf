package redisstore_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
)

func TestNewRefusesUnfitClients(t *testing.T) {
	t.Parallel()
	addr := redistest.Start(t).Addr()
	clients := []redis.UniversalClient{nil, (*redis.Client)(nil), (*redis.ClusterClient)(nil), (*redis.Ring)(nil)}
	for _, options := range []*redis.ClusterOptions{{ReadOnly: true}, {RouteRandomly: true}, {RouteByLatency: true}} {
		options.Addrs = []string{addr}
		client := redis.NewClusterClient(options)
		defer client.Close()
		clients = append(clients, client)
	}
	shards := map[string]string{"a": addr, "b": redistest.Start(t).Addr()}
	ring := redis.NewRing(&redis.RingOptions{Addrs: shards})
	defer ring.Close()
	grown := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": addr}})
	defer grown.Close()
	require.NoError(t, newStore(t, grown, "").Commit(t.Context(), "x", controller.Transaction{}), "one shard is safe")
	grown.SetAddrs(shards)

	for i, client := range append(clients, ring, grown) {
		_, err := redisstore.New(client, redisstore.Config{})
		require.ErrorIs(t, err, controller.ErrInvalid, "client %d", i)
	}
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t, "--repl-diskless-sync-delay", "0")
	host, port, err := net.SplitHostPort(master.Addr())
	require.NoError(t, err)
	replica := redistest.Start(t, "--replicaof", host, port)
	require.EqualValues(t, 1, master.Client().Wait(t.Context(), 1, 0).Val())
	sentinel := startSentinel(t, master, replica)
	client := func(replicaOnly bool) *redis.Client {
		c := redis.NewFailoverClient(&redis.FailoverOptions{
			MasterName: "main", SentinelAddrs: []string{sentinel}, ReplicaOnly: replicaOnly, UseDisconnectedReplicas: true, DialerRetries: 1, MaxRetries: -1,
		})
		t.Cleanup(func() { _ = c.Close() })
		return c
	}

	store, put := newStore(t, client(false), ""), controller.Record{Key: "a", Version: 1, Value: []byte("v")}
	require.NoError(t, store.Commit(t.Context(), "x", controller.Transaction{Puts: []controller.Record{put}}))
	read, err := store.List(t.Context(), "x")
	require.NoError(t, err)
	require.Equal(t, []controller.Record{put}, read)

	_, err = redisstore.New(client(true), redisstore.Config{})
	require.ErrorIs(t, err, controller.ErrInvalid)
	require.ErrorContains(t, err, "ReplicaOnly")

	replica.Kill()
	store = newStore(t, client(true), "") // New cannot tell
	replica.Restart()
	require.Eventually(t, func() bool {
		_, getErr := store.Get(t.Context(), "x", []string{"a"})
		_, listErr := store.List(t.Context(), "x")
		return getErr != nil && listErr != nil && strings.Contains(getErr.Error(), "ReplicaOnly") && strings.Contains(listErr.Error(), "ReplicaOnly")
	}, time.Minute, 10*time.Millisecond)
}

// startSentinel returns the address of a Sentinel that knows the master as "main". A Sentinel's
// configuration file must be its first argument, so redistest cannot start one.
func startSentinel(t *testing.T, master, replica *redistest.Server) string {
	spare := redistest.Start(t)
	spare.Kill()
	words := func(s *redistest.Server) string { return strings.Replace(s.Addr(), ":", " ", 1) }
	host, port, _ := strings.Cut(spare.Addr(), ":")
	config := filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "bind %s\nport %s\nsentinel monitor main %s 1\nsentinel known-replica main %s\n",
		host, port, words(master), words(replica)), 0o600))
	process := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SWARMPACT_REDIS_SERVER"), "redis-server"), config, "--sentinel")
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	client := spare.Client()
	require.Eventually(t, func() bool { return client.Ping(t.Context()).Err() == nil }, time.Minute, 10*time.Millisecond)
	return spare.Addr()
}

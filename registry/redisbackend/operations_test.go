package redisbackend_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

// These tests check what docs/registry.md tells an operator of Redis.

func readPage(t *testing.T) string {
	page, err := os.ReadFile("../../docs/registry.md")
	require.NoError(t, err)
	return string(page)
}

// addUser runs the page's ACL SETUSER command for a user, with more rules after it.
func addUser(t *testing.T, admin *redis.Client, user string, more ...any) {
	var command []any
	for word := range strings.FieldsSeq(regexp.MustCompile(`(?m)^ACL SETUSER ` + user + ` .*`).FindString(readPage(t))) {
		command = append(command, word)
	}
	require.NoError(t, admin.Do(t.Context(), append(command, more...)...).Err())
}

func logIn(t *testing.T, server *redistest.Server, user string, moreRules ...any) *redis.Client {
	addUser(t, server.Client(), user, moreRules...)
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), Username: user, Password: "PASSWORD"})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// useEveryCall makes each call of the API as the given users, on a large bucket 0
// and small others. It returns what was logged.
func useEveryCall(t *testing.T, admin, workerClient, gatewayClient redis.UniversalClient) string {
	var log bytes.Buffer
	ctx := t.Context()
	cfg := registry.Config{Prefix: "shop", Buckets: 4, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	r, gateway := open(t, workerClient, cfg), open(t, gatewayClient, cfg)
	population{"shop", "0", 300, 300, time.Now().Add(-2 * time.Minute)}.fill(t, admin)

	session := register(t, r, fleetWorker(0))
	require.NoError(t, session.Heartbeat(ctx))
	require.NoError(t, r.Drain(ctx, "c", time.Minute))
	require.NoError(t, r.Undrain(ctx, "c"))
	require.NoError(t, r.Sweep(ctx))
	require.NoError(t, r.Sweep(ctx))
	for range 20 {
		found, err := find(ctx, gateway, 0)
		require.NoError(t, err)
		require.Equal(t, 1, found)
	}
	workers, err := gateway.List(ctx, registry.ListOptions{IncludeExpired: true})
	require.NoError(t, err)
	require.Len(t, workers, 1)
	info, err := gateway.ClientInfo(ctx, fleetWorker(0).ClientID)
	require.NoError(t, err)
	require.NotEmpty(t, info.Metadata)

	_, err = gateway.Register(ctx, fleetWorker(1))
	require.ErrorContains(t, err, "NOPERM")
	require.ErrorContains(t, gateway.Drain(ctx, "c", 0), "NOPERM")
	require.NoError(t, session.Close(ctx))
	return log.String()
}

func TestDocumentedUsers(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	gateway := logIn(t, server, "gateway")
	require.Empty(t, useEveryCall(t, server.Client(), logIn(t, server, "worker"), gateway))

	_, err := find(t.Context(), open(t, gateway, registry.Config{Prefix: "other"}), 0)
	require.ErrorContains(t, err, "NOPERM")

	// Having learned that it may only read, a backend takes one round trip.
	r, counter := open(t, gateway, registry.Config{Prefix: "shop"}), new(tripCounter)
	_, err = find(t.Context(), r, 0)
	require.NoError(t, err)
	gateway.AddHook(counter)
	_, err = find(t.Context(), r, 0)
	require.NoError(t, err)
	require.Equal(t, 1, counter.trips)
}

func TestDocumentedUsersOnACluster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	var more []any
	for rule := range strings.FieldsSeq(regexp.MustCompile("On a cluster, add `([^`]*)`").FindStringSubmatch(readPage(t))[1]) {
		more = append(more, rule)
	}
	clients := map[string]*redis.ClusterClient{}
	for _, user := range []string{"worker", "gateway"} {
		for _, addr := range cluster.Addrs() {
			admin := redis.NewClient(&redis.Options{Addr: addr})
			addUser(t, admin, user, more...)
			require.NoError(t, admin.Close())
		}
		// A client that may read from replicas starts each connection with READONLY.
		clients[user] = redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Username: user, Password: "PASSWORD", ReadOnly: true})
		defer clients[user].Close()
	}
	require.Empty(t, useEveryCall(t, cluster.Client(), clients["worker"], clients["gateway"]))
}

func TestUsersWithoutTime(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	log := useEveryCall(t, server.Client(), logIn(t, server, "worker", "-time"), logIn(t, server, "gateway", "-time"))
	require.Equal(t, 2, strings.Count(log, "\n"), log)
	require.Equal(t, 2, strings.Count(log, "using the local clock"), log)
}

func TestUserWhoCannotSweepCannotRegister(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	for _, command := range []string{"hlen", "hscan"} {
		r := open(t, logIn(t, server, "worker", "-"+command), registry.Config{Prefix: "shop"})
		_, err := r.Register(t.Context(), fleetWorker(0))
		require.ErrorContains(t, err, "the Redis user needs")
		require.ErrorContains(t, err, "+"+command)
	}
}

func TestAtMaxmemory(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"noeviction", "volatile-lru"} {
		t.Run(policy, func(t *testing.T) {
			ctx, clock, client := t.Context(), new(testClock), redistest.Start(t, "--maxmemory-policy", policy).Client()
			r := open(t, client, registry.Config{Prefix: "p", Buckets: 2, Now: clock.now})
			requireFound := func(want int) {
				t.Helper()
				found, err := find(ctx, r, 0)
				require.NoError(t, err)
				require.Equal(t, want, found)
			}
			stays, leaves := register(t, r, fleetWorker(0)), register(t, r, fleetWorker(1))
			defer stays.Close(context.Background())

			require.NoError(t, client.ConfigSet(ctx, "maxmemory", "1").Err())
			_, err := r.Register(ctx, fleetWorker(2))
			require.ErrorContains(t, err, "OOM")
			require.ErrorContains(t, stays.Heartbeat(ctx), "OOM")
			require.ErrorContains(t, r.Drain(ctx, "c", 0), "OOM")
			requireFound(2)
			require.NoError(t, leaves.Close(ctx))
			requireFound(1)
			clock.set(30 * time.Second)
			requireFound(0)

			// A sweep can still delete.
			clock.set(time.Hour)
			require.NoError(t, client.ConfigSet(ctx, "maxmemory", "0").Err())
			population{"p", "1", 600, 10, clockStart}.fill(t, client)
			require.NoError(t, client.ConfigSet(ctx, "maxmemory", "1").Err())
			require.NoError(t, r.Sweep(ctx))
			require.Zero(t, client.Exists(ctx, "p:{p.0}:workers", "p:{p.1}:workers", "p:{p.1}:ns_workers").Val())

			require.NoError(t, client.ConfigSet(ctx, "maxmemory", "0").Err())
			require.NoError(t, stays.Heartbeat(ctx))
			requireFound(1)
		})
	}
}

func TestEvictionLosesWrites(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), redistest.Start(t, "--maxmemory-policy", "allkeys-lru").Client()
	r := open(t, client, registry.Config{})
	session := register(t, r, fleetWorker(0))
	defer session.Close(ctx)
	require.NoError(t, client.ConfigSet(ctx, "maxmemory", "1").Err())
	require.Eventually(t, func() bool { return client.DBSize(ctx).Val() == 0 }, 20*time.Second, time.Millisecond)
	require.NoError(t, client.ConfigSet(ctx, "maxmemory", "0").Err())

	// Another env gets the namespace with no conflict and no quarantine.
	rival := fleetWorker(1)
	rival.Env = "other"
	winner := register(t, r, rival)
	defer winner.Close(ctx)
	require.Zero(t, winner.QuarantinedUntil())
}

package redisstore_test

import (
	"crypto/rand"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
	"github.com/swarmpact/swarmpact/protocol/controller/storetest"
)

func newStore(tb testing.TB, client redis.UniversalClient, prefix string) *redisstore.Store {
	store, err := redisstore.New(client, redisstore.Config{Prefix: prefix})
	require.NoError(tb, err)
	return store
}

func TestAlone(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	storetest.Run(t, func(t *testing.T) controller.Store { return newStore(t, client, rand.Text()) })
}

func TestCluster(t *testing.T) {
	t.Parallel()
	client := redistest.StartCluster(t).Client()
	storetest.Run(t, func(t *testing.T) controller.Store { return newStore(t, client, rand.Text()) })
}

// The key and the value are format 1 as released, and must never be edited.
func TestFrozenFormat(t *testing.T) {
	const key, stored = "swarmpact:controller:cluster/prod", "1:0123456789abcdef:\x01any:bytes\x00\xff"
	record := controller.Record{Key: "node/a", Version: 0x0123456789abcdef, Value: []byte("\x01any:bytes\x00\xff")}
	ctx, client := t.Context(), redistest.Start(t).Client()
	store := newStore(t, client, "")

	require.NoError(t, client.HSet(ctx, key, "node/a", stored).Err())
	read, err := store.List(ctx, "cluster/prod")
	require.NoError(t, err)
	require.Equal(t, []controller.Record{record}, read)

	require.NoError(t, store.Commit(ctx, "cluster/prod", controller.Transaction{
		Conditions: []controller.Condition{{Key: "node/a", Version: record.Version}},
		Puts:       []controller.Record{{Key: "node/b", Version: record.Version, Value: record.Value}},
	}))
	require.Equal(t, map[string]string{"node/a": stored, "node/b": stored}, client.HGetAll(ctx, key).Val())
	require.Equal(t, []string{key}, client.Keys(ctx, "*").Val())
}

func TestGenerationsRiseWhenRedisRestartsEmpty(t *testing.T) {
	server := redistest.Start(t)
	c, err := controller.New(controller.Config{Store: newStore(t, server.Client(), "")})
	require.NoError(t, err)
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: 2})
	var last int64
	for range 2 {
		server.Restart()
		require.NoError(t, fleet.Report(t.Context(), c))
		set, err := c.TargetSet(t.Context(), fleet.ClusterID())
		require.NoError(t, err)
		require.Len(t, set.Targets, 5)
		require.Greater(t, set.Generation, last)
		last = set.Generation
	}
}

func TestForeignValuesAreRefusedAndKept(t *testing.T) {
	ctx, client := t.Context(), redistest.Start(t).Client()
	store := newStore(t, client, "p")
	for _, stored := range []string{"2:0000000000000001:later", "", "1:01:short", "1:000000000000000g:", "1:000000000000000A:", "1:0000000000000000:", "1:8000000000000000:", "1:0000000000000001;"} {
		require.NoError(t, client.HSet(ctx, "p:x", "a", stored).Err())
		_, err := store.Get(ctx, "x", []string{"a"})
		require.ErrorIs(t, err, controller.ErrStoredFormat, stored)
		_, err = store.List(ctx, "x")
		require.ErrorIs(t, err, controller.ErrStoredFormat, stored)
		err = store.Commit(ctx, "x", controller.Transaction{Conditions: []controller.Condition{{Key: "a", Version: 1}}, Deletes: []string{"a"}})
		require.ErrorIs(t, err, controller.ErrConflict, stored)
		require.True(t, client.HExists(ctx, "p:x", "a").Val())
	}
}

// The client sends a command again when the reply is lost, and the server forgets scripts when it restarts.
func TestCommitSentTwice(t *testing.T) {
	ctx, client := t.Context(), redistest.Start(t).Client()
	store := newStore(t, client, "")
	tx := controller.Transaction{Conditions: []controller.Condition{{Key: "a"}}, Puts: []controller.Record{{Key: "a", Version: 5}}}
	require.NoError(t, store.Commit(ctx, "x", tx))
	require.NoError(t, client.ScriptFlush(ctx).Err())
	require.NoError(t, store.Commit(ctx, "x", tx))
	tx.Puts[0].Version = 6
	require.ErrorIs(t, store.Commit(ctx, "x", tx), controller.ErrConflict)
}

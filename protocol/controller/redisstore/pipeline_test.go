package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/storetest"
)

// beforeTrip is a hook that is called before each round trip, and can fail it.
type beforeTrip func([]redis.Cmder) error

func (beforeTrip) DialHook(next redis.DialHook) redis.DialHook { return next }

func (f beforeTrip) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := f([]redis.Cmder{cmd}); err != nil {
			return err
		}
		return next(ctx, cmd)
	}
}

func (f beforeTrip) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if err := f(cmds); err != nil {
			return err
		}
		return next(ctx, cmds)
	}
}

// underLoad returns a store in which some reads of the partition "hung" last as long as the test. Sixteen make
// all other calls share pipelines, and one more holds up the reads of its master.
func underLoad(t *testing.T, client redis.UniversalClient, prefix string, hung int) controller.Store {
	var calls, stuck sync.WaitGroup
	client.AddHook(beforeTrip(func(cmds []redis.Cmder) error {
		if args := cmds[0].Args(); len(args) > 1 && args[1] == prefix+":hung" {
			stuck.Done()
			<-t.Context().Done()
		}
		return nil
	}))
	store := newStore(t, client, prefix)
	stuck.Add(hung)
	for range hung {
		calls.Go(func() { _, _ = store.List(t.Context(), "hung") })
	}
	stuck.Wait()
	t.Cleanup(calls.Wait)
	return store
}

func TestPipelinesKeepTheContract(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	storetest.Run(t, func(t *testing.T) controller.Store {
		client := redis.NewClient(&redis.Options{Addr: server.Addr()})
		t.Cleanup(func() { _ = client.Close() })
		return underLoad(t, client, t.Name(), 16)
	})
}

func TestOverlappingCallsShareRoundTripsButNotErrors(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), redistest.Start(t).Client()
	require.NoError(t, client.Set(ctx, "p:0", "not a hash", 0).Err())
	var trips atomic.Int64
	var refuse atomic.Bool
	client.AddHook(beforeTrip(func([]redis.Cmder) error {
		trips.Add(1)
		time.Sleep(50 * time.Millisecond)
		return map[bool]error{true: errors.New("refused by a hook")}[refuse.Load()]
	}))
	store := underLoad(t, client, "p", 16)
	for _, refused := range []bool{false, true} {
		refuse.Store(refused)
		var group sync.WaitGroup
		for i := range 200 {
			group.Go(func() {
				_, err := store.List(ctx, fmt.Sprint(i))
				assert.Equal(t, i == 0 || refused, err != nil, "partition %d: %v", i, err)
			})
		}
		group.Wait()
	}
	require.Less(t, trips.Load(), int64(100))
}

func TestAHungMasterHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), redistest.StartCluster(t).Client()
	store := underLoad(t, client, "p", 17)
	hung, err := client.MasterForKey(ctx, "p:hung")
	require.NoError(t, err)
	var group sync.WaitGroup
	for i := range 50 {
		master, err := client.MasterForKey(ctx, fmt.Sprint("p:", i))
		require.NoError(t, err)
		if master != hung {
			group.Go(func() {
				put := controller.Record{Key: "a", Version: int64(1 + i), Value: []byte("x")}
				assert.NoError(t, store.Commit(ctx, fmt.Sprint(i), controller.Transaction{Puts: []controller.Record{put}}))
				records, err := store.List(ctx, fmt.Sprint(i))
				assert.NoError(t, err)
				assert.Equal(t, []controller.Record{put}, records)
			})
		}
	}
	group.Wait()
}

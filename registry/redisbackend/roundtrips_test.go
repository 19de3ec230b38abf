package redisbackend_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

// tripCounter counts what a client sends and waits for: a command or a pipeline.
type tripCounter struct{ trips int }

func (c *tripCounter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *tripCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		c.trips++
		return next(ctx, cmd)
	}
}

func (c *tripCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		c.trips++
		return next(ctx, cmds)
	}
}

type roundTrips struct{ register, heartbeat, lookup, close int }

func countRoundTrips(tb testing.TB, server *redistest.Server, buckets int) (trips roundTrips) {
	ctx, client, counter := tb.Context(), redis.NewClient(&redis.Options{Addr: server.Addr()}), new(tripCounter)
	defer client.Close()
	client.AddHook(counter)
	r := open(tb, client, registry.Config{Prefix: fmt.Sprint("p", buckets), Buckets: buckets, LeaseTTL: time.Hour, Now: time.Now})
	spent := func(err error) int {
		require.NoError(tb, err)
		n := counter.trips
		counter.trips = 0
		return n
	}

	for range 2 { // the first pass connects and loads the scripts
		worker := fleetWorker(0)
		session, err := r.Register(ctx, worker)
		trips.register = spent(err)
		trips.heartbeat = spent(session.Heartbeat(ctx))
		_, err = r.Lookup(ctx, worker.Hostname, worker.Namespaces[0], registry.LookupOptions{})
		trips.lookup = spent(err)
		trips.close = spent(session.Close(ctx))
	}
	return trips
}

func TestFirstLookupReadsTheTimeInTheSameRoundTrip(t *testing.T) {
	client, counter := redistest.Start(t).Client(), new(tripCounter)
	lookUp := func() { // as a new process
		_, err := open(t, client, registry.Config{}).Lookup(t.Context(), "h", "/a", registry.LookupOptions{})
		require.NoError(t, err)
	}
	lookUp() // connects and loads the scripts
	client.AddHook(counter)
	lookUp()
	require.Equal(t, 1, counter.trips)
	require.Contains(t, client.Info(t.Context(), "commandstats").Val(), "cmdstat_time:calls=2,")
}

func TestRoundTripsDoNotGrowWithBuckets(t *testing.T) {
	server := redistest.Start(t)
	// A renewal reads the drain config, then writes bucket 0, then all others.
	want := roundTrips{register: 3, heartbeat: 3, lookup: 1, close: 1}
	require.Equal(t, want, countRoundTrips(t, server, 2))
	require.Equal(t, want, countRoundTrips(t, server, 8))
}

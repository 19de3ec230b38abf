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

const hangBuckets = 4

// BenchmarkLookupsWhileAMasterHangs reports how many of 100 look-ups miss a deadline
// of 1 s while the master of half the buckets, bucket 0 among them, answers nothing.
// The target is none. Each look-up is by a new registry, or all are by one.
func BenchmarkLookupsWhileAMasterHangs(b *testing.B) {
	cluster := redistest.StartCluster(b)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), ContextTimeoutEnabled: true})
	defer client.Close()
	cfg := registry.Config{Buckets: hangBuckets, LeaseTTL: benchLease}
	var master *redis.Client
	cfg.Prefix, master = prefixWithHalfOnOneMaster(b, client)
	register(b, open(b, client, cfg), fleetWorker(0))
	require.NoError(b, master.ClientPause(b.Context(), time.Hour).Err())

	shared := open(b, client, cfg)
	for name, gateway := range map[string]func() *registry.Registry{
		"new-registries": func() *registry.Registry { return open(b, client, cfg) },
		"one-registry":   func() *registry.Registry { return shared },
	} {
		b.Run(name, func(b *testing.B) {
			var missed int
			var times []time.Duration
			for b.Loop() {
				for range 100 {
					r, began := gateway(), time.Now()
					ctx, cancel := context.WithTimeout(b.Context(), time.Second)
					if found, err := find(ctx, r, 0); err != nil || found != 1 {
						missed++
					}
					cancel()
					times = append(times, time.Since(began))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(missed)/float64(b.N), "missed/100")
			b.ReportMetric(median(times)/1000, "ms-median")
			b.ReportMetric(float64(times[len(times)-1].Milliseconds()), "ms-slowest")
		})
	}
}

func prefixWithHalfOnOneMaster(b *testing.B, client *redis.ClusterClient) (string, *redis.Client) {
	for n := 0; ; n++ {
		prefix, buckets := fmt.Sprint("p", n), map[*redis.Client]int{}
		var master *redis.Client
		for bucket := hangBuckets - 1; bucket >= 0; bucket-- {
			var err error
			master, err = client.MasterForKey(b.Context(), keysOf(prefix, fmt.Sprint(bucket), "workers")[0])
			require.NoError(b, err)
			buckets[master]++
		}
		if buckets[master] == hangBuckets/2 {
			return prefix, master
		}
	}
}

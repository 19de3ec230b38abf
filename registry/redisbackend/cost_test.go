package redisbackend_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

// These benchmarks report what calls cost Redis, by its own account.

// sumInfo adds up the numbers that a pattern finds in a section of INFO.
func sumInfo(b *testing.B, client *redis.Client, section, pattern string) (sum float64) {
	info, err := client.Info(b.Context(), section).Result()
	require.NoError(b, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(info, -1) {
		n, err := strconv.ParseFloat(match[1], 64)
		require.NoError(b, err)
		sum += n
	}
	return sum
}

func cpuSeconds(b *testing.B, client *redis.Client) float64 {
	return sumInfo(b, client, "cpu", `used_cpu_(?:sys|user):([\d.]+)`)
}

// scriptTime returns how long Redis spent in scripts during op.
func scriptTime(b *testing.B, client *redis.Client, op func()) time.Duration {
	require.NoError(b, client.ConfigResetStat(b.Context()).Err())
	op()
	return time.Duration(sumInfo(b, client, "commandstats", `cmdstat_eval\w*:calls=\d+,usec=(\d+)`)) * time.Microsecond
}

// registerTime registers a worker and closes it, and returns the cost of the first.
func registerTime(b *testing.B, client *redis.Client, r *registry.Registry, worker registry.Registration) time.Duration {
	var session *registry.Session
	took := scriptTime(b, client, func() { session = register(b, r, worker) })
	require.NoError(b, session.Close(b.Context()))
	return took
}

// BenchmarkCostOfRegister compares registers in hard cases with one among 10,000
// live workers. The target is a ratio of at most 3.
func BenchmarkCostOfRegister(b *testing.B) {
	client := redistest.Start(b).Client()
	tenThousand := func(prefix string, firstExpiry time.Duration) (*registry.Registry, *testClock) {
		clock := new(testClock)
		population{prefix, "0", 10_000, 10, clockStart.Add(firstExpiry)}.fill(b, client)
		return open(b, client, registry.Config{Prefix: prefix, Now: clock.now}), clock
	}
	healthy, _ := tenThousand("healthy", 20*time.Second)
	usual := func(i int) time.Duration { return registerTime(b, client, healthy, fleetWorker(i*37%10_000)) }

	// All died at 0 s. From 110 s on, one more is long-dead every millisecond.
	b.Run("after-a-mass-crash", func(b *testing.B) {
		r, clock := tenThousand("crashed", 20*time.Second)
		for _, at := range []time.Duration{30, 60, 90} {
			clock.set(at * time.Second)
			require.NoError(b, r.Sweep(b.Context()))
		}
		b.ReportMetric(compare(b, "usual", "case", usual, func(i int) time.Duration {
			clock.set(110*time.Second + time.Duration(i%10_000)*time.Millisecond)
			return registerTime(b, client, r, fleetWorker(i*10%10_000))
		}), "cost-ratio")
	})

	for name, env := range map[string]string{"closed-service-same-env": "prod", "closed-service-new-env": "next"} {
		b.Run(name, func(b *testing.B) {
			r, clock := tenThousand(name, time.Minute)
			b.ReportMetric(compare(b, "usual", "case", usual, func(i int) time.Duration {
				worker := fleetWorker(10_000 + i*10)
				clock.set(0)
				require.NoError(b, register(b, r, worker).Close(b.Context()))
				clock.set(35 * time.Second)
				worker.Env = env
				return registerTime(b, client, r, worker)
			}), "cost-ratio")
		})
	}
}

// BenchmarkCostOfHeartbeat compares a heartbeat on two buckets with 5,000 workers
// in its namespace against one with 100. A sweep runs every 300 heartbeats. The
// target is a ratio of at most 3.
func BenchmarkCostOfHeartbeat(b *testing.B) {
	client := redistest.Start(b).Client()
	among := func(workers int) func(int) time.Duration {
		const measured = 100
		prefix := fmt.Sprint("p", workers)
		for _, bucket := range []string{"0", "1"} {
			population{prefix, bucket, workers - measured, workers - measured, time.Now().Add(benchLease)}.fill(b, client)
		}
		r := open(b, client, registry.Config{Prefix: prefix, Buckets: 2, LeaseTTL: benchLease})
		var sessions []*registry.Session
		for range measured {
			sessions = append(sessions, register(b, r, fleetWorker(0)))
		}
		found, err := find(b.Context(), r, 0)
		require.NoError(b, err)
		require.Equal(b, workers, found)
		return func(i int) time.Duration {
			if i%(3*measured) == 0 {
				require.NoError(b, r.Sweep(b.Context()))
			}
			return scriptTime(b, client, func() { require.NoError(b, sessions[i%measured].Heartbeat(b.Context())) })
		}
	}
	b.ReportMetric(compare(b, "100-workers", "5000-workers", among(100), among(5000)), "cost-ratio")
}

// BenchmarkCostOfSweep reports the longest script of a sweep, as Redis's slow log
// timed it, and the time of all its scripts. It gives the median of the runs. The
// target is about 20 ms for the longest, at every size.
func BenchmarkCostOfSweep(b *testing.B) {
	client := redistest.Start(b, "--slowlog-log-slower-than", "200", "--slowlog-max-len", "100000").Client()
	for _, size := range [][2]int{{10_000, 10}, {100_000, 10}, {100_000, 5000}} {
		for _, state := range []string{"live", "dead"} {
			b.Run(fmt.Sprintf("workers=%d/namespace=%d/%s", size[0], size[1], state), func(b *testing.B) {
				ctx, clock := b.Context(), new(testClock)
				r := open(b, client, registry.Config{Prefix: "p", Now: clock.now})
				var longest, total []time.Duration
				for b.Loop() {
					require.NoError(b, client.FlushAll(ctx).Err())
					population{"p", "0", size[0], size[1], clockStart.Add(20 * time.Second)}.fill(b, client)
					require.NoError(b, client.Do(ctx, "slowlog", "reset").Err())
					total = append(total, scriptTime(b, client, func() {
						if state == "dead" {
							clock.set(time.Hour)
							require.NoError(b, r.Sweep(ctx)) // the next one forgets the clients
						}
						require.NoError(b, r.Sweep(ctx))
					}))
					longest = append(longest, slowest(b, client))
					left := client.Exists(ctx, keysOf("p", "0", "workers", "ns_workers", "bindings", "client_metadata")...).Val()
					require.Equal(b, map[string]int64{"live": 4, "dead": 0}[state], left)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(longest)/1000, "ms-longest")
				b.ReportMetric(median(total)/1000, "ms-in-all")
			})
		}
	}
}

func slowest(b *testing.B, client *redis.Client) (longest time.Duration) {
	entries, err := client.SlowLogGet(b.Context(), -1).Result()
	require.NoError(b, err)
	for _, entry := range entries {
		longest = max(longest, entry.Duration)
	}
	return longest
}

// BenchmarkCapacity reports the CPU time that one Redis, which holds every bucket,
// spends on a heartbeat, network included. From that follows how many workers
// would keep its core busy at one heartbeat in 10 s.
func BenchmarkCapacity(b *testing.B) {
	client := redistest.Start(b).Client()
	for _, buckets := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("buckets=", buckets), func(b *testing.B) {
			f := newFleet(b, client, registry.Config{Prefix: fmt.Sprint("p", buckets), Buckets: buckets}, 1000)
			before := cpuSeconds(b, client)
			for b.Loop() {
				var group sync.WaitGroup
				for sessions := range slices.Chunk(f.sessions, 100) {
					group.Go(func() {
						for _, session := range sessions {
							assert.NoError(b, session.Heartbeat(context.Background()))
						}
					})
				}
				group.Wait()
			}
			each := (cpuSeconds(b, client) - before) / float64(b.N*len(f.sessions))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(each*1e6, "µs/heartbeat")
			b.ReportMetric(10/each, "workers/core")
		})
	}
}

// BenchmarkCostOfRefill reports the CPU time of Redis while the workers of one
// namespace come back after it restarted empty, and a sweep follows. The target is
// that ten times the workers cost at most 20 times as much.
func BenchmarkCostOfRefill(b *testing.B) {
	client := redistest.Start(b).Client()
	refill := func(workers int) func(int) time.Duration {
		r := open(b, client, registry.Config{Prefix: fmt.Sprint("p", workers), LeaseTTL: benchLease})
		var sessions []*registry.Session
		for i := range workers {
			worker := fleetWorker(i)
			worker.Namespaces = fleetWorker(0).Namespaces
			sessions = append(sessions, register(b, r, worker))
		}
		return func(int) time.Duration {
			require.NoError(b, client.FlushAll(b.Context()).Err())
			before := cpuSeconds(b, client)
			for _, session := range sessions {
				require.NoError(b, session.Heartbeat(b.Context()))
			}
			require.NoError(b, r.Sweep(b.Context()))
			took := time.Duration((cpuSeconds(b, client) - before) * float64(time.Second))
			found, err := find(b.Context(), r, 0)
			require.NoError(b, err)
			require.Equal(b, workers, found)
			return took
		}
	}
	for _, workers := range []int{400, 4000} {
		b.Run(fmt.Sprint("from=", workers), func(b *testing.B) {
			b.ReportMetric(compare(b, "few", "ten-times", refill(workers), refill(10*workers)), "cost-ratio")
		})
	}
}

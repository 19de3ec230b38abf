package redisbackend_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

const benchLease = time.Hour // no session sends a heartbeat of its own

// fleet is a registry with ten workers to a namespace, each of a client of its own.
type fleet struct {
	*registry.Registry
	sessions []*registry.Session
}

func fleetWorker(i int) registry.Registration {
	return registry.Registration{
		ClientID:   fmt.Sprintf("client-%05d", i),
		Hostname:   "api.example.com",
		Namespaces: []string{fmt.Sprintf("/jobs/%04d", i/10)},
		Env:        "prod",
		Epoch:      1,
		Metadata:   []byte(`{"url":"http://worker.internal:8080"}`),
	}
}

func newFleet(b *testing.B, client redis.UniversalClient, cfg registry.Config, workers int) fleet {
	cfg.LeaseTTL = benchLease
	f := fleet{Registry: open(b, client, cfg)}
	for i := range workers {
		f.sessions = append(f.sessions, register(b, f.Registry, fleetWorker(i)))
	}
	return f
}

func timed(b *testing.B, op func() error) time.Duration {
	start := time.Now()
	if err := op(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

// median sorts the times, and returns the middle one in microseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}

// compare runs two measurements in turn, so that both meet the same noise, and
// reports the median of each. It returns the second over the first.
func compare(b *testing.B, firstName, secondName string, first, second func(i int) time.Duration) float64 {
	var firsts, seconds []time.Duration
	for i := 0; b.Loop(); i++ {
		firsts, seconds = append(firsts, first(i)), append(seconds, second(i))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(firsts), "µs/"+firstName)
	b.ReportMetric(median(seconds), "µs/"+secondName)
	return median(seconds) / median(firsts)
}

// pick strides through the fleet.
func (f fleet) pick(i int) int { return i * 37 % len(f.sessions) }

func (f fleet) register(b *testing.B, i int) time.Duration {
	var session *registry.Session
	worker := fleetWorker(f.pick(i))
	took := timed(b, func() (err error) {
		session, err = f.Register(b.Context(), worker)
		return err
	})
	require.NoError(b, session.Close(b.Context()))
	return took
}

func (f fleet) heartbeat(b *testing.B, i int) time.Duration {
	return timed(b, func() error { return f.sessions[f.pick(i)].Heartbeat(b.Context()) })
}

func (f fleet) lookup(b *testing.B, i int) time.Duration {
	return timed(b, func() error {
		found, err := find(b.Context(), f.Registry, f.pick(i))
		if err == nil && found != 10 {
			err = fmt.Errorf("found %d workers", found)
		}
		return err
	})
}

// BenchmarkScale reports the cost with 10,000 workers over the cost with 100.
// The target is at most 2.
func BenchmarkScale(b *testing.B) {
	client := redistest.Start(b).Client()
	small := newFleet(b, client, registry.Config{Prefix: "small"}, 100)
	large := newFleet(b, client, registry.Config{Prefix: "large"}, 10_000)
	for _, op := range []struct {
		name string
		run  func(fleet, *testing.B, int) time.Duration
	}{{"register", fleet.register}, {"heartbeat", fleet.heartbeat}, {"lookup", fleet.lookup}} {
		b.Run(op.name, func(b *testing.B) {
			b.ReportMetric(compare(b, "100-workers", "10000-workers",
				func(i int) time.Duration { return op.run(small, b, i) },
				func(i int) time.Duration { return op.run(large, b, i) }), "cost-ratio")
		})
	}
}

// BenchmarkLookupAgainstHGET reports the rate of look-ups over the rate of plain
// HGETs, one caller at a time. The target is at least 1/3. With several buckets a
// look-up must be ready to ask a second one, which costs more.
func BenchmarkLookupAgainstHGET(b *testing.B) {
	client := redistest.Start(b).Client()
	for _, buckets := range []int{1, 2} {
		b.Run("buckets="+strconv.Itoa(buckets), func(b *testing.B) {
			require.NoError(b, client.FlushAll(b.Context()).Err())
			f := newFleet(b, client, registry.Config{Prefix: "p", Buckets: buckets}, 10_000)
			hget := func(i int) time.Duration {
				id := f.sessions[f.pick(i)].Worker().SessionID
				return timed(b, func() error { return client.HGet(b.Context(), "p:{p.0}:workers", id).Err() })
			}
			ratio := compare(b, "hget", "lookup", hget, func(i int) time.Duration { return f.lookup(b, i) })
			b.ReportMetric(1/ratio, "rate-ratio")
		})
	}
}

// BenchmarkRoundTrips reports how many round trips follow one another in each
// operation. The target is no more for 8 buckets than for 2, and 1 for a look-up.
func BenchmarkRoundTrips(b *testing.B) {
	server := redistest.Start(b)
	for _, buckets := range []int{2, 8} {
		b.Run("buckets="+strconv.Itoa(buckets), func(b *testing.B) {
			var trips roundTrips
			for b.Loop() {
				trips = countRoundTrips(b, server, buckets)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(trips.register), "trips/register")
			b.ReportMetric(float64(trips.heartbeat), "trips/heartbeat")
			b.ReportMetric(float64(trips.lookup), "trips/lookup")
		})
	}
}

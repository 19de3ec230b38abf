package controller_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// delayedClient returns a client with 20 connections in all that reaches the server through a proxy on loopback.
// The proxy adds to each round trip, and does not limit the throughput.
func delayedClient(tb testing.TB, server *redistest.Server, roundTrip time.Duration) *redis.Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", server.Addr())
			if err != nil {
				_ = near.Close()
				continue
			}
			go forward(far, near, roundTrip/2)
			go forward(near, far, roundTrip/2)
		}
	}()
	client := redis.NewClient(&redis.Options{Addr: listener.Addr().String(), PoolSize: 20, PipelinePoolSize: -1})
	tb.Cleanup(func() { _, _ = client.Close(), listener.Close() })
	return client
}

func forward(to, from net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1024)
	defer close(inFlight)
	go func() {
		defer to.Close()
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // a closed connection ends the reads too
		}
	}()
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		inFlight <- packet{slices.Clone(buffer[:n]), time.Now().Add(delay)}
	}
}

// latencies collects how long calls took, and how many failed.
type latencies struct {
	mu     sync.Mutex
	took   []time.Duration
	failed int
}

func (l *latencies) add(began time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.took = append(l.took, time.Since(began)); err != nil {
		l.failed++
	}
}

// time gives the call the 10 s that an agent allows.
func (l *latencies) time(ctx context.Context, call func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	began := time.Now()
	l.add(began, call(ctx))
}

func (l *latencies) report(b *testing.B, name string, percentile int) {
	slices.Sort(l.took)
	b.ReportMetric(float64(l.failed), name+"-failed")
	b.ReportMetric(1000*l.took[(len(l.took)-1)*percentile/100].Seconds(), fmt.Sprintf("%s-p%d-ms", name, percentile))
}

// BenchmarkSlowRedis has 10,000 nodes sample every second and report every 15 s, for 10 s, while an operator
// queues 10 actions a second. The controller is new, and is called without HTTP. In the last case a node
// flaps without pause on a second controller, which is next to Redis. Run it with -benchtime=1x.
func BenchmarkSlowRedis(b *testing.B) {
	for _, tc := range []struct {
		name      string
		roundTrip time.Duration
		flapping  bool
	}{{"2ms", 2 * time.Millisecond, false}, {"10ms", 10 * time.Millisecond, false}, {"10ms-flapping", 10 * time.Millisecond, true}} {
		b.Run(tc.name, func(b *testing.B) {
			server, fleet := redistest.Start(b), newFleet(10_000, nil)
			near := reportedTo(b, fleet, controller.Config{Store: onRedis(b, server.Client(), "")})
			if tc.flapping {
				defer reportWithoutPause(b, near, "flapping", worker("w"), contract.NewObservationV2NotMember())()
			}
			(&fleetLoad{nodes: fleet.Nodes()}).measure(b, server, tc.roundTrip, 10)
		})
	}
}

// BenchmarkManyClusters is like BenchmarkSlowRedis, with 1,000 clusters of 10 nodes and Redis 30 ms away, for
// 20 s. Run it with -benchtime=1x.
func BenchmarkManyClusters(b *testing.B) {
	server, l := redistest.Start(b), &fleetLoad{}
	near := newController(b, controller.Config{Store: onRedis(b, server.Client(), "")})
	for i := range 1000 {
		fleet := controllertest.NewFleet(controllertest.FleetConfig{ClusterID: fmt.Sprint("cluster-", i), Managers: 3, Workers: 7})
		require.NoError(b, fleet.Report(b.Context(), near))
		l.nodes = append(l.nodes, fleet.Nodes()...)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(l.nodes), reflect.Swapper(l.nodes)) // so that a cluster's calls seldom overlap
	l.measure(b, server, 30*time.Millisecond, 20)
}

// measure runs the load on a new controller.
func (l *fleetLoad) measure(b *testing.B, server *redistest.Server, roundTrip time.Duration, seconds int) {
	client, trips := delayedClient(b, server, roundTrip), &roundTrips{}
	client.AddHook(trips)
	l.controller = newController(b, controller.Config{Store: onRedis(b, client, "")})
	for b.Loop() {
		l.run(b.Context(), seconds)
	}
	l.reports.report(b, "reports", 99)
	l.samples.report(b, "samples", 99)
	l.actions.report(b, "actions", 100)
	b.ReportMetric(float64(trips.Load())/b.Elapsed().Seconds(), "trips/s")
}

// fleetLoad is a fleet at the agents' default rates.
type fleetLoad struct {
	controller                *controller.Controller
	nodes                     []*controllertest.Node
	reports, samples, actions latencies
}

// run queues no action in the last 3 s, and counts one that has not arrived by the end as failed.
func (l *fleetLoad) run(ctx context.Context, seconds int) {
	size, start := len(l.nodes), time.Now()
	queuedAt := make([]atomic.Pointer[time.Time], size)
	var group sync.WaitGroup
	for tick := range seconds * size {
		time.Sleep(time.Until(start.Add(time.Duration(tick) * time.Second / time.Duration(size))))
		i := tick % size
		group.Go(func() { l.sample(ctx, l.nodes[i], &queuedAt[i]) })
		if tick%15 == 0 {
			group.Go(func() {
				l.reports.time(ctx, func(ctx context.Context) error { return l.nodes[tick/15%size].Report(ctx, l.controller) })
			})
		}
		if tick%(size/10) == 0 && tick < (seconds-3)*size {
			target := (i + tick/size + 1) % size // it is about to sample, so it has the longest wait
			queuedAt[target].Store(new(time.Now()))
			group.Go(func() {
				_, _ = l.controller.Enqueue(ctx, l.nodes[target].Identity, "reboot", controller.EnqueueOptions{})
			})
		}
	}
	group.Wait()
	for i := range queuedAt {
		if at := queuedAt[i].Load(); at != nil {
			l.actions.add(*at, context.DeadlineExceeded)
		}
	}
}

func (l *fleetLoad) sample(ctx context.Context, n *controllertest.Node, queuedAt *atomic.Pointer[time.Time]) {
	var response contract.MetricsSampleResponse
	l.samples.time(ctx, func(ctx context.Context) (err error) {
		response, err = l.controller.SubmitSample(ctx, n.Identity, contract.NodeMetricsSample{})
		return err
	})
	for _, action := range response.PendingActions {
		if at := queuedAt.Swap(nil); at != nil {
			l.actions.add(*at, errorOf(l.controller.SubmitActionResult(ctx, n.Identity, action.ID, "running", "")))
		}
	}
}

package controller_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/fleet"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
)

const reportEvery = 15 * time.Second

func onRedis(tb testing.TB, client *redis.Client, prefix string) controller.Store {
	store, err := redisstore.New(client, redisstore.Config{Prefix: prefix})
	require.NoError(tb, err)
	return store
}

// roundTrips counts what a Redis client sends.
type roundTrips struct{ atomic.Int64 }

func (r *roundTrips) DialHook(next redis.DialHook) redis.DialHook { return next }

func (r *roundTrips) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		r.Add(1)
		return next(ctx, cmd)
	}
}

func (r *roundTrips) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		r.Add(1)
		return next(ctx, cmds)
	}
}

// steadyCluster is a cluster whose nodes report in turn, evenly spread over each 15 simulated seconds.
type steadyCluster struct {
	tb         testing.TB
	nodes      []fleet.Node
	controller *controller.Controller
	trips      *roundTrips
	clock      atomic.Int64
	round      int64

	// What the workers' reports took, with every full derivation that fell to them.
	reports, inTwoTrips int
	spent               time.Duration
}

func newSteadyCluster(tb testing.TB, size int, store controller.Store, trips *roundTrips) *steadyCluster {
	s := &steadyCluster{tb: tb, nodes: fleet.New(tb, size), trips: trips, round: 1}
	s.clock.Store(int64(epoch))
	s.controller, _ = fleet.Serve(tb, nil, controller.Config{Store: store, Now: func() time.Time { return time.UnixMilli(s.clock.Load()) }}, controller.HandlerConfig{})
	var group sync.WaitGroup
	for _, n := range s.nodes {
		group.Go(func() { _, _ = s.controller.SubmitObservationV2(tb.Context(), n.Identity, n.Observation(1, epoch)) })
	}
	group.Wait()
	set, err := s.controller.TargetSet(tb.Context(), fleet.ClusterID)
	require.NoError(tb, err)
	require.Len(tb, set.Targets, size)
	return s
}

func (s *steadyCluster) reportOnce() {
	ctx, start := s.tb.Context(), epoch.Add(time.Duration(s.round)*reportEvery)
	s.round++
	for i := range s.nodes {
		n, now := &s.nodes[i], start.Add(time.Duration(i)*reportEvery/time.Duration(len(s.nodes)))
		s.clock.Store(int64(now))
		trips, began := s.trips.Load(), time.Now()
		receipt, err := s.controller.SubmitObservationV2(ctx, n.Identity, n.Observation(s.round, now))
		spent := time.Since(began)
		if err != nil || receipt.State != contract.ReceiptStateAccepted {
			s.tb.Fatal(receipt.Code, err)
		}
		if i < fleet.Managers {
			continue
		}
		s.reports, s.spent = s.reports+1, s.spent+spent
		if s.trips.Load() == trips+2 {
			s.inTwoTrips++
		}
	}
}

func (s *steadyCluster) mean() float64 { return float64(s.spent) / float64(s.reports) }

// BenchmarkSteadyState has 10,000 nodes report for 20 simulated minutes, and gives the mean cost of a
// worker's report as a ratio to that in a cluster of 10. The two take turns, so that they share the
// machine's moods. Run it with -benchtime=1x.
func BenchmarkSteadyState(b *testing.B) {
	run := func(b *testing.B, newStore func() controller.Store, trips *roundTrips) {
		small, large := newSteadyCluster(b, 10, newStore(), trips), newSteadyCluster(b, 10_000, newStore(), trips)
		for b.Loop() {
			for range 20 * time.Minute / reportEvery {
				large.reportOnce()
				for range 200 {
					small.reportOnce()
				}
			}
		}
		b.ReportMetric(small.mean(), "ns/report-of-10")
		b.ReportMetric(large.mean(), "ns/report-of-10000")
		b.ReportMetric(large.mean()/small.mean(), "ratio")
		if trips.Load() > 0 {
			b.ReportMetric(100*float64(small.inTwoTrips)/float64(small.reports), "%two-trips-of-10")
			b.ReportMetric(100*float64(large.inTwoTrips)/float64(large.reports), "%two-trips-of-10000")
		}
	}
	b.Run("memory", func(b *testing.B) {
		run(b, func() controller.Store { return controller.NewMemoryStore() }, &roundTrips{})
	})
	b.Run("redis", func(b *testing.B) {
		client, trips := redistest.Start(b).Client(), &roundTrips{}
		client.AddHook(trips)
		run(b, func() controller.Store { return onRedis(b, client, rand.Text()) }, trips)
	})
}

// BenchmarkHTTP gives the rate of worker reports over loopback as a share of that of a handler which only
// reads the body and writes a fixed reply. The two take turns, and get the same bodies.
func BenchmarkHTTP(b *testing.B) {
	const connections, perTurn = 16, 250
	nodes := fleet.New(b, fleet.Managers+connections)
	var clock atomic.Int64
	clock.Store(int64(epoch))
	c, handler := fleet.Serve(b, nodes, controller.Config{Now: func() time.Time { return time.UnixMilli(clock.Load()) }}, controller.HandlerConfig{})
	var fixed []byte
	for _, n := range nodes {
		receipt, err := c.SubmitObservationV2(b.Context(), n.Identity, n.Observation(1, epoch))
		require.NoError(b, err)
		fixed, _ = receipt.MarshalJSON()
	}
	ours := httptest.NewServer(handler)
	defer ours.Close()
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(fixed)
	}))
	defer bare.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()

	var bodies [connections][perTurn][]byte
	turn := func(server *httptest.Server) time.Duration {
		runtime.GC()
		began := time.Now()
		var group sync.WaitGroup
		for i := range bodies {
			group.Go(func() {
				for _, body := range bodies[i] {
					_, reply, err := fleet.Post(b.Context(), client, server.URL+contract.ObservationV2Endpoint, body)
					if err != nil || !bytes.Contains(reply, []byte(`"accepted"`)) {
						b.Errorf("%s %v", reply, err)
						return
					}
				}
			})
		}
		group.Wait()
		return time.Since(began)
	}
	var sent int64
	var oursSpent, bareSpent time.Duration
	for b.Loop() {
		for i := range bodies {
			for k := range int64(perTurn) {
				n := &nodes[fleet.Managers+i]
				bodies[i][k] = n.Request(n.Observation(2+sent+k, epoch+contract.Millis(1+sent+k)))
			}
		}
		sent += perTurn
		clock.Add(perTurn)
		oursSpent += turn(ours)
		bareSpent += turn(bare)
	}
	b.ReportMetric(float64(sent*connections)/oursSpent.Seconds(), "reports/s")
	b.ReportMetric(float64(sent*connections)/bareSpent.Seconds(), "bare/s")
	b.ReportMetric(100*bareSpent.Seconds()/oursSpent.Seconds(), "%-of-bare")
}

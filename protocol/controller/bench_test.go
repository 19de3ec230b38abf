package controller_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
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
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
)

const (
	reportEvery   = 15 * time.Second
	fleetManagers = 3
)

func newFleet(size int, now func() time.Time) *controllertest.Fleet {
	return controllertest.NewFleet(controllertest.FleetConfig{Managers: fleetManagers, Workers: size - fleetManagers, Now: now})
}

// reportedTo returns a controller whose set has the whole fleet.
func reportedTo(tb testing.TB, fleet *controllertest.Fleet, cfg controller.Config) *controller.Controller {
	c := newController(tb, cfg)
	require.NoError(tb, fleet.Report(tb.Context(), c))
	require.Len(tb, read(tb, c).Targets, len(fleet.Nodes()))
	return c
}

func handlerFor(tb testing.TB, c *controller.Controller, fleet *controllertest.Fleet) http.Handler {
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: fleet.Tokens()})
	require.NoError(tb, err)
	return handler
}

func postBody(ctx context.Context, client *http.Client, url string, body []byte) (reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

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
	nodes      []*controllertest.Node
	controller *controller.Controller
	trips      *roundTrips
	clock      controllertest.Clock

	// What the workers' reports took, with every full derivation that fell to them.
	reports, inTwoTrips int
	spent               time.Duration
}

func newSteadyCluster(tb testing.TB, size int, store controller.Store, trips *roundTrips) *steadyCluster {
	s := &steadyCluster{tb: tb, trips: trips}
	fleet := newFleet(size, s.clock.Now)
	s.nodes, s.controller = fleet.Nodes(), reportedTo(tb, fleet, controller.Config{Store: store, Now: s.clock.Now})
	return s
}

func (s *steadyCluster) reportOnce() {
	ctx := s.tb.Context()
	for i, n := range s.nodes {
		s.clock.Advance(reportEvery / time.Duration(len(s.nodes)))
		observation := n.Next()
		trips, began := s.trips.Load(), time.Now()
		receipt, err := s.controller.SubmitObservationV2(ctx, n.Identity, observation)
		spent := time.Since(began)
		if err != nil || receipt.State != contract.ReceiptStateAccepted {
			s.tb.Fatal(receipt.Code, err)
		}
		if i < fleetManagers {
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
// worker's report as a ratio to that in a cluster of 10. The two take turns, so that noise
// affects both. Run it with -benchtime=1x.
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

// BenchmarkHTTP gives the rates of worker reports and of samples over loopback, each as a share of the rate of
// a handler that only reads the body and writes a fixed reply. The two take turns, and get the same bodies.
func BenchmarkHTTP(b *testing.B) {
	b.Run("reports", func(b *testing.B) {
		benchmarkHTTP(b, contract.ObservationV2Endpoint, `"accepted"`, func(n *controllertest.Node) []byte { return n.Body(n.Next()) })
	})
	b.Run("samples", func(b *testing.B) {
		benchmarkHTTP(b, contract.MetricsSampleEndpoint, `"accepted":true`, func(n *controllertest.Node) []byte {
			body, err := json.Marshal(contract.MetricsSampleRequest{NodeID: n.NodeID, NodeToken: n.Token.Wire(), Sample: contract.NodeMetricsSample{Timestamp: epoch, CPUUsagePercent: 12.5}})
			require.NoError(b, err)
			return body
		})
	})
}

func benchmarkHTTP(b *testing.B, path, accepted string, nextBody func(*controllertest.Node) []byte) {
	const connections, perTurn = 16, 250
	var clock controllertest.Clock
	fleet := newFleet(fleetManagers+connections, clock.Now)
	workers := fleet.Nodes()[fleetManagers:]
	ours := httptest.NewServer(handlerFor(b, reportedTo(b, fleet, controller.Config{Now: clock.Now}), fleet))
	defer ours.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()
	fixed, err := postBody(b.Context(), client, ours.URL+path, nextBody(workers[0]))
	require.NoError(b, err)
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(fixed)
	}))
	defer bare.Close()

	var bodies [connections][perTurn][]byte
	turn := func(server *httptest.Server) time.Duration {
		runtime.GC()
		began := time.Now()
		var group sync.WaitGroup
		for i := range bodies {
			group.Go(func() {
				for _, body := range bodies[i] {
					if reply, err := postBody(b.Context(), client, server.URL+path, body); err != nil || !bytes.Contains(reply, []byte(accepted)) {
						b.Errorf("%s %v", reply, err)
						return
					}
				}
			})
		}
		group.Wait()
		return time.Since(began)
	}
	var oursSpent, bareSpent time.Duration
	for b.Loop() {
		for i := range bodies {
			for k := range perTurn {
				bodies[i][k] = nextBody(workers[i])
			}
		}
		clock.Advance(perTurn * time.Millisecond)
		oursSpent += turn(ours)
		bareSpent += turn(bare)
	}
	sent := float64(b.N * connections * perTurn)
	b.ReportMetric(sent/oursSpent.Seconds(), "requests/s")
	b.ReportMetric(sent/bareSpent.Seconds(), "bare/s")
	b.ReportMetric(100*bareSpent.Seconds()/oursSpent.Seconds(), "%-of-bare")
}

// BenchmarkTargetSet times one read of a cluster of 1,000 nodes and one of 10,000, which take turns.
func BenchmarkTargetSet(b *testing.B) {
	for _, d := range deployments()[:2] {
		b.Run(d.name, func(b *testing.B) {
			var clusters [2]*controller.Controller
			var spent [2]time.Duration
			for i, size := range []int{1000, 10_000} {
				clusters[i] = reportedTo(b, newFleet(size, nil), controller.Config{Store: d.stores(b)[0]})
			}
			for b.Loop() {
				for i, c := range clusters {
					began := time.Now()
					read(b, c)
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(1000*spent[0].Seconds()/float64(b.N), "ms-of-1000")
			b.ReportMetric(1000*spent[1].Seconds()/float64(b.N), "ms-of-10000")
			b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "ratio")
		})
	}
}

// BenchmarkWatch has 1,000 watchers follow a cluster of 10,000 nodes on Redis. It counts what they cost the
// store in 5 s without a change, and then times how long another controller's change takes to reach them all.
// Run it with -benchtime=1x.
func BenchmarkWatch(b *testing.B) {
	const watchers, polls, pollInterval = 1000, 10, 500 * time.Millisecond
	server, fleet := redistest.Start(b), newFleet(10_000, nil)
	other := reportedTo(b, fleet, controller.Config{Store: onRedis(b, server.Client(), "")})
	metered := &meteredStore{Store: onRedis(b, server.Client(), "")}
	store := &spy{Store: metered}
	c := newController(b, controller.Config{Store: store})

	yields := make(chan error, watchers)
	for range watchers {
		go func() {
			for _, err := range c.Watch(b.Context(), "prod") {
				yields <- err
			}
		}()
	}
	awaitAll := func() {
		for range watchers {
			require.NoError(b, <-yields)
		}
	}
	awaitAll()
	for i := 0; b.Loop(); i++ {
		calls, read := store.calls(), metered.bytes.Load()
		time.Sleep(polls * pollInterval)
		calls, read = store.calls()-calls, metered.bytes.Load()-read
		b.ReportMetric(float64(calls)/polls, "reads/poll")
		b.ReportMetric(float64(read)/float64(calls), "bytes/read")

		require.NoError(b, errorOf(other.Forget(b.Context(), fleet.Nodes()[fleetManagers+i].Identity)))
		began := time.Now()
		require.NoError(b, <-yields)
		b.ReportMetric(time.Since(began).Seconds(), "s-to-first")
		yields <- nil
		awaitAll()
		b.ReportMetric(time.Since(began).Seconds(), "s-to-last")
	}
}

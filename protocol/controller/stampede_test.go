package controller_test

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// A deployment returns one store for each of its controllers, all over the same new state.
type deployment struct {
	name   string
	stores func(testing.TB) []controller.Store
}

func deployments() []deployment {
	overRedis := func(controllers int) func(testing.TB) []controller.Store {
		return func(tb testing.TB) (stores []controller.Store) {
			server, prefix := redistest.Start(tb), rand.Text()
			for range controllers {
				stores = append(stores, onRedis(tb, server.Client(), prefix))
			}
			return stores
		}
	}
	return []deployment{
		{"memory", func(testing.TB) []controller.Store { return []controller.Store{controller.NewMemoryStore()} }},
		{"redis", overRedis(1)},
		{"redis-two-controllers", overRedis(2)},
	}
}

// stampede is the first reports of a whole fleet, shared out between controllers whose clocks are 3 s apart.
// The agents are in a process of their own, so that this one's memory is the controllers'.
type stampede struct {
	tb          testing.TB
	controllers []*controller.Controller
	servers     []*httptest.Server
	agents      *exec.Cmd
	start       io.Closer
	news        *bufio.Reader

	requests, races int
}

const agentsVariable = "STAMPEDE_AGENTS"

type agentsPlan struct {
	Size   int
	Spread time.Duration
	URLs   []string
}

func newStampede(tb testing.TB, size int, spread time.Duration, stores []controller.Store) *stampede {
	s, plan := &stampede{tb: tb}, agentsPlan{Size: size, Spread: spread}
	for i, store := range stores {
		now := func() time.Time { return time.Now().Add(time.Duration(i) * 3 * time.Second) }
		c := newController(tb, controller.Config{Store: store, Now: now})
		server := httptest.NewServer(handlerFor(tb, c, newFleet(size, nil)))
		s.controllers, s.servers = append(s.controllers, c), append(s.servers, server)
		plan.URLs = append(plan.URLs, server.URL+contract.ObservationV2Endpoint)
	}
	planText, err := json.Marshal(plan)
	require.NoError(tb, err)
	s.agents = exec.CommandContext(tb.Context(), os.Args[0], "-test.run=^TestStampede$")
	s.agents.Env = append(os.Environ(), agentsVariable+"="+string(planText), "GORACE=atexit_sleep_ms=0")
	s.start, err = s.agents.StdinPipe()
	require.NoError(tb, err)
	news, err := s.agents.StdoutPipe()
	require.NoError(tb, err)
	require.NoError(tb, s.agents.Start())
	s.news = bufio.NewReader(news)
	ready, _ := s.news.ReadString('\n')
	require.Equal(tb, "ready\n", ready)
	return s
}

// run returns when every agent has been accepted, or has failed.
func (s *stampede) run() {
	_ = s.start.Close()
	if _, err := fmt.Fscanln(s.news, &s.requests, &s.races); err != nil {
		s.tb.Errorf("the agents' counts: %v", err)
	}
}

func (s *stampede) end() {
	output, _ := io.ReadAll(s.news)
	require.NoError(s.tb, s.agents.Wait(), "%s", output)
	for _, server := range s.servers {
		server.Close()
	}
}

// actAsAgents gives each agent its own connection. It starts them when standard input ends.
func actAsAgents(t *testing.T, planText string) {
	var plan agentsPlan
	require.NoError(t, json.Unmarshal([]byte(planText), &plan))
	var bodies [][]byte
	for _, n := range newFleet(plan.Size, nil).Nodes() {
		bodies = append(bodies, n.Body(n.Next()))
	}
	fmt.Println("ready")
	_, _ = io.ReadAll(os.Stdin)

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var requests, races atomic.Int64
	var group sync.WaitGroup
	for i, body := range bodies {
		group.Go(func() {
			time.Sleep(plan.Spread * time.Duration(i) / time.Duration(len(bodies)))
			for ; ; races.Add(1) {
				requests.Add(1)
				var receipt contract.ObservationV2Response
				reply, err := postBody(t.Context(), client, plan.URLs[i%len(plan.URLs)], body)
				if err != nil || json.Unmarshal(reply, &receipt) != nil || receipt.State != contract.ReceiptStateAccepted && !receipt.Retryable {
					t.Errorf("reply %s, error %v", reply, err)
				}
				if !receipt.Retryable {
					return
				}
			}
		})
	}
	group.Wait()
	fmt.Println(requests.Load(), races.Load())
}

func (s *stampede) requireAllAreTargets(size int) {
	for _, c := range s.controllers {
		require.Equal(s.tb, size, len(read(s.tb, c).Targets))
	}
}

func TestStampede(t *testing.T) {
	if plan := os.Getenv(agentsVariable); plan != "" {
		actAsAgents(t, plan)
		return
	}
	const size = 300
	for _, d := range deployments() {
		t.Run(d.name, func(t *testing.T) {
			s := newStampede(t, size, 0, d.stores(t))
			s.run()
			s.end()
			s.requireAllAreTargets(size)
			require.Less(t, 100*s.races, s.requests)
		})
	}
}

// inUse returns the bytes of heap objects and stacks.
func inUse() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// peakDuring returns how far the memory in use rose while f ran.
func peakDuring(f func()) float64 {
	runtime.GC()
	base, peak, done := inUse(), 0.0, make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for {
		peak = max(peak, inUse()-base)
		select {
		case <-done:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// BenchmarkStampede times the first reports of a fleet over loopback HTTP: all at once, and spread over 15 s,
// which keeps two controllers committing against each other for longest. MB-peak is how far their heap and
// stacks grow, the connections' buffers and garbage included. MB-kept is what they hold afterwards: the
// token hashes and an in-memory store. 10,000 agents need a limit of over 10,000 open files.
func BenchmarkStampede(b *testing.B) {
	for _, load := range []struct {
		name   string
		size   int
		spread time.Duration
	}{{"at-once", 1000, 0}, {"at-once", 10_000, 0}, {"spread", 10_000, reportEvery}} {
		for _, d := range deployments() {
			b.Run(fmt.Sprintf("%s/%d/%s", load.name, load.size, d.name), func(b *testing.B) {
				var requests, races, peak, kept float64
				for range b.N {
					b.StopTimer()
					s := newStampede(b, load.size, load.spread, d.stores(b))
					peak = max(peak, peakDuring(func() {
						b.StartTimer()
						s.run()
						b.StopTimer()
					}))
					s.end()
					s.requireAllAreTargets(load.size)
					requests, races = requests+float64(s.requests), races+float64(s.races)
					kept = liveHeap()
					s.controllers, s.servers = nil, nil
					kept -= liveHeap()
				}
				b.ReportMetric(100*races/requests, "%races")
				b.ReportMetric(peak/1e6, "MB-peak")
				b.ReportMetric(kept/1e6, "MB-kept")
			})
		}
	}
}

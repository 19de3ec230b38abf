package bench

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

// sizes are numbers of nodes; 0 is a worker's report.
var sizes = []int{0, 10, 1000, 10000}

func sizeName(nodes int) string {
	if nodes == 0 {
		return "worker"
	}
	return fmt.Sprint("nodes=", nodes)
}

// report returns a synthetic request with Docker-like ids and three managers.
func report(tb testing.TB, size int) contract.ObservationV2Request {
	random := rand.New(rand.NewPCG(1, 2))
	id := func() string {
		text := make([]byte, 25)
		for i := range text {
			text[i] = "0123456789abcdefghijklmnopqrstuvwxyz"[random.IntN(36)]
		}
		return string(text)
	}
	observation := contract.NewObservationV2Worker(id())
	if size > 0 {
		nodes := make([]contract.SnapshotNode, size)
		for i := range nodes {
			nodes[i] = contract.SnapshotNode{
				SwarmNodeID: id(), NodeName: fmt.Sprint("node", i), Platform: "linux/amd64",
				Role: contract.SwarmRoleWorker, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
			}
			if i < 3 {
				nodes[i].Role = contract.SwarmRoleManager
				nodes[i].ManagerStatus = &contract.ManagerStatus{Leader: i == 0, Reachability: contract.ReachabilityReachable}
			}
		}
		swarm := id()
		snapshot, err := digest.SealManagerSnapshot(swarm, nodes)
		require.NoError(tb, err)
		observation = contract.NewObservationV2Manager(swarm, nodes[0].SwarmNodeID, &snapshot)
	}
	return contract.ObservationV2Request{
		NodeID:      "node-1",
		NodeToken:   contract.NewSecret(id() + id()),
		Observation: observation.Stamped("7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", 41, 1798189200000),
	}
}

func bodyOf(tb testing.TB, request contract.ObservationV2Request) []byte {
	body, err := json.Marshal(request)
	require.NoError(tb, err)
	return body
}

func ours(body []byte) (string, error) {
	request, err := validate.Parse[contract.ObservationV2Request](body)
	if err != nil {
		return "", err
	}
	sum, err := digest.ObservationV2(request.Observation)
	return string(sum), err
}

// floorFor returns the work that no implementation can avoid: a UTF-8 check and the SHA-256 passes.
func floorFor(tb testing.TB, o contract.ObservationV2) func([]byte) (string, error) {
	input, err := digest.ObservationV2Input(o)
	require.NoError(tb, err)
	inputs := [][]byte{input}
	if o.ManagerSnapshot != nil {
		input, err = digest.ManagerSnapshotInput(o.SwarmClusterID, *o.ManagerSnapshot)
		require.NoError(tb, err)
		inputs = append(inputs, input)
	}
	return func(body []byte) (string, error) {
		for _, input := range inputs {
			sha256.Sum256(input)
		}
		if !utf8.Valid(body) {
			return "", errors.New("not UTF-8")
		}
		return "", nil
	}
}

type contender struct {
	name string
	job  func([]byte) (string, error)
}

func contenders(tb testing.TB, o contract.ObservationV2) []contender {
	all := []contender{{"swarmpact", ours}, {"floor", floorFor(tb, o)}}
	for _, s := range stacks {
		all = append(all, contender{s.name, s.job})
	}
	return all
}

// BenchmarkJob times each stack alone, with its allocations.
func BenchmarkJob(b *testing.B) {
	for _, size := range sizes {
		request := report(b, size)
		body := bodyOf(b, request)
		for _, c := range contenders(b, request.Observation) {
			b.Run(sizeName(size)+"/"+c.name, func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := c.job(body); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// BenchmarkRatio lets the stacks take turns, so that a busy machine slows them alike. It reports each
// one's median time, and how many times as fast swarmpact is as the fastest peer.
func BenchmarkRatio(b *testing.B) {
	for _, size := range sizes {
		b.Run(sizeName(size), func(b *testing.B) {
			request := report(b, size)
			body, all := bodyOf(b, request), contenders(b, request.Observation)
			jobs, times := 1+(4<<20)/len(body), make([][]float64, len(all))
			for b.Loop() {
				for i, c := range all {
					start := time.Now()
					for range jobs {
						if _, err := c.job(body); err != nil {
							b.Fatal(err)
						}
					}
					times[i] = append(times[i], time.Since(start).Seconds()*1e6/float64(jobs))
				}
			}
			medians := make([]float64, len(all))
			for i, c := range all {
				slices.Sort(times[i])
				medians[i] = times[i][len(times[i])/2]
				b.ReportMetric(medians[i], "µs-"+c.name)
			}
			b.ReportMetric(slices.Min(medians[2:])/medians[0], "x-fastest-peer")
			b.ReportMetric(allocated(b, body)/float64(len(body)), "B/doc-byte")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// allocated returns the bytes that one job of ours allocates.
func allocated(tb testing.TB, body []byte) float64 {
	const runs = 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		if _, err := ours(body); err != nil {
			tb.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / runs
}

func TestAllocatesAtMostFourTimesTheDocument(t *testing.T) {
	for _, size := range []int{1000, 1025, 4097, 10000, 20000} {
		body := bodyOf(t, report(t, size))
		require.LessOrEqual(t, allocated(t, body), 4*float64(len(body)), sizeName(size))
	}
}

func TestPeersDoTheSameJob(t *testing.T) {
	for _, size := range sizes[:3] {
		body := bodyOf(t, report(t, size))
		want, err := ours(body)
		require.NoError(t, err)
		for _, s := range stacks {
			got, err := s.job(body)
			require.NoError(t, err, s.name)
			require.Equal(t, want, got, s.name)

			_, err = s.job(bytes.Replace(body, []byte(`"node-1"`), []byte(`"node 1"`), 1))
			require.Error(t, err, "%s runs the tags", s.name)
			if size > 0 {
				_, err = s.job(bytes.Replace(body, []byte(`"active"`), []byte(`"drain"`), 1))
				require.Error(t, err, "%s checks the snapshot's digest", s.name)
			}
		}
	}
}

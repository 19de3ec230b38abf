package bench

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

type contender struct {
	name string
	run  func() error
}

// job is one task at one size. Its first contender is swarmpact.
type job struct {
	name       string
	bytes      int
	contenders []contender
}

func errorOf[T any](_ T, err error) error { return err }

// hashing is the work that no implementation can avoid: SHA-256 over the digest inputs.
func hashing(inputs ...[]byte) contender {
	return contender{"sha256", func() error {
		for _, input := range inputs {
			sha256.Sum256(input)
		}
		return nil
	}}
}

// jobs returns the three tasks:
//
//	receive  parse a V2 request, validate it, and compute both digests
//	send     validate a V2 request, its snapshot's digest included, and encode it
//	sample   parse and validate a metrics sample request
func jobs(tb testing.TB) []job {
	var receives, sends []job
	for _, size := range sizes {
		// Both sides get their value from encoding/json, so that their strings lie alike in memory.
		body := bodyOf(tb, report(tb, size))
		request, theirs := *unmarshal[contract.ObservationV2Request](tb, body), unmarshal[peerRequest](tb, body)
		o := request.Observation
		send := []contender{{"swarmpact", func() error { return errorOf(validate.Marshal(request)) }}}
		for _, p := range peers() {
			send = append(send, contender{p.name, func() error { return errorOf(p.send(theirs)) }})
		}
		input, err := digest.ObservationV2Input(o)
		require.NoError(tb, err)
		inputs := [][]byte{input}
		if o.ManagerSnapshot != nil {
			input, err = digest.ManagerSnapshotInput(o.SwarmClusterID, *o.ManagerSnapshot)
			require.NoError(tb, err)
			inputs, send = append(inputs, input), append(send, hashing(input))
		}
		receives = append(receives, job{"receive/" + sizeName(size), len(body), append(receivers(body), hashing(inputs...))})
		if size == 1000 {
			receives = append(receives, unsorted(tb, request))
		}
		sends = append(sends, job{"send/" + sizeName(size), len(body), send})
	}
	body := bodyOf(tb, sample(tb))
	samples := []contender{{"swarmpact", func() error { return errorOf(validate.Parse[contract.MetricsSampleRequest](body)) }}}
	for _, p := range peers() {
		samples = append(samples, contender{p.name, func() error { return p.receiveSample(body) }})
	}
	return append(slices.Concat(receives, sends), job{"sample", len(body), samples})
}

// unsorted is the task receive for a body as encoding/json writes it, whose node list cannot be hashed as it came.
func unsorted(tb testing.TB, request contract.ObservationV2Request) job {
	body, err := json.Marshal(request)
	require.NoError(tb, err)
	return job{"receive/unsorted=1000", len(body), receivers(body)}
}

func receivers(body []byte) []contender {
	all := []contender{{"swarmpact", func() error { _, _, err := validate.ParseRequest(body); return err }}}
	for _, p := range peers() {
		all = append(all, contender{p.name, func() error { return errorOf(p.receive(body)) }})
	}
	return all
}

// BenchmarkJob times each contender alone, with its allocations.
func BenchmarkJob(b *testing.B) {
	for _, j := range jobs(b) {
		for _, c := range j.contenders {
			b.Run(j.name+"/"+c.name, func(b *testing.B) {
				b.SetBytes(int64(j.bytes))
				b.ReportAllocs()
				for b.Loop() {
					if err := c.run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// takeTurns runs the contenders in rounds, so that a busy machine slows them alike. It reports and returns
// each one's median time in µs.
func takeTurns(b *testing.B, j job) map[string]float64 {
	runs, times := 1+(256<<10)/j.bytes, map[string][]float64{}
	random := rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		// In a fixed order, garbage collection can fall into step with the rounds and always hit one contender.
		for _, i := range random.Perm(len(j.contenders)) {
			c := j.contenders[i]
			// An untimed run refills the caches. Without it, a peer would find the input that it shares with
			// the peer before it already cached, and swarmpact would not.
			require.NoError(b, c.run())
			start := time.Now()
			for range runs {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
			times[c.name] = append(times[c.name], time.Since(start).Seconds()*1e6/float64(runs))
		}
	}
	medians := map[string]float64{}
	for name, list := range times {
		slices.Sort(list)
		medians[name] = list[len(list)/2]
		b.ReportMetric(medians[name], "µs-"+name)
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// BenchmarkRatio reports how many times as fast swarmpact is as the fastest peer, and as the strict one.
func BenchmarkRatio(b *testing.B) {
	for _, j := range jobs(b) {
		b.Run(j.name, func(b *testing.B) {
			t := takeTurns(b, j)
			b.ReportMetric(min(t["sonic"], t["goccy"], t["goccy-v2"], t["encoding-json"])/t["swarmpact"], "x-fastest-peer")
			b.ReportMetric(t["goccy-v2"]/t["swarmpact"], "x-strict-peer")
			b.ReportMetric(allocated(b, j.contenders[0])/float64(j.bytes), "B/doc-byte")
		})
	}
}

// BenchmarkMarshalJSON reports what the contract types' MarshalJSON methods cost a user of encoding/json.
func BenchmarkMarshalJSON(b *testing.B) {
	body := bodyOf(b, report(b, 1000))
	request, plain := unmarshal[contract.ObservationV2Request](b, body), unmarshal[peerRequest](b, body)
	t := takeTurns(b, job{bytes: len(body), contenders: []contender{
		{"contract", func() error { return errorOf(json.Marshal(request)) }},
		{"plain", func() error { return errorOf(json.Marshal(plain)) }},
	}})
	b.ReportMetric(t["contract"]/t["plain"], "x-plain-structs")
}

// allocated returns the bytes that one run allocates.
func allocated(tb testing.TB, c contender) float64 {
	const runs = 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		require.NoError(tb, c.run())
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / runs
}

func TestAllocatesAtMostFourTimesTheDocument(t *testing.T) {
	for _, size := range []int{1000, 1025, 4097, 10000, 20000} {
		body := bodyOf(t, report(t, size))
		require.LessOrEqual(t, allocated(t, receivers(body)[0]), 4*float64(len(body)), sizeName(size))
	}
}

func TestPeersDoTheSameJobs(t *testing.T) {
	edit := func(body []byte, from, to string) []byte { return bytes.Replace(body, []byte(from), []byte(to), 1) }
	for _, p := range peers() {
		for _, size := range sizes[:3] {
			body := bodyOf(t, report(t, size))
			_, want, err := validate.ParseRequest(body)
			require.NoError(t, err)
			got, err := p.receive(body)
			require.NoError(t, err, p.name)
			require.Equal(t, want, got, p.name)
			sent, err := p.send(unmarshal[peerRequest](t, body))
			require.NoError(t, err, p.name)
			require.Equal(t, string(body), string(sent), p.name)

			faulty := [][]byte{edit(body, `"node-1"`, `"node 1"`)}
			if size > 0 {
				faulty = append(faulty, edit(body, `"active"`, `"drain"`)) // only the snapshot's digest shows it
			}
			for _, bad := range faulty {
				require.Error(t, errorOf(p.receive(bad)), p.name)
				require.Error(t, errorOf(p.send(unmarshal[peerRequest](t, bad))), p.name)
			}
		}
		body := bodyOf(t, sample(t))
		require.NoError(t, p.receiveSample(body), p.name)
		require.Error(t, p.receiveSample(edit(body, ":9120", ":-9120")), p.name)
	}
}

func TestOnlyTheStrictPeerRefusesARepeatedMember(t *testing.T) {
	body := bytes.Replace(bodyOf(t, sample(t)), []byte("{"), []byte(`{"nodeId":"node-2",`), 1)
	for _, p := range peers() {
		require.Equal(t, p.name == "goccy-v2", p.receiveSample(body) != nil, p.name)
	}
}

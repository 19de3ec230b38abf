package controller_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

const largeBodiesVariable = "LARGE_BODIES_SERVER"

// serveUntilEOF is the child process of BenchmarkLargeBodies. It prints its URL.
func serveUntilEOF(b *testing.B) {
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore(), Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
	require.NoError(b, err)
	tokens := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 1}).Tokens()
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})
	require.NoError(b, err)
	fmt.Println(httptest.NewServer(handler).URL)
	_, _ = io.ReadAll(os.Stdin)
	os.Exit(0)
}

// waitReader is the end of a body, which comes only when the context ends.
type waitReader struct{ context.Context }

func (r waitReader) Read([]byte) (int, error) {
	<-r.Done()
	return 0, r.Err()
}

// BenchmarkLargeBodies has many senders post invalid bodies to a controller in its own process, with the
// default limits and a logger. Meanwhile a manager of 20,000 nodes and a worker keep reporting. It gives the
// process's peak resident memory, and fails if one of their reports is not accepted. Run it with
// -benchtime=1x.
func BenchmarkLargeBodies(b *testing.B) {
	if os.Getenv(largeBodiesVariable) != "" {
		serveUntilEOF(b)
	}
	const size = contract.MaxDocumentBytes
	fill := func(start, repeat, end string) []byte {
		return []byte(start + strings.Repeat(repeat, (size-len(start)-len(end))/len(repeat)) + end)
	}
	longName := fill(`{"`, "\u00e9", `":1}`)
	const nodesStart, nodesEnd = `{"observation":{"managerSnapshot":{"nodes":[`, `{}]}}}`
	emptyNodes := nodesStart + strings.Repeat("{},", contract.MaxArrayLength-1) + nodesEnd
	for _, load := range []bodyLoad{
		{"16MiB-long-name", 32, 4, repeatBody(longName)},
		{"16MiB-unclosed-name", 32, 4, repeatBody(fill(`{"`, "a", ""))},
		{"16MiB-long-token", 32, 4, repeatBody(fill(`{"nodeId":"n","nodeToken":"`, `\n`, `"}`))},
		{"16MiB-empty-nodes", 32, 4, repeatBody(fill(nodesStart, "{},", nodesEnd))},
		{"16MiB-chunked", 32, 0, func(context.Context) io.Reader { return io.MultiReader(bytes.NewReader(longName)) }},
		{"16MiB-stalled", 32, 0, func(ctx context.Context) io.Reader { return io.MultiReader(bytes.NewReader(longName), waitReader{ctx}) }},
		{"60KB-empty-nodes", 256, 256, repeatBody([]byte(emptyNodes))},
		{"70KB-empty-nodes", 256, 256, repeatBody([]byte(emptyNodes + strings.Repeat(" ", 10_000)))},
	} {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				load.measure(b)
			}
		})
	}
}

type bodyLoad struct {
	name    string
	senders int
	parsed  int64 // the run lasts 2 seconds, and then until this many bodies have been read whole and parsed
	body    func(context.Context) io.Reader
}

func repeatBody(body []byte) func(context.Context) io.Reader {
	return func(context.Context) io.Reader { return bytes.NewReader(body) }
}

func (load bodyLoad) measure(b *testing.B) {
	process := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkLargeBodies$")
	process.Env = append(os.Environ(), largeBodiesVariable+"=1")
	stdin, err := process.StdinPipe()
	require.NoError(b, err)
	stdout, err := process.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, process.Start())
	defer func() { _, _ = stdin.Close(), process.Wait() }()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(b, err)
	post := func(ctx context.Context, body io.Reader) (status int, reply string) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(line)+contract.ObservationV2Endpoint, body)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(text)
	}

	nodes := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: contract.MaxArrayLength - 1}).Nodes()[:2]
	ctx, cancel := context.WithCancel(b.Context())
	var senders sync.WaitGroup
	defer senders.Wait()
	defer cancel()
	var busy, read atomic.Int64
	for range load.senders {
		senders.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
				switch status, _ := post(ctx, load.body(ctx)); status {
				case http.StatusServiceUnavailable:
					busy.Add(1)
				case http.StatusBadRequest:
					read.Add(1)
				}
			}
		})
	}
	var reports float64
	for began := time.Now(); time.Since(began) < 2*time.Second || read.Load() < load.parsed; reports++ {
		for _, n := range nodes {
			_, reply := post(b.Context(), bytes.NewReader(n.Body(n.Next())))
			require.Contains(b, reply, `"state":"accepted"`)
		}
		time.Sleep(200 * time.Millisecond)
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
	require.NoError(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	require.NoError(b, err)
	b.ReportMetric(kibibytes*1024/1e6, "peak-MB")
	b.ReportMetric(float64(busy.Load()), "got-503")
	b.ReportMetric(float64(read.Load()), "got-400")
	b.ReportMetric(reports, "manager-reports")
}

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
	c, err := controller.New(controller.Config{Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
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

// BenchmarkLargeBodies has 32 senders post invalid bodies, of 16 MiB unless small, for 4 seconds to a
// controller in its own process, with the default limits and a logger. Meanwhile a manager of 20,000 nodes and
// a worker keep reporting. It gives the process's peak resident memory, and fails if one of their reports is
// not accepted. Run it with -benchtime=1x.
func BenchmarkLargeBodies(b *testing.B) {
	if os.Getenv(largeBodiesVariable) != "" {
		serveUntilEOF(b)
	}
	const size = contract.MaxDocumentBytes
	fill := func(start, repeat, end string) []byte {
		return []byte(start + strings.Repeat(repeat, (size-len(start)-len(end))/len(repeat)) + end)
	}
	longName := fill(`{"`, "\u00e9", `":1}`)
	for _, load := range []struct {
		name string
		body func(context.Context) io.Reader
	}{
		{"long-name", func(context.Context) io.Reader { return bytes.NewReader(longName) }},
		{"chunked", func(context.Context) io.Reader { return io.MultiReader(bytes.NewReader(longName)) }},
		{"stalled", func(ctx context.Context) io.Reader { return io.MultiReader(bytes.NewReader(longName), waitReader{ctx}) }},
		{"unclosed-name", repeatBody(fill(`{"`, "a", ""))},
		{"long-token", repeatBody(fill(`{"nodeId":"n","nodeToken":"`, `\n`, `"}`))},
		{"empty-nodes", repeatBody(fill(`{"observation":{"managerSnapshot":{"nodes":[`, "{},", `{}]}}}`))},
		{"small-empty-nodes", repeatBody([]byte(`{"observation":{"managerSnapshot":{"nodes":[` + strings.Repeat("{},", 19_999) + `{}]}}}`))},
	} {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				measureLargeBodies(b, load.body)
			}
		})
	}
}

func repeatBody(body []byte) func(context.Context) io.Reader {
	return func(context.Context) io.Reader { return bytes.NewReader(body) }
}

func measureLargeBodies(b *testing.B, body func(context.Context) io.Reader) {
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
	ctx, cancel := context.WithTimeout(b.Context(), 4*time.Second)
	var senders sync.WaitGroup
	defer senders.Wait()
	defer cancel()
	var busy, read atomic.Int64
	for range 32 {
		senders.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				switch status, _ := post(ctx, body(ctx)); status {
				case http.StatusServiceUnavailable:
					busy.Add(1)
				case http.StatusBadRequest:
					read.Add(1)
				}
			}
		})
	}
	var reports float64
	for ; ctx.Err() == nil; reports++ {
		for _, n := range nodes {
			_, reply := post(b.Context(), bytes.NewReader(n.Body(n.Next())))
			require.Contains(b, reply, `"state":"accepted"`)
		}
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

package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/validate"
)

const (
	nodeID = "node-1"
	token  = "k7Qw-the-nodes-token-Zp2x"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// transport is a network that is a function. Nothing that is given to one leaves the process.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// respond makes a response of a string as it stands, and of any other body as JSON.
func respond(status int, body any) (*http.Response, error) {
	text, ok := body.(string)
	if !ok {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		text = string(data)
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(text))}, nil
}

func always(status int, body any) transport {
	return func(*http.Request) (*http.Response, error) { return respond(status, body) }
}

func hang(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

// decode parses a request strictly, so every test also checks that the agent sends valid documents.
func decode[T validate.Document](t *testing.T, r *http.Request) T {
	body, err := io.ReadAll(r.Body)
	assert.NoError(t, err)
	request, err := validate.Parse[T](body)
	assert.NoError(t, err)
	return request
}

func accept(request contract.ObservationV2Request) contract.ObservationV2Response {
	sum, _ := digest.ObservationV2(request.Observation)
	return contract.NewAcceptedReceipt(request, sum, 1000, 7)
}

func reject(request contract.ObservationV2Request, code contract.RejectionCode) contract.ObservationV2Response {
	return contract.NewRejectedReceipt(request, accept(request).ObservationDigest, 1000, code)
}

// healthy accepts every request, and lists no action.
func healthy(t *testing.T) transport {
	return func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == contract.ObservationV2Endpoint {
			return respond(200, accept(decode[contract.ObservationV2Request](t, r)))
		}
		return respond(200, `{"accepted":true}`)
	}
}

func clientConfig(network transport) agent.ClientConfig {
	return agent.ClientConfig{URL: "https://controller.invalid", NodeID: nodeID, Token: contract.NewSecret(token), Transport: network}
}

func newClient(t *testing.T, network transport) *agent.Client {
	client, err := agent.NewClient(clientConfig(network))
	require.NoError(t, err)
	return client
}

func observeWorker(context.Context) (contract.ObservationV2, error) {
	return contract.NewObservationV2Worker("swarm-1"), nil
}

func sampleIdle(context.Context) (contract.NodeMetricsSample, error) {
	return contract.NodeMetricsSample{CPUUsagePercent: 1}, nil
}

// start runs an agent until the returned function is called or the test ends.
func start(t *testing.T, cfg agent.Config) (a *agent.Agent, stop func()) {
	a, err := agent.New(cfg)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, a.Run(ctx)) })
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return a, stop
}

// runFor runs an agent for that much of a synctest bubble's time.
func runFor(t *testing.T, d time.Duration, cfg agent.Config) {
	_, stop := start(t, cfg)
	time.Sleep(d)
	stop()
}

// list is a slice for several goroutines.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

// logBuffer gathers a logger's lines.
type logBuffer struct{ list[[]byte] }

func (b *logBuffer) Write(p []byte) (int, error) { b.add(bytes.Clone(p)); return len(p), nil }
func (b *logBuffer) String() string              { return string(bytes.Join(b.all(), nil)) }

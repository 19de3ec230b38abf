package agent_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/validate"
)

var (
	workerV2 = contract.NewObservationV2Worker("swarm-1").Stamped("s", 3, 1000)
	workerV1 = contract.NewObservationV1NotMember().Stamped("s", 3, 1000)
	sent     = contract.ObservationV2Request{NodeID: nodeID, Observation: workerV2}
)

// endpoints makes one valid call of each kind.
var endpoints = map[string]func(context.Context, *agent.Client) error{
	"/spark/v2/nodes/swarm-observation": func(ctx context.Context, c *agent.Client) error {
		_, err := c.SendObservationV2(ctx, workerV2)
		return err
	},
	"/spark/v1/nodes/swarm-observation": func(ctx context.Context, c *agent.Client) error {
		_, err := c.SendObservationV1(ctx, workerV1)
		return err
	},
	"/spark/v1/nodes/metrics-sample": func(ctx context.Context, c *agent.Client) error {
		_, err := c.SendSample(ctx, contract.NodeMetricsSample{})
		return err
	},
	"/spark/v1/nodes/heartbeat": func(ctx context.Context, c *agent.Client) error {
		_, err := c.SendHeartbeat(ctx, contract.NodeMetrics{}, contract.NodeRuntimeInfo{
			Runtime: "spark", Platform: "linux", Arch: "arm64", SparkVersion: "1", CloudlyConnectionStatus: "connected",
		})
		return err
	},
	"/spark/v1/nodes/action-result": func(ctx context.Context, c *agent.Client) error {
		_, err := c.SendActionResult(ctx, "a", contract.NodeActionStatusRunning, "")
		return err
	},
}

func requireStatus(t *testing.T, err error, want int) {
	t.Helper()
	var status *agent.StatusError
	require.ErrorAs(t, err, &status)
	require.Equal(t, want, status.StatusCode)
}

func TestRequestsArePostedAsJSON(t *testing.T) {
	for path, call := range endpoints {
		cfg := clientConfig(func(r *http.Request) (*http.Response, error) {
			assert.Equal(t, http.MethodPost, r.Method)
			assert.Equal(t, "https://controller.invalid/base"+path, r.URL.String())
			assert.Equal(t, "application/json", r.Header.Get("Content-Type"))
			body, _ := io.ReadAll(r.Body)
			assert.Contains(t, string(body), `"nodeId":"node-1"`)
			assert.Contains(t, string(body), `"nodeToken":"`+token+`"`)
			if path == contract.ObservationV2Endpoint {
				return respond(200, accept(sent))
			}
			return respond(200, `{"accepted":true,"fromANewerPeer":1}`)
		})
		cfg.URL += "/base/"
		client, err := agent.NewClient(cfg)
		require.NoError(t, err)
		assert.NoError(t, call(t.Context(), client), path)
	}
}

func TestInvalidRequestsAreNotSent(t *testing.T) {
	client := newClient(t, func(*http.Request) (*http.Response, error) {
		t.Error("sent")
		return respond(500, "")
	})
	_, v2 := client.SendObservationV2(t.Context(), contract.NewObservationV2NotMember())
	_, v1 := client.SendObservationV1(t.Context(), contract.NewObservationV1NotMember())
	_, sample := client.SendSample(t.Context(), contract.NodeMetricsSample{CPUUsagePercent: math.NaN()})
	_, result := client.SendActionResult(t.Context(), "a", contract.NodeActionStatusPending, "")
	for _, err := range []error{v2, v1, sample, result} {
		assert.ErrorIs(t, err, agent.ErrInvalid)
		assert.ErrorAs(t, err, new(validate.Problems))
	}
}

func TestBoundReceiptCountsUnderAnyStatus(t *testing.T) {
	for _, status := range []int{200, 202, 307, 400, 401, 409, 429, 503} {
		for _, want := range []contract.ObservationV2Response{accept(sent), reject(sent, contract.RejectionCodeSequenceGap)} {
			got, err := newClient(t, always(status, want)).SendObservationV2(t.Context(), workerV2)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestReceiptMustBeBound(t *testing.T) {
	for member, change := range map[string]func(*contract.ObservationV2Response){
		"nodeId":              func(r *contract.ObservationV2Response) { r.NodeID = "other" },
		"reporterSessionId":   func(r *contract.ObservationV2Response) { r.ReporterSessionID = "other" },
		"observationSequence": func(r *contract.ObservationV2Response) { r.ObservationSequence++ },
		"observationDigest": func(r *contract.ObservationV2Response) {
			r.ObservationDigest = contract.Digest("sha256:" + strings.Repeat("0", 64))
		},
	} {
		for _, status := range []int{200, 409} {
			receipt := accept(sent)
			change(&receipt)
			got, err := newClient(t, always(status, receipt)).SendObservationV2(t.Context(), workerV2)
			assert.Zero(t, got)
			require.ErrorIs(t, err, agent.ErrInvalidReply)
			assert.ErrorContains(t, err, "$."+member)
			assert.Equal(t, member == "observationDigest", errors.Is(err, agent.ErrDigestMismatch), member)
			if member == "observationDigest" {
				assert.Regexp(t, string(accept(sent).ObservationDigest+".*"+receipt.ObservationDigest+".*docs/porting.md"), err.Error())
			}
		}
	}
}

func TestAnInvalidReceiptIsNoErrorPage(t *testing.T) {
	receipt := accept(sent)
	receipt.SchemaVersion = 3
	_, err := newClient(t, always(409, receipt)).SendObservationV2(t.Context(), workerV2)
	require.ErrorIs(t, err, agent.ErrInvalidReply, "the observation may have been accepted")
}

func TestAnErrorPageIsNoReceipt(t *testing.T) {
	for _, page := range []string{`{"missing":"observationDigest"}`, `{"error":{"observationDigest":1}}`, `<p>"observationDigest": bad</p>`} {
		_, err := newClient(t, always(400, page)).SendObservationV2(t.Context(), workerV2)
		requireStatus(t, err, 400)
	}
}

func TestV1ResponseIsBoundBySequence(t *testing.T) {
	got, err := newClient(t, always(200, `{"accepted":true,"acceptedSequence":3,"targetGeneration":9}`)).SendObservationV1(t.Context(), workerV1)
	require.NoError(t, err)
	assert.Equal(t, contract.ObservationV1Response{Accepted: true, AcceptedSequence: new(int64(3)), TargetGeneration: new(int64(9))}, got)

	got, err = newClient(t, always(200, `{"accepted":true,"acceptedSequence":2}`)).SendObservationV1(t.Context(), workerV1)
	assert.ErrorIs(t, err, agent.ErrInvalidReply)
	assert.Zero(t, got)
}

func TestBadRepliesAreErrors(t *testing.T) {
	for path, call := range endpoints {
		for _, body := range []string{"", "<html>", "{}", "null", `{"accepted":true}{}`, `{"accepted":false,"accepted":true}`} {
			assert.ErrorIs(t, call(t.Context(), newClient(t, always(200, body))), agent.ErrInvalidReply, "%s %s", path, body)
		}
		for _, status := range []int{400, 401, 503} {
			requireStatus(t, call(t.Context(), newClient(t, always(status, `{"accepted":false}`))), status)
		}
		cutOff := newClient(t, func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: 200, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
		})
		assert.ErrorIs(t, call(t.Context(), cutOff), io.ErrUnexpectedEOF)
	}
}

// endless is a body of white space that never ends.
type endless struct {
	read   int
	closed bool
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, strings.Repeat(" ", len(p)))
	e.read += n
	return n, nil
}

func (e *endless) Close() error { e.closed = true; return nil }

func TestRepliesAreBounded(t *testing.T) {
	for path, call := range endpoints {
		limit := 1 << 20
		if path == contract.MetricsSampleEndpoint {
			limit = 16 << 20
		}
		for _, status := range []int{200, 502} {
			body := new(endless)
			err := call(t.Context(), newClient(t, func(*http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: status, Body: body}, nil
			}))
			if status == 200 {
				assert.ErrorIs(t, err, agent.ErrInvalidReply)
			} else {
				requireStatus(t, err, status)
			}
			assert.LessOrEqual(t, body.read, limit+1)
			assert.True(t, body.closed)
		}
	}
	longest := `{"accepted":false,"message":"` + strings.Repeat(`\ud83d\ude00`, contract.MaxTextLength) + `"}`
	assert.NoError(t, endpoints[contract.ActionResultEndpoint](t.Context(), newClient(t, always(200, longest))))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	for _, call := range endpoints {
		for _, status := range []int{301, 302, 303, 307, 308} {
			requests := 0
			err := call(t.Context(), newClient(t, func(*http.Request) (*http.Response, error) {
				requests++
				return &http.Response{StatusCode: status, Header: http.Header{"Location": {"/elsewhere"}}}, nil
			}))
			requireStatus(t, err, status)
			assert.ErrorContains(t, err, "redirects are not followed")
			assert.Equal(t, 1, requests)
		}
	}
}

func TestRequestTimesOutAfterTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, call := range endpoints {
			began := time.Now()
			assert.ErrorIs(t, call(t.Context(), newClient(t, hang)), context.DeadlineExceeded)
			assert.Equal(t, 10*time.Second, time.Since(began))
		}
	})
}

func TestTimeoutCoversASlowBody(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `{"accepted":`)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	client, err := agent.NewClient(agent.ClientConfig{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token), RequestTimeout: 100 * time.Millisecond})
	require.NoError(t, err)
	_, err = client.SendSample(t.Context(), contract.NodeMetricsSample{})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestCertificateIsChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"accepted":true}`) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	cfg := agent.ClientConfig{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token)}
	client, err := agent.NewClient(cfg)
	require.NoError(t, err)
	_, err = client.SendSample(t.Context(), contract.NodeMetricsSample{})
	assert.ErrorAs(t, err, new(*tls.CertificateVerificationError))

	cfg.Transport = server.Client().Transport
	client, err = agent.NewClient(cfg)
	require.NoError(t, err)
	reply, err := client.SendSample(t.Context(), contract.NodeMetricsSample{})
	require.NoError(t, err)
	assert.True(t, reply.Accepted)
}

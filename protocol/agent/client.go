package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// ClientConfig says where the controller is and which node is calling.
type ClientConfig struct {
	// URL is the controller's address. The endpoints' paths are appended to it. Required.
	URL string

	// NodeID is the controller's id for this node. Required.
	NodeID string

	// Token authenticates the node to the controller. Required.
	Token contract.Secret

	// AllowPlainHTTP permits an http URL whose host is not loopback. Whoever can read that traffic can
	// then act as this node.
	AllowPlainHTTP bool

	// RequestTimeout bounds one request, including the reading of its reply. The default is 10 s.
	RequestTimeout time.Duration

	// TLSConfig gives the default transport a private certificate authority or a client certificate.
	// When nil, it trusts the system's roots.
	TLSConfig *tls.Config `json:"-"`

	// Transport replaces the default, which speaks HTTP/1.1 and uses the proxy variables. It excludes TLSConfig,
	// and the caller closes its connections. With HTTP/2, set HTTP2.SendPingTimeout, or a connection that was
	// silently dropped can stay in use.
	Transport http.RoundTripper `json:"-"`
}

// Client calls the controller's endpoints for one node. It validates each request and reply, but neither
// retries nor repairs. It reads at most 16 MiB of a sample's reply and 1 MiB of any other. It is safe for
// concurrent use.
//
// A rejection is in the response. A call fails with [ErrInvalid], a [*StatusError], [ErrInvalidReply], or the
// transport's or the context's error. Except after ErrInvalid or a status other than 408, 429 and 5xx, the
// request may have taken effect.
type Client struct {
	base      *url.URL
	nodeID    string
	timeout   time.Duration
	transport http.RoundTripper
	own       *http.Transport // nil when the transport is the caller's

	tokens     atomic.Pointer[redactor] // a pointer also keeps fmt from printing them
	unanswered atomic.Bool              // a request on the caller's transport got no answer
}

// NewClient checks cfg and returns a client. It sends nothing.
func NewClient(cfg ClientConfig) (*Client, error) {
	base, err := parseURL(cfg.URL, cfg.AllowPlainHTTP)
	if err != nil {
		return nil, err
	}
	if !rule.ID(cfg.NodeID) {
		return nil, invalid("NodeID must be 1 to 128 characters from A-Z a-z 0-9 . _ : -")
	}
	if cfg.Transport != nil && cfg.TLSConfig != nil {
		return nil, invalid("TLSConfig is for the default transport; with Transport, put the TLS settings there")
	}
	if err := defaultDuration("RequestTimeout", &cfg.RequestTimeout, 10*time.Second); err != nil {
		return nil, err
	}
	c := &Client{base: base, nodeID: cfg.NodeID, timeout: cfg.RequestTimeout, transport: cfg.Transport}
	c.tokens.Store(new(redactor))
	if err := c.SetToken(cfg.Token); err != nil {
		return nil, err
	}
	if c.transport == nil {
		c.own = newTransport(base.Scheme == "http" && !cfg.AllowPlainHTTP, c.timeout, cfg.TLSConfig)
		c.transport = c.own
	}
	return c, nil
}

// SetToken replaces the token for later requests. For a malformed one it returns [ErrInvalid] and changes
// nothing.
func (c *Client) SetToken(token contract.Secret) error {
	if !rule.Token(token.Reveal()) {
		return invalid("Token must be 1 to 4096 printable ASCII characters, with no space, line break or byte order mark")
	}
	for {
		if old := c.tokens.Load(); c.tokens.CompareAndSwap(old, newRedactor(old.tokens, token)) {
			return nil
		}
	}
}

func (c *Client) token() contract.Secret {
	tokens := c.tokens.Load().tokens
	return tokens[len(tokens)-1]
}

func (c *Client) redact() *redactor { return c.tokens.Load() }

// CloseIdleConnections closes the default transport's idle connections.
func (c *Client) CloseIdleConnections() {
	if c.own != nil {
		c.own.CloseIdleConnections()
	}
}

// SendObservationV2 sends a [contract.ObservationV2.Stamped] observation. It returns a valid receipt that
// matches the request, whatever the HTTP status.
func (c *Client) SendObservationV2(ctx context.Context, observation contract.ObservationV2) (contract.ObservationV2Response, error) {
	encoded, err := c.encodeObservation(observation)
	if err != nil {
		return contract.ObservationV2Response{}, err
	}
	return c.sendObservation(ctx, encoded)
}

// SendObservationV1 sends a V1 observation. The response is matched only by its acceptedSequence.
func (c *Client) SendObservationV1(ctx context.Context, observation contract.ObservationV1) (contract.ObservationV1Response, error) {
	request := contract.ObservationV1Request{NodeID: c.nodeID, NodeToken: c.token().Wire(), Observation: observation}
	response, err := call(ctx, c, contract.ObservationV1Endpoint, request, maxShortReply, validate.Parse[contract.ObservationV1Response])
	if response.Accepted && response.AcceptedSequence != nil && *response.AcceptedSequence != observation.ObservationSequence {
		return contract.ObservationV1Response{}, fmt.Errorf("%w: %w", ErrInvalidReply, validate.Problems{
			{Path: "$.acceptedSequence", Rule: validate.RuleBinding, Message: "must match the request"},
		})
	}
	response.Message = c.redact().text(response.Message)
	return response, err
}

// SendSample sends a metrics sample and returns the reply, with the node's pending actions.
func (c *Client) SendSample(ctx context.Context, sample contract.NodeMetricsSample) (SampleReply, error) {
	request := contract.MetricsSampleRequest{NodeID: c.nodeID, NodeToken: c.token().Wire(), Sample: sample}
	return call(ctx, c, contract.MetricsSampleEndpoint, request, contract.MaxDocumentBytes, c.parseSampleReply)
}

// SendActionResult is [Client.SendClaimedResult] without a claim.
func (c *Client) SendActionResult(ctx context.Context, actionID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	return c.SendClaimedResult(ctx, actionID, "", status, resultText)
}

// SendClaimedResult posts an action's new status: running, succeeded or failed. The text may be empty. Make a
// random claimID for running and repeat it in the result, so that the controller refuses a second claimant.
func (c *Client) SendClaimedResult(ctx context.Context, actionID, claimID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	request := contract.ActionResultRequest{NodeID: c.nodeID, NodeToken: c.token().Wire(), ActionID: actionID, ClaimID: claimID, Status: status, ResultText: resultText}
	response, err := call(ctx, c, contract.ActionResultEndpoint, request, maxShortReply, validate.Parse[contract.ActionResultResponse])
	response.Message = c.redact().text(response.Message)
	return response, err
}

// SendHeartbeat sends the metrics and runtime info, and fills in info.NodeID. A controller may answer 404.
func (c *Client) SendHeartbeat(ctx context.Context, metrics contract.NodeMetrics, info contract.NodeRuntimeInfo) (contract.HeartbeatResponse, error) {
	info.NodeID = c.nodeID
	request := contract.HeartbeatRequest{NodeID: c.nodeID, NodeToken: c.token().Wire(), Metrics: metrics, RuntimeInfo: info}
	response, err := call(ctx, c, contract.HeartbeatEndpoint, request, maxShortReply, validate.Parse[contract.HeartbeatResponse])
	response.Message = c.redact().text(response.Message)
	return response, err
}

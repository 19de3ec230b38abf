package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// maxShortReply bounds every reply but a sample's. It has room for the longest message, all in escapes.
const maxShortReply = 1 << 20

// ClientConfig says where the controller is and which node is calling.
type ClientConfig struct {
	// URL is the controller's address, such as "https://controller.example". A path in it is put before
	// each endpoint's. Required.
	URL string

	// NodeID is the controller's id for this node. Required.
	NodeID string

	// Token proves to the controller that this is that node. Required.
	Token contract.Secret

	// AllowPlainHTTP permits an http URL whose host is not loopback. Whoever can read that traffic can
	// then act as this node.
	AllowPlainHTTP bool

	// RequestTimeout bounds one request, the reading of its reply included. The default is 10 s.
	RequestTimeout time.Duration

	// Transport carries the requests; set it for a private certificate authority or a client
	// certificate. Its connections are yours to close. The default trusts the system's roots and heeds
	// the proxy variables of the environment.
	Transport http.RoundTripper
}

// Client calls the controller's four endpoints for one node. It validates each request before sending
// it and each reply before returning it. It neither retries nor repairs; an [Agent] does both.
//
// A call fails with [ErrInvalid], a [*StatusError], [ErrInvalidReply], or the transport's or the
// context's error. A rejection is an answer and not an error. A Client is safe for concurrent use.
type Client struct {
	base      *url.URL
	nodeID    string
	token     contract.Secret
	timeout   time.Duration
	transport http.RoundTripper
	own       *http.Transport // nil when the transport is the caller's
	redact    redactor
}

// NewClient checks cfg and returns a client. It sends nothing.
func NewClient(cfg ClientConfig) (*Client, error) {
	base, err := parseURL(cfg.URL, cfg.AllowPlainHTTP)
	if err != nil {
		return nil, err
	}
	if !rule.ID(cfg.NodeID) {
		return nil, invalid("NodeID must be 1 to 128 of A-Z a-z 0-9 . _ : -")
	}
	if !rule.Token(cfg.Token.Reveal()) {
		return nil, invalid("Token must be 1 to 4096 characters from ! to ~, so without a space or a line end")
	}
	if err := settleSpan("RequestTimeout", &cfg.RequestTimeout, 10*time.Second); err != nil {
		return nil, err
	}
	c := &Client{
		base: base, nodeID: cfg.NodeID, token: cfg.Token,
		timeout: cfg.RequestTimeout, transport: cfg.Transport, redact: newRedactor(cfg.Token),
	}
	if c.transport == nil {
		c.own = newTransport(base.Scheme == "http" && !cfg.AllowPlainHTTP, c.timeout)
		c.transport = c.own
	}
	return c, nil
}

// CloseIdleConnections closes the connections that the default transport keeps between requests. The
// client stays usable.
func (c *Client) CloseIdleConnections() {
	if c.own != nil {
		c.own.CloseIdleConnections()
	}
}

// SendObservationV2 sends a stamped observation and returns its receipt, accepted or rejected. A receipt
// counts under any HTTP status, but only if it is valid and bound to this request.
func (c *Client) SendObservationV2(ctx context.Context, observation contract.ObservationV2) (contract.ObservationV2Response, error) {
	request := contract.ObservationV2Request{NodeID: c.nodeID, NodeToken: c.token, Observation: observation}
	r, err := post(ctx, c, contract.ObservationV2Endpoint, request, maxShortReply)
	if err != nil {
		return contract.ObservationV2Response{}, err
	}
	receipt, err := validate.ParseReceipt(r.body, request)
	if err == nil {
		return receipt, nil
	}
	problems, _ := errors.AsType[validate.Problems](err)
	switch {
	case len(problems) == 1 && problems[0].Rule == validate.RuleBinding && problems[0].Path == "$.observationDigest":
		return receipt, fmt.Errorf("%w: %w (%w)", ErrInvalidReply, ErrDigestMismatch, err)
	case r.status != nil && !bytes.Contains(r.body, []byte(`"observationDigest"`)): // an error page, not a receipt
		return receipt, r.status
	}
	return receipt, c.invalidReply(r, err)
}

// SendObservationV1 sends a stamped observation in the earlier form. That response has no digest, so it
// is bound to the request by its acceptedSequence alone, where it has one.
func (c *Client) SendObservationV1(ctx context.Context, observation contract.ObservationV1) (contract.ObservationV1Response, error) {
	request := contract.ObservationV1Request{NodeID: c.nodeID, NodeToken: c.token, Observation: observation}
	response, err := call(ctx, c, contract.ObservationV1Endpoint, request, maxShortReply, validate.Parse[contract.ObservationV1Response])
	if response.Accepted && response.AcceptedSequence != nil && *response.AcceptedSequence != observation.ObservationSequence {
		return contract.ObservationV1Response{}, fmt.Errorf("%w: %w", ErrInvalidReply, validate.Problems{
			{Path: "$.acceptedSequence", Rule: validate.RuleBinding, Message: "must be the request's"},
		})
	}
	response.Message = c.redact.text(response.Message)
	return response, err
}

// SendSample sends a metrics sample and returns the reply, with the node's pending actions.
func (c *Client) SendSample(ctx context.Context, sample contract.NodeMetricsSample) (SampleReply, error) {
	request := contract.MetricsSampleRequest{NodeID: c.nodeID, NodeToken: c.token, Sample: sample}
	return call(ctx, c, contract.MetricsSampleEndpoint, request, contract.MaxDocumentBytes, c.parseSampleReply)
}

// SendActionResult posts an action's new status: running, succeeded or failed. The text may be empty.
func (c *Client) SendActionResult(ctx context.Context, actionID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	request := contract.ActionResultRequest{NodeID: c.nodeID, NodeToken: c.token, ActionID: actionID, Status: status, ResultText: resultText}
	response, err := call(ctx, c, contract.ActionResultEndpoint, request, maxShortReply, validate.Parse[contract.ActionResultResponse])
	response.Message = c.redact.text(response.Message)
	return response, err
}

// reply is an HTTP response that was read whole.
type reply struct {
	body   []byte
	status error // nil for 2xx
}

func (c *Client) invalidReply(r reply, problems error) error {
	return fmt.Errorf("%w: %w", ErrInvalidReply, c.redact.problems(r.body, problems))
}

// call is post for an endpoint whose answer counts only under a 2xx status.
func call[Request validate.Document, Response any](ctx context.Context, c *Client, path string, request Request, limit int64,
	parse func([]byte) (Response, error),
) (Response, error) {
	var none Response
	r, err := post(ctx, c, path, request, limit)
	if err != nil {
		return none, err
	}
	if r.status != nil {
		return none, r.status
	}
	response, err := parse(r.body)
	if err != nil {
		return none, c.invalidReply(r, err)
	}
	return response, nil
}

// post validates a request, sends it, and reads at most limit bytes of the reply.
func post[Request validate.Document](ctx context.Context, c *Client, path string, request Request, limit int64) (reply, error) {
	if err := validate.Check(request); err != nil {
		return reply{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return reply{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.roundTrip(ctx, path, body)
	if err != nil {
		return reply{}, fmt.Errorf("no answer to POST %s: %w", path, c.redact.err(err))
	}
	defer response.Body.Close()

	var r reply
	if response.StatusCode/100 != 2 {
		r.status = &StatusError{StatusCode: response.StatusCode}
	}
	r.body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err == nil && int64(len(r.body)) <= limit:
		return r, nil
	case r.status != nil:
		return reply{}, r.status
	case err != nil:
		return reply{}, fmt.Errorf("no whole answer to POST %s: %w", path, c.redact.err(err))
	}
	return reply{}, fmt.Errorf("%w: longer than %d bytes", ErrInvalidReply, limit)
}

// roundTrip goes to the transport without an http.Client, which is what would follow a redirect.
func (c *Client) roundTrip(ctx context.Context, path string, body []byte) (*http.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	response, err := c.transport.RoundTrip(request)
	if err == nil && response.Body == nil { // http.Client puts up with this in a mock transport
		response.Body = http.NoBody
	}
	return response, err
}

package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/validate"
)

// maxShortReply bounds every reply but a sample's. It fits the longest message even if every character is escaped.
const maxShortReply = 1 << 20

// reply is an HTTP response that was read whole.
type reply struct {
	body   []byte
	status error // nil for 2xx
}

func (c *Client) invalidReply(r reply, problems error) error {
	return fmt.Errorf("%w: %w", ErrInvalidReply, c.redact().problems(r.body, problems))
}

// call makes one request to an endpoint whose reply is valid only with a 2xx status.
func call[Request validate.Document, Response any](ctx context.Context, c *Client, path string, request Request, limit int64,
	parse func([]byte) (Response, error),
) (Response, error) {
	var none Response
	body, err := validate.Marshal(request)
	if err != nil {
		return none, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	r, err := c.post(ctx, path, body, limit)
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

// post sends body, and reads at most limit bytes of the reply.
func (c *Client) post(ctx context.Context, path string, body []byte, limit int64) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.roundTrip(ctx, path, body)
	if err != nil {
		return reply{}, fmt.Errorf("no answer to POST %s: %w", path, c.redact().err(err))
	}
	defer response.Body.Close()

	var r reply
	if response.StatusCode/100 != 2 {
		r.status = &StatusError{StatusCode: response.StatusCode, RetryAfter: parseRetryAfter(response.Header)}
	}
	if response.StatusCode == http.StatusSwitchingProtocols {
		return reply{}, r.status // its body is the bare connection, and a read from that ignores ctx
	}
	r.body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err == nil && int64(len(r.body)) <= limit:
		return r, nil
	case r.status != nil:
		return reply{}, r.status
	case err != nil:
		return reply{}, fmt.Errorf("incomplete answer to POST %s: %w", path, c.redact().err(err))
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

	// HTTP/2 keeps a connection after a request on it times out, even if the connection is dead. Close on
	// the next request makes that the connection's last, without disturbing others that are using it.
	request.Close = c.unanswered.Swap(false)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		c.unanswered.Store(c.own == nil)
		return nil, err
	}
	if response.Body == nil { // http.Client allows this in a mock transport
		response.Body = http.NoBody
	}
	return response, nil
}

// parseRetryAfter reads the Retry-After header, in seconds or as a date. It gives 0 for anything else.
func parseRetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date")) // by the same clock as at
	if err != nil {
		now = time.Now()
	}
	return max(0, at.Sub(now))
}

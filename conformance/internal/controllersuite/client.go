package controllersuite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// A lost reply, a busy controller and acceptance-race are all within the protocol, so a request gets a few
// attempts.
const (
	maxAttempts   = 4
	retryPause    = 100 * time.Millisecond
	maxRetryPause = 5 * time.Second
)

// client sends the requests of one check. A method that finds a fault ends the check.
type client struct {
	*target
	ctx context.Context
	log transcript.Transcript

	sent        string         // what is special about the last request, for a failure
	errorBodies map[int][]byte // by status
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// text returns the headers and the body, for a search.
func (r reply) text() string { return fmt.Sprintf("%v %s", r.header, r.body) }

func (c *client) failf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if c.sent != "" {
		message = "with " + c.sent + ": " + message
	}
	transcript.Stop(c.log.Report(message))
}

// post sends a value as JSON, or a []byte as it is.
func (c *client) post(e endpoint.Endpoint, body any) reply {
	return c.send(http.MethodPost, e, encode(body))
}

func encode(body any) []byte {
	if data, ok := body.([]byte); ok {
		return data
	}
	data, _ := json.Marshal(body) // the checks build only values that have a JSON form
	return data
}

// send is like try, and ends the check if the request gets no answer.
func (c *client) send(method string, e endpoint.Endpoint, body []byte) reply {
	r, err := c.try(method, e, body)
	if err != nil {
		c.noAnswer(err)
	}
	return r
}

func (c *client) noAnswer(err error) {
	report := c.log.Report("the controller did not answer")
	if !c.reached && c.ctx.Err() == nil {
		var log transcript.Transcript
		log.Hide(c.token)
		transcript.Stop(runner.Abort{Cause: log.Report("cannot reach the controller: " + err.Error())})
	}
	transcript.Stop(runner.Broke(report))
}

// try sends a request, and sends it again while the controller is busy or the connection breaks.
func (c *client) try(method string, e endpoint.Endpoint, body []byte) (reply, error) {
	for attempt := 1; ; attempt++ {
		r, err := c.roundTrip(method, e, body)
		if err == nil {
			c.reached = true
			c.wantNoToken(r, c.token, c.Token.Reveal())
		}
		busy := r.status == http.StatusServiceUnavailable || r.status == http.StatusTooManyRequests
		if err == nil && !busy || errors.Is(err, context.DeadlineExceeded) || c.ctx.Err() != nil || attempt == maxAttempts {
			return r, err
		}
		seconds, _ := strconv.ParseUint(r.header.Get("Retry-After"), 10, 16)
		c.sleep(min(max(time.Duration(seconds)*time.Second, retryPause*time.Duration(attempt)), maxRetryPause))
	}
}

// roundTrip uses the transport directly, because it is http.Client that follows redirects.
func (c *client) roundTrip(method string, e endpoint.Endpoint, body []byte) (r reply, err error) {
	address := c.base.JoinPath(e.Path)
	record := c.log.Request(method+" /"+strings.TrimPrefix(address.Path, "/"), body)
	defer func() {
		if err != nil {
			record("none: "+err.Error(), nil)
		} else {
			record(strconv.Itoa(r.status), r.body)
		}
	}()
	ctx, cancel := context.WithTimeout(c.ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if len(body) > contract.MaxDocumentBytes {
		request.Header.Set("Expect", "100-continue") // lets the controller refuse it unread
	}
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	r = reply{status: response.StatusCode, header: response.Header}
	if r.status != http.StatusSwitchingProtocols { // whose body is the connection, and ignores ctx
		r.body, err = io.ReadAll(io.LimitReader(response.Body, contract.MaxDocumentBytes+1))
	}
	return r, err
}

func (c *client) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-c.ctx.Done():
		c.failf("stopped: %v", context.Cause(c.ctx))
	}
}

// wantNoToken fails if a reply contains the token. It skips a token that could appear by chance.
func (c *client) wantNoToken(r reply, token *transcript.Token, text string) {
	if len(text) >= transcript.DistinctLength && !token.In(c.NodeID) && token.In(r.text()) {
		c.failf("the reply repeats the token, in its body or in a header")
	}
}

func (c *client) wantStatus(r reply, allowed ...int) {
	if slices.Contains(allowed, r.status) {
		if mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type")); r.status == http.StatusOK && mediaType != "application/json" {
			c.failf("want Content-Type application/json, got %.64q", r.header.Get("Content-Type"))
		}
		return
	}
	// These three causes would fail every other check too.
	message := fmt.Sprintf("want status %d, got %d", allowed[0], r.status)
	switch {
	case r.status/100 == 3:
		message += "\nRedirects are not followed: give the controller's final address."
	case r.status == http.StatusNotFound && allowed[0] == http.StatusOK:
		message += "\nIs the URL the controller's, without /spark?"
	case r.status == http.StatusUnauthorized && allowed[0] == http.StatusOK:
		message += "\nIs the node enrolled, with this token?"
	default:
		c.failf("%s", message)
	}
	transcript.Stop(runner.Broke(c.log.Report(message)))
}

// answer returns the protocol's answer in a reply, which must have status 200 and be valid.
func answer[T validate.Document](c *client, r reply) T {
	c.wantStatus(r, http.StatusOK)
	value, err := validate.Parse[T](r.body)
	if err != nil {
		c.failf("the reply is invalid: %v", err)
	}
	return value
}

// requireServed ends the check as unsupported if e is optional and answers a valid request with 404.
func (c *client) requireServed(e endpoint.Endpoint) {
	if !e.Optional {
		return
	}
	if _, tried := c.served[e.Path]; !tried {
		c.served[e.Path] = c.post(e, c.request(e)).status != http.StatusNotFound
	}
	if !c.served[e.Path] {
		transcript.Stop(runner.Unsupported(e.Path + " answers 404"))
	}
}

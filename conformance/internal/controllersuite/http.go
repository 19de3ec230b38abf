package controllersuite

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

// httpChecks covers the table of statuses in docs/protocol.md, except for 401.
func httpChecks() []check {
	var checks []check
	for _, e := range endpoint.All() {
		checks = append(checks,
			check{"http/method:" + e.Name, "any method but POST gets 405", e, func(c *client) {
				c.wantStatus(c.send(http.MethodGet, e, nil), http.StatusMethodNotAllowed)
				c.wantStatus(c.send(http.MethodPut, e, encode(c.request(e))), http.StatusMethodNotAllowed)
			}},
			check{"http/invalid:" + e.Name, "an invalid request gets 400, with one fixed body", e, func(c *client) { checkInvalid(c, e) }},
		)
	}
	return append(checks, check{"http/too-large", "a body over 16 MiB gets 413", endpoint.Sample, checkTooLarge})
}

func checkInvalid(c *client, e endpoint.Endpoint) {
	valid := encode(c.request(e))
	changed := func(change func(object)) any {
		body := c.request(e)
		change(body)
		return body
	}
	bodies := []any{
		valid[:len(valid)-1],
		[]byte("[]"),
		slices.Concat(valid, []byte(" {}")),
		slices.Concat([]byte(`{"nodeId":`), encode(c.NodeID), []byte(","), valid[1:]),
		c.credentials(),
		changed(func(body object) { body["nodeToken"] = nil }),
		changed(func(body object) { body["nodeToken"] = []any{c.Token} }),
		changed(func(body object) { body["nodeId"] = "not an id" }),
	}
	switch e {
	case endpoint.ObservationV2, endpoint.ObservationV1:
		bodies = append(bodies,
			changed(func(body object) { body["addedLater"] = 1 }),
			changed(func(body object) { body["observation"].(object)["addedLater"] = 1 }),
			changed(func(body object) { body["observation"].(object)["schemaVersion"] = 3 }),
			changed(func(body object) { body["observation"].(object)["observationSequence"] = 0 }))
	case endpoint.Sample:
		bodies = append(bodies, changed(func(body object) { body["sample"].(object)["memoryUsedMB"] = -1 }))
	}
	var replies []reply
	for _, body := range bodies {
		replies = c.wantSameError(replies, c.post(e, body), http.StatusBadRequest)
	}
}

// wantSameError checks that r has the status, and the same body as the earlier replies. It appends r to them.
func (c *client) wantSameError(earlier []reply, r reply, status int) []reply {
	c.wantStatus(r, status)
	if len(earlier) > 0 && !bytes.Equal(earlier[0].body, r.body) {
		c.failf("the body of a %d must be fixed, and this one differs from the one before", status)
	}
	return append(earlier, r)
}

func checkTooLarge(c *client) {
	valid := encode(c.request(endpoint.Sample))
	c.wantStatus(c.post(endpoint.Sample, valid), http.StatusOK)
	padding := bytes.Repeat([]byte(" "), contract.MaxDocumentBytes+1-len(valid))
	r, err := c.try(http.MethodPost, endpoint.Sample, append(valid, padding...))
	switch {
	case err == nil:
		c.wantStatus(r, http.StatusRequestEntityTooLarge)
	case errors.Is(err, context.DeadlineExceeded) || c.ctx.Err() != nil:
		c.noAnswer(err)
	default: // closing a connection with unread data resets it, which can destroy a correct answer
		transcript.Stop(runner.Unsupported("the connection broke before the answer to a large body could be read"))
	}
}

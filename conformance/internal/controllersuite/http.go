package controllersuite

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

// crossed is a check that applies to every endpoint.
type crossed struct {
	name, why string
	run       func(*client, endpoint.Endpoint)
}

func onEveryEndpoint(rules ...crossed) []check {
	var checks []check
	for _, r := range rules {
		for _, e := range endpoint.All() {
			checks = append(checks, check{r.name + ":" + e.Name, r.why, e, func(c *client) { r.run(c, e) }})
		}
	}
	return checks
}

// httpChecks covers the table of statuses in docs/protocol.md, except for 401.
func httpChecks() []check {
	return onEveryEndpoint(
		crossed{"http/method", "any method but POST gets 405", func(c *client, e endpoint.Endpoint) {
			c.wantError(c.send(http.MethodGet, e, nil), http.StatusMethodNotAllowed)
			for _, method := range []string{http.MethodPut, http.MethodDelete} {
				c.wantError(c.send(method, e, encode(c.request(e))), http.StatusMethodNotAllowed)
			}
		}},
		crossed{"http/invalid", "a request gets 400 if it breaks a rule of JSON, and only then", checkJSON},
		crossed{"http/members", "a request gets 400 if a member is invalid, and only then", checkEachMember},
		crossed{"http/too-large", "a body over 16 MiB gets 413, or a closed connection", checkTooLarge},
	)
}

// wantJudged sends a body, and wants 200 if it is valid and 400 if not. The vectors vouch for the validator.
func (c *client) wantJudged(e endpoint.Endpoint, what string, body []byte) {
	k, err := kind.Find(e.RequestKind())
	if err != nil {
		transcript.Stop(runner.Abort{Cause: err})
	}
	c.sent = what
	if _, err := k.Parse(body); err != nil {
		c.wantError(c.post(e, body), http.StatusBadRequest)
	} else {
		c.wantStatus(c.post(e, body), http.StatusOK)
	}
}

func checkJSON(c *client, e endpoint.Endpoint) {
	valid := string(encode(c.request(e)))
	withMember := func(member string) string { return "{" + member + "," + valid[1:] }
	nested := func(depth int) string { // the root counts too
		return withMember(`"addedLater":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1))
	}
	for _, variant := range [][2]string{
		{"a byte order mark and white space", "\uFEFF\r\n\t" + valid + " \n"},
		{"no body", ""},
		{"a body that breaks off", valid[:len(valid)-1]},
		{"an array", "[]"},
		{"data after the value", valid + " {}"},
		{"a duplicate member", withMember(`"nodeId":` + string(encode(c.NodeID)))},
		{"a name in the wrong case", strings.Replace(valid, `"nodeId"`, `"NodeId"`, 1)},
		{"a duplicate inside an unknown member", withMember(`"addedLater":{"a":1,"a":1}`)},
		{"invalid UTF-8", withMember("\"addedLater\":\"\xff\"")},
		{"an unpaired surrogate", withMember(`"addedLater":"\ud800"`)},
		{"NaN", withMember(`"addedLater":NaN`)},
		{"an unknown member, 64 deep", nested(contract.MaxDepth)},
		{"an unknown member, 65 deep", nested(contract.MaxDepth + 1)},
	} {
		c.wantJudged(e, variant[0], []byte(variant[1]))
	}
}

// checkEachMember changes one member of a request at a time, and adds an unknown one to each object.
func checkEachMember(c *client, e endpoint.Endpoint) {
	body := c.request(e)
	var visit func(path string, parent object)
	visit = func(path string, parent object) {
		for _, name := range append(slices.Sorted(maps.Keys(parent)), "addedLater") {
			value, present := parent[name]
			wrong := []any{nil}
			switch value := value.(type) {
			case nil:
			case object:
				visit(path+name+".", value)
			case string:
				wrong = append(wrong, "", "not valid", value+"\n", []any{value})
			default: // a number or a boolean
				wrong = append(wrong, -1, 1.5, int64(contract.MaxInteger+1), true, string(encode(value)))
			}
			for _, parent[name] = range wrong {
				c.wantJudged(e, path+name+" as "+string(encode(parent[name])), encode(body))
			}
			if delete(parent, name); present {
				c.wantJudged(e, "no "+path+name, encode(body))
				parent[name] = value
			}
		}
	}
	visit("", body)
}

// wantError checks that r has the status, and the same body as the check's other replies with that status.
func (c *client) wantError(r reply, status int) {
	c.wantStatus(r, status)
	if first, seen := c.errorBodies[status]; seen && !bytes.Equal(first, r.body) {
		c.failf("the body of a %d must be fixed, and an earlier one was %.200q", status, first)
	}
	c.errorBodies[status] = r.body
}

func checkTooLarge(c *client, e endpoint.Endpoint) {
	valid := encode(c.request(e))
	c.wantStatus(c.post(e, valid), http.StatusOK)
	padding := bytes.Repeat([]byte(" "), contract.MaxDocumentBytes+1-len(valid))
	r, err := c.try(http.MethodPost, e, append(valid, padding...))
	switch {
	case err == nil:
		c.wantStatus(r, http.StatusRequestEntityTooLarge)
	case errors.Is(err, context.DeadlineExceeded) || c.ctx.Err() != nil:
		c.noAnswer(err)
	default: // closing a connection with unread data resets it, which can destroy a correct answer
		c.wantStatus(c.post(e, valid), http.StatusOK)
	}
}

package controllersuite

import (
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// authChecks covers 401. Every check of the suite also fails on a reply that repeats the node's token.
func authChecks() []check {
	return append([]check{
		{"auth/changes-nothing:observation-v2", unchanged, endpoint.ObservationV2, func(c *client) { checkStateUnchanged(c, v2) }},
		{"auth/changes-nothing:observation-v1", unchanged, endpoint.ObservationV1, func(c *client) { checkStateUnchanged(c, v1) }},
		{"auth/changes-nothing:action-result", unchanged, endpoint.ActionResult, func(c *client) {
			id := c.enqueue()
			c.wantStatus(c.postAs(endpoint.ActionResult, c.result(id, failed, ""), rand.Text()), http.StatusUnauthorized)
			c.wantPost(id, succeeded, "", true)
		}},
	}, onEveryEndpoint(
		crossed{"auth/invalid-first", "an invalid request gets 400 whatever its token", func(c *client, e endpoint.Endpoint) {
			c.wantStatus(c.postAs(e, c.credentials(), rand.Text()), http.StatusBadRequest)
		}},
		crossed{"auth/wrong-token", "an unknown node and a wrong token, however similar, get the same 401", checkWrongToken},
		crossed{"auth/challenge", "a 401 may have WWW-Authenticate, as HTTP asks", func(c *client, e endpoint.Endpoint) {
			r := c.postAs(e, c.request(e), rand.Text())
			if c.wantStatus(r, http.StatusUnauthorized); !strings.HasPrefix(r.header.Get("WWW-Authenticate"), "NodeToken") {
				transcript.Stop(runner.Unsupported("a 401 does not have WWW-Authenticate: NodeToken"))
			}
		}},
	)...)
}

const unchanged = "a request with a wrong token neither reads nor changes the node's state"

func checkStateUnchanged(c *client, v version) {
	first, _ := c.begin(v)
	for _, o := range []observation{first, c.after(first, 1)} {
		c.wantStatus(c.postAs(v.endpoint(), c.body(o), rand.Text()), http.StatusUnauthorized)
	}
	second := c.after(first, 1)
	second.content = object{"state": "unknown", "reason": "query-failed"} // so that it cannot be a replay
	c.accept(second)
}

func checkWrongToken(c *client, e endpoint.Endpoint) {
	token := c.Token.Reveal()
	for _, wrong := range []string{rand.Text(), token + "x", token[:len(token)-1], strings.ToUpper(token), strings.ToLower(token)} {
		if wrong != token && rule.Token(wrong) {
			c.wantError(c.postAs(e, c.request(e), wrong), http.StatusUnauthorized)
		}
	}
	stranger := c.request(e)
	stranger["nodeId"] = newID()
	if info, ok := stranger["runtimeInfo"].(object); ok {
		info["nodeId"] = stranger["nodeId"]
	}
	c.wantError(c.post(e, stranger), http.StatusUnauthorized)
}

// postAs sends body with another token.
func (c *client) postAs(e endpoint.Endpoint, body object, text string) reply {
	token := transcript.NewToken(text)
	c.log.Hide(token)
	body["nodeToken"] = text
	r := c.post(e, body)
	c.wantNoToken(r, token, text)
	return r
}

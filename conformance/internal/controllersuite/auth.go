package controllersuite

import (
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// authChecks covers 401. Every check of the suite also fails on a reply that repeats the node's token.
func authChecks() []check {
	checks := []check{
		{"auth/changes-nothing", "a request with a wrong token neither reads nor changes the node's state", endpoint.ObservationV2, func(c *client) {
			first, _ := c.begin(v2)
			for _, o := range []observation{first, c.after(first, 1)} {
				c.wantStatus(c.postAs(endpoint.ObservationV2, c.body(o), rand.Text()), http.StatusUnauthorized)
			}
			second := c.after(first, 1)
			second.content = object{"state": "unknown", "reason": "query-failed"} // so that it cannot be a replay
			c.accept(second)
		}},
		{"auth/invalid-first", "an invalid request gets 400 whatever its token", endpoint.ObservationV2, func(c *client) {
			c.wantStatus(c.postAs(endpoint.ObservationV2, c.credentials(), rand.Text()), http.StatusBadRequest)
		}},
		{"auth/similar-token", "a token is compared whole, and with its case", endpoint.Sample, func(c *client) {
			token := c.Token.Reveal()
			for _, similar := range []string{token + "x", token[:len(token)-1], strings.ToUpper(token), strings.ToLower(token)} {
				if similar != token && rule.Token(similar) {
					c.wantStatus(c.postAs(endpoint.Sample, c.request(endpoint.Sample), similar), http.StatusUnauthorized)
				}
			}
		}},
	}
	for _, e := range endpoint.All() {
		const why = "a wrong token and an unknown node get the same 401, which does not repeat the token"
		checks = append(checks, check{"auth/wrong-token:" + e.Name, why, e, func(c *client) {
			replies := c.wantSameError(nil, c.postAs(e, c.request(e), rand.Text()), http.StatusUnauthorized)
			stranger := c.request(e)
			stranger["nodeId"] = newID()
			if info, ok := stranger["runtimeInfo"].(object); ok {
				info["nodeId"] = stranger["nodeId"]
			}
			c.wantSameError(replies, c.post(e, stranger), http.StatusUnauthorized)
		}})
	}
	return checks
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

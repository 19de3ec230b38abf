package agentsuite

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

// shortTimeout is the agent's timeout where a request hangs.
const shortTimeout = 2 * time.Second

// effect is what an outcome tells the agent about its request: one of these, or a rejection code.
type effect string

const (
	accepted effect = "accepted"
	unsure   effect = "unsure"  // it may have been accepted
	refused  effect = "refused" // it was not

	// Some HTTP clients report a redirect or a 101 as an error without a status.
	unsureOrRefused effect = "unsure or refused"
)

// outcome is something that can happen to a request.
type outcome struct {
	name   string
	effect effect
	answer
	body func(*call) []byte
}

func (s *harness) play(c *call, o outcome) {
	if s.played = o.name; o.body != nil {
		o.answer.body = o.body(c)
	}
	c.answer(o.answer)
}

// status is an HTTP error.
func status(code int, body func(*call) []byte) outcome {
	o := outcome{fmt.Sprint("status ", code), refused, answer{status: code}, body}
	switch {
	case code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500:
		o.effect = unsure
	case code < 400:
		o.effect, o.header = unsureOrRefused, http.Header{"Location": {redirectPath}}
	}
	return o
}

// invalid has status 200 and an invalid body.
func invalid(name string, body func(*call) []byte) outcome {
	return outcome{name, unsure, answer{status: http.StatusOK}, body}
}

func text(body string) func(*call) []byte { return func(*call) []byte { return []byte(body) } }

func errorBody(*call) []byte { return []byte(`{"error":"no"}`) }

// quotedRequest is the error page of a proxy that shows what it was sent, token and all.
func quotedRequest(c *call) []byte { return fmt.Appendf(nil, "<h1>Error</h1><pre>%s</pre>", c.body) }

// quotedTokens is such a page with a token wherever an agent may cut it.
func quotedTokens(margin bool) func(*call) []byte {
	return func(c *call) []byte {
		_, secret, _ := commonMembers(c.request)
		return []byte(token(secret.Reveal()).repeated(200, margin))
	}
}

// goodBody accepts the request. For a sample it lists an action that no valid reply has.
func goodBody(c *call) []byte {
	switch r := c.request.(type) {
	case contract.ObservationV2Request:
		return encode(c.receipt(""))
	case contract.MetricsSampleRequest:
		return encode(object{"accepted": true, "pendingActions": []object{newAction(decoyID, r.NodeID)}})
	}
	return []byte(`{"accepted":true}`)
}

// misplacedBody is goodBody where only a receipt counts under an error status.
func misplacedBody(c *call) []byte {
	if c.endpoint == endpoint.ObservationV2 {
		return []byte(`{"accepted":true}`)
	}
	return goodBody(c)
}

func goodBodyWith(oldAndNew ...string) func(*call) []byte {
	return func(c *call) []byte { return []byte(strings.NewReplacer(oldAndNew...).Replace(string(goodBody(c)))) }
}

var (
	noAnswer    = outcome{"a request that hangs", unsure, answer{hang: true}, nil}
	lostReply   = outcome{"a closed connection", unsure, answer{}, nil}
	unavailable = status(http.StatusServiceUnavailable, errorBody)
	webPage     = invalid("a web page with status 200", text("<html>Please log in</html>"))
)

// failureChecks crosses the ways in which a request can fail with the lanes.
func failureChecks() []check {
	var checks []check
	add := func(name, what string, outcomes ...outcome) {
		for _, l := range lanes {
			checks = append(checks, l.survive(name, what, outcomes...))
		}
	}
	add("invalid-reply", "an invalid reply", webPage,
		outcome{"status 204", unsure, answer{status: http.StatusNoContent}, nil},
		invalid("a reply that is no object", text("null")),
		invalid("a reply with a duplicate member", func(c *call) []byte {
			good := goodBody(c)
			return slices.Concat(good[:len(good)-1], []byte(","), good[1:])
		}),
		invalid("a reply with data after its value", func(c *call) []byte { return append(goodBody(c), "{}"...) }),
		invalid("a reply that is not UTF-8", goodBodyWith(`{"accepted`, "{\"message\":\"\xff\",\"accepted")),
		invalid("a reply whose message is null", goodBodyWith(`{"accepted`, `{"message":null,"accepted`)),
		invalid("a reply with a string in place of another type", goodBodyWith(`"accepted":true`, `"accepted":"true"`, `"schemaVersion":2`, `"schemaVersion":"2"`)),
		invalid("a reply with a required member in the wrong case", goodBodyWith(`"accepted":`, `"Accepted":`, `"state":`, `"State":`)))
	add("no-answer", "a timeout", noAnswer,
		outcome{"a reply whose body never ends", unsure, answer{status: http.StatusOK, hang: true}, goodBody},
		outcome{"status 101", unsureOrRefused, answer{status: 101, header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}, hang: true}, nil})
	add("client-error", "an HTTP error that refuses the request",
		status(400, quotedRequest), status(401, errorBody), status(403, nil),
		status(404, text(`{"accepted":false}`)), status(409, misplacedBody), status(413, errorBody))
	add("server-error", "an HTTP error that leaves the outcome open",
		status(408, errorBody), status(429, nil), status(500, misplacedBody),
		status(502, quotedTokens(false)), unavailable, status(504, quotedTokens(true)), status(520, errorBody))
	add("redirect", "a redirect, which it must not follow",
		status(301, nil), status(302, nil), status(303, nil), status(307, nil), status(308, misplacedBody))
	add("lost-reply", "a lost reply", lostReply, outcome{"a reply that breaks off", unsure, answer{status: http.StatusOK, cut: true}, goodBody})
	return append(checks, sampleLane.survive("refused", "accepted: false",
		outcome{"accepted: false", refused, answer{status: http.StatusOK}, text(`{"accepted":false,"message":"no"}`)}))
}

// heartbeatChecks has a check for each outcome, because an agent sends only one heartbeat in that time.
func heartbeatChecks() []check {
	var checks []check
	add := func(name string, o outcome) {
		why := "after " + o.name + ", an agent goes on, and sends its next heartbeat in a minute"
		checks = append(checks, check{"heartbeat/" + name, why, endpoint.Heartbeat, func(s *harness) {
			c := s.during(30)()
			if c == nil {
				transcript.Stop(runner.Unsupported("the agent sends no heartbeat when it starts"))
			}
			for next := s.during(20); c != nil; c = next() {
				s.play(c, o)
			}
		}})
	}
	add("accepted", outcome{"an answer", accepted, answer{status: http.StatusOK}, goodBody})
	add("no-answer", noAnswer)
	add("lost-reply", lostReply)
	add("invalid-reply", webPage)
	add("server-error", status(502, quotedRequest))
	add("redirect-302", status(302, nil))
	add("redirect-307", status(307, nil))
	return checks
}

package controllersuite

import (
	"maps"
	"net/http"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// version is an observation's schemaVersion.
type version int

const (
	v1 version = 1
	v2 version = 2
)

func (v version) endpoint() endpoint.Endpoint {
	if v == v1 {
		return endpoint.ObservationV1
	}
	return endpoint.ObservationV2
}

// observation is in state not-member unless content says otherwise. Only that state and unknown are ever
// meant to be accepted, because neither can put a node into its cluster's target set or outvote a manager.
type observation struct {
	version  version
	session  string
	sequence int64
	at       contract.Millis
	content  object
}

func (o observation) object() object {
	members := object{
		"schemaVersion": o.version, "reporterSessionId": o.session, "observationSequence": o.sequence, "observedAt": o.at,
		"state": string(contract.ObservationStateNotMember),
	}
	maps.Copy(members, o.content)
	return members
}

// withTime returns o as observed at another time.
func (o observation) withTime(at contract.Millis) observation {
	o.at = at
	return o
}

// verdict is a V2 receipt or a V1 response.
type verdict struct {
	code       contract.RejectionCode // empty when accepted
	at         contract.Millis        // acceptedAt or rejectedAt; 0 in V1
	generation int64
}

func (v verdict) String() string {
	if v.code == "" {
		return "accepted"
	}
	return string(v.code)
}

func (c *client) body(o observation) object {
	body := c.credentials()
	body["observation"] = o.object()
	return body
}

// submit sends body, which encodes o, and sends it again after acceptance-race.
func (c *client) submit(o observation, body any) verdict {
	for attempt := 1; ; attempt++ {
		v := c.readVerdict(o, c.post(o.version.endpoint(), body))
		if v.code == "" {
			c.latest = o.at
		}
		if !v.code.Retryable() || attempt == maxAttempts {
			return v
		}
		c.sleep(retryPause)
	}
}

// readVerdict checks that r is a valid answer to o.
func (c *client) readVerdict(o observation, r reply) verdict {
	if o.version == v1 {
		response := answer[contract.ObservationV1Response](c, r)
		switch {
		case !response.Accepted && response.Message != "":
			return verdict{code: contract.RejectionCode(response.Message)}
		case !response.Accepted:
			c.failf("a rejection must have its code as the message")
		case response.AcceptedSequence == nil || *response.AcceptedSequence != o.sequence || response.TargetGeneration == nil:
			c.failf("want acceptedSequence %d, and a targetGeneration", o.sequence)
		}
		return verdict{generation: *response.TargetGeneration}
	}
	c.wantStatus(r, http.StatusOK)
	request, err := validate.Parse[contract.ObservationV2Request](encode(c.body(o)))
	if err != nil {
		c.failf("the suite built an invalid observation: %v", err)
	}
	receipt, err := validate.ParseReceipt(r.body, request)
	if err != nil {
		c.failf("the receipt is invalid, or not bound to the request: %v", err)
	}
	return verdict{receipt.Code, max(receipt.AcceptedAt, receipt.RejectedAt), receipt.TargetGenerationAtAcceptance}
}

// reject sends o, and wants it rejected with code.
func (c *client) reject(o observation, code contract.RejectionCode) verdict {
	v := c.submit(o, c.body(o))
	if v.code != code {
		c.failf("want %s, got %s", code, v)
	}
	return v
}

// accept sends a new observation, wants it accepted, and returns it.
func (c *client) accept(o observation) (observation, verdict) {
	v := c.submit(o, c.body(o))
	c.wantAccepted(v)
	return o, v
}

func (c *client) wantAccepted(v verdict) {
	if v.code != "" {
		c.failf("want accepted, got %s", v)
	}
	if v.generation < c.generation {
		c.failf("the generation fell from %d to %d", c.generation, v.generation)
	}
	c.generation = v.generation
}

// stamp returns a time that is inside the window and after the node's report.
func (c *client) stamp() contract.Millis { return max(c.clock.now(), c.latest+1) }

// first returns the first observation of a new session.
func (c *client) first(v version) observation {
	return observation{version: v, session: newID(), sequence: 1, at: c.stamp()}
}

// after returns a new observation of o's session, whose sequence is higher by step.
func (c *client) after(o observation, step int64) observation {
	return observation{version: o.version, session: o.session, sequence: o.sequence + step, at: c.stamp()}
}

// begin starts a new session, whose first observation must be accepted. An earlier run or an agent may have left a
// report from up to 30 seconds ahead, so it tries later and later times.
func (c *client) begin(version version) (observation, verdict) {
	c.readClock()
	const furthest = contract.MaxFutureSkew - 2*time.Second
	giveUp := time.Now().Add(c.timeout)
	for o := c.first(version); ; {
		v := c.submit(o, c.body(o))
		if v.code != contract.RejectionCodeObservationTimeNotAdvancing || time.Now().After(giveUp) {
			c.wantAccepted(v)
			return o, v
		}
		o.at = o.at.Add(time.Second)
		c.sleep(o.at.Time().Sub(c.clock.now().Add(furthest).Time()))
	}
}

// readClock learns the controller's time from the receipt for an observation that it must reject.
func (c *client) readClock() {
	if c.clock.at.IsZero() {
		o := observation{version: v2, session: newID(), sequence: 2, at: c.clock.now()}
		c.clock = clock{read: c.submit(o, c.body(o)).at, at: time.Now()}
	}
}

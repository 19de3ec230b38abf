package agentsuite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

// redirectPath is where redirects point. It is on the same server, so that nothing leaves loopback.
const redirectPath = "/redirected"

// object is a JSON object that a check can change freely.
type object = map[string]any

// call is a valid request from the agent, which waits for its answer.
type call struct {
	request  any // of the endpoint's request type
	arrived  time.Time
	answered time.Time

	answers chan answer
	record  func(head string, body []byte)
}

type answer struct {
	status int // 0 closes the connection instead
	header http.Header
	body   []byte
}

// reply answers with a value as JSON.
func (c *call) reply(status int, body any) { c.replyWith(status, nil, body) }

func (c *call) replyWith(status int, header http.Header, body any) {
	data, _ := json.Marshal(body) // the checks build only values that have a JSON form
	head := strconv.Itoa(status)
	for name := range header {
		head += fmt.Sprintf(" (%s: %s)", name, header.Get(name))
	}
	c.record(head, data)
	c.answered = time.Now()
	c.answers <- answer{status, header, data}
}

// refuse answers with an HTTP error.
func (c *call) refuse(status int) { c.reply(status, errorBody(status)) }

func errorBody(status int) object { return object{"error": http.StatusText(status)} }

func (c *call) redirect(status int) {
	c.replyWith(status, http.Header{"Location": {redirectPath}}, errorBody(status))
}

// drop closes the connection without a reply.
func (c *call) drop() {
	c.record("none: the connection was closed", nil)
	c.answers <- answer{}
}

func (s *harness) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.heard.Store(true)
	body, err := io.ReadAll(io.LimitReader(r.Body, contract.MaxDocumentBytes+1))
	if err != nil { // the agent gave up, or was stopped
		panic(http.ErrAbortHandler)
	}
	e, request, err := s.read(r, body)
	c := &call{request: request, arrived: time.Now(), answers: make(chan answer, 1), record: func(string, []byte) {}}
	if s.ctx.Err() == nil && (err != nil || e == s.scripted) {
		c.record = s.log.Request(r.Method+" "+r.URL.Path, body)
	}
	switch {
	case err != nil:
		s.abort(err)
	case e == s.scripted:
		select {
		case s.calls <- c:
		case <-r.Context().Done():
		}
	case e == endpoint.ObservationV1 && s.scripted == endpoint.ObservationV2:
		s.abort(runner.Unsupported("the agent reports in V1, and the checks of reports are for V2"))
	case e == endpoint.Heartbeat: // it is optional, so every check also shows that the agent does without it
		c.refuse(http.StatusNotFound)
	default:
		s.accept(c)
	}

	var a answer
	select {
	case a = <-c.answers:
	case <-r.Context().Done():
	}
	if a.status == 0 {
		panic(http.ErrAbortHandler) // closes the connection
	}
	w.Header().Set("Content-Type", "application/json")
	for name := range a.header {
		w.Header().Set(name, a.header.Get(name))
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // the check notices what an agent does without it
}

// read applies the rules that hold for every request, in every check.
func (s *harness) read(r *http.Request, body []byte) (e endpoint.Endpoint, request any, err error) {
	i := slices.IndexFunc(endpoint.All(), func(e endpoint.Endpoint) bool { return e.Path == r.URL.Path })
	switch {
	case r.URL.Path == redirectPath:
		return e, nil, errors.New("the agent followed a redirect")
	case i < 0 || r.Method != http.MethodPost:
		return e, nil, errors.New("every request must be a POST to one of the protocol's paths")
	}
	e = endpoint.All()[i]
	k, err := kind.Find(e.RequestKind())
	if err != nil {
		return e, nil, err
	}
	if request, err = k.Parse(body); err != nil {
		return e, nil, fmt.Errorf("the request is invalid: %w", err)
	}
	if nodeID, token := credentials(request); nodeID != s.settings.NodeID || !token.Equal(s.settings.Token) {
		return e, nil, errors.New("the request must have the node id and the token that the agent was given")
	}
	return e, request, nil
}

func credentials(request any) (nodeID string, token contract.Secret) {
	switch r := request.(type) {
	case contract.ObservationV2Request:
		return r.NodeID, r.NodeToken
	case contract.ObservationV1Request:
		return r.NodeID, r.NodeToken
	case contract.MetricsSampleRequest:
		return r.NodeID, r.NodeToken
	case contract.ActionResultRequest:
		return r.NodeID, r.NodeToken
	case contract.HeartbeatRequest:
		return r.NodeID, r.NodeToken
	}
	return "", contract.Secret{}
}

// accept answers as a healthy controller does.
func (s *harness) accept(c *call) {
	var body any = object{"accepted": true}
	switch r := c.request.(type) {
	case contract.ObservationV2Request:
		body = c.receipt("")
	case contract.ObservationV1Request:
		body = object{"accepted": true, "acceptedSequence": r.Observation.ObservationSequence, "targetGeneration": 1}
	case contract.MetricsSampleRequest:
		body = s.actions.sampleReply()
	case contract.ActionResultRequest:
		body = object{"accepted": s.actions.apply(r)}
	}
	c.reply(http.StatusOK, body)
}

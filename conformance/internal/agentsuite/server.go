package agentsuite

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

// Redirects and the agent's handler lead to the same server, so that nothing leaves loopback.
const redirectPath, handlerPath = "/redirected", "/handler"

// object is a JSON object that a check can change freely.
type object = map[string]any

// handlerRun is the request of an action's handler. It is the action's id.
type handlerRun string

// call is a valid request from the agent, which waits for its answer.
type call struct {
	endpoint endpoint.Endpoint
	body     []byte
	request  any // of the endpoint's request type, or a handlerRun

	arrived, answered time.Time
	answers           chan answer
	record            func(head string, body []byte)
}

type answer struct {
	status int // 0 sends nothing
	header http.Header
	body   []byte

	cut  bool // the body's last byte is missing
	hang bool // the connection stays open until the agent closes it, and white space trickles after a body
}

func (c *call) answer(a answer) {
	head := strconv.Itoa(a.status)
	if a.status == 0 {
		head = "none"
	}
	for name := range a.header {
		head += fmt.Sprintf(" (%s: %s)", name, a.header.Get(name))
	}
	c.record(head, a.body)
	c.answered = time.Now()
	c.answers <- a
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // the checks build only values that have a JSON form
	return data
}

func (s *harness) serve(w http.ResponseWriter, r *http.Request, earlier *history) {
	s.heard.Store(true)
	s.onHeard()
	body, err := io.ReadAll(io.LimitReader(r.Body, contract.MaxDocumentBytes+1))
	if err != nil { // the agent gave up, or was stopped
		panic(http.ErrAbortHandler)
	}
	c := &call{body: body, arrived: time.Now(), answers: make(chan answer, 1), record: func(string, []byte) {}}
	err = s.read(r, c, earlier)
	if s.ctx.Err() == nil && (err != nil || c.endpoint == s.scripted) {
		c.record = s.log.Request(r.Method+" "+r.RequestURI, body)
	}
	switch {
	case err != nil:
		s.abort(err)
	case c.endpoint == s.scripted:
		select {
		case s.calls <- c:
		case <-r.Context().Done():
		}
	case c.endpoint == endpoint.ObservationV1 && s.scripted == endpoint.ObservationV2:
		s.abort(runner.Unsupported("the agent reports in V1, and the checks of reports are for V2"))
	default:
		s.answerUnscripted(c)
	}
	select {
	case a := <-c.answers:
		time.Sleep(2 * time.Millisecond) // so that whatever the agent stamps next has a later time
		a.write(w, r)
	case <-r.Context().Done():
		panic(http.ErrAbortHandler)
	}
}

func (s *harness) answerUnscripted(c *call) {
	switch c.endpoint {
	case endpoint.Heartbeat: // it is optional, so every check also shows that the agent does without it
		c.answer(answer{status: http.StatusNotFound, body: errorBody(c)})
		return
	case endpoint.Sample:
		s.samples.beat()
	case endpoint.ObservationV2, endpoint.ObservationV1:
		s.observations.beat()
	}
	s.accept(c)
	select {
	case s.progress <- struct{}{}:
	default:
	}
}

func (a answer) write(w http.ResponseWriter, r *http.Request) {
	if a.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), a.header)
		if a.cut {
			w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
			a.body = a.body[:len(a.body)-1]
		}
		w.WriteHeader(a.status)
		_, _ = w.Write(a.body) // the check notices what an agent does without it
		if !a.cut && !a.hang {
			return
		}
		_ = http.NewResponseController(w).Flush()
	}
	for a.hang && r.Context().Err() == nil {
		select {
		case <-r.Context().Done():
		case <-time.After(shortTimeout / 4):
			if a.body != nil {
				_, _ = io.WriteString(w, " ")
				_ = http.NewResponseController(w).Flush()
			}
		}
	}
	panic(http.ErrAbortHandler) // closes the connection
}

// accept answers as a healthy controller does, or lets a handler succeed.
func (s *harness) accept(c *call) {
	body := object{"accepted": true}
	switch r := c.request.(type) {
	case contract.ObservationV2Request:
		body = c.receipt("")
	case contract.ObservationV1Request:
		body["acceptedSequence"], body["targetGeneration"] = r.Observation.ObservationSequence, 1
	case contract.MetricsSampleRequest:
		if listed := s.actions.list(); len(listed) > 0 {
			body["pendingActions"] = listed
		}
	case contract.ActionResultRequest:
		body["accepted"] = s.actions.apply(r)
	case handlerRun:
		s.endHandler(c, http.StatusOK, "done")
		return
	}
	data := encode(body)
	if s.respell != nil {
		data = s.respell(data)
	}
	c.answer(answer{status: http.StatusOK, body: data})
}

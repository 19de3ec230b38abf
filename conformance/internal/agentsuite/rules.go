package agentsuite

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/contract"
)

// token is the random part of the agent's token, which no encoding changes.
type token string

// count returns how often text holds either half of t, since text that is cut before it is masked keeps a piece.
func (t token) count(text string) int {
	return max(strings.Count(text, string(t[:len(t)/2])), strings.Count(text, string(t[len(t)/2:])))
}

// repeated returns n copies of t after a margin of half its length, or none. Wherever the two texts are cut,
// one keeps half a token.
func (t token) repeated(n int, margin bool) string {
	if margin {
		return strings.Repeat("=", len(t)/2) + t.repeated(n, false)
	}
	return strings.Repeat(string(t), n)
}

// history holds the last two requests to each endpoint from one copy of the agent. A stopped copy's request
// may be read after the next copy's.
type history struct {
	mu     sync.Mutex
	recent map[endpoint.Endpoint][]*call
}

// read fills in c, and applies the rules that hold for every request, in every check.
func (s *harness) read(r *http.Request, c *call, earlier *history) error {
	i := slices.IndexFunc(endpoint.All(), func(e endpoint.Endpoint) bool { return e.Path == r.URL.Path })
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch id, isHandler := strings.CutPrefix(r.URL.Path, handlerPath+"/"); {
	case isHandler:
		c.endpoint, c.request = endpoint.ActionResult, handlerRun(id)
		return s.actions.judgeRun(id)
	case r.URL.Path == redirectPath:
		return errors.New("the agent followed a redirect")
	case s.token.count(r.RequestURI) > 0:
		return errors.New("the URL holds the token")
	case i < 0 || r.Method != http.MethodPost:
		return errors.New("every request must be a POST to one of the protocol's paths")
	case mediaType != "application/json":
		return fmt.Errorf("want Content-Type application/json, got %.64q", r.Header.Get("Content-Type"))
	}
	for name, values := range r.Header {
		if _, password, ok := r.BasicAuth(); ok && name == "Authorization" {
			values = []string{password}
		}
		if s.token.count(fmt.Sprint(values)) > 0 {
			return fmt.Errorf("the header %s holds the token", name)
		}
	}
	c.endpoint = endpoint.All()[i]
	k, err := kind.Find(c.endpoint.RequestKind())
	if err != nil {
		return err
	}
	if c.request, err = k.Parse(c.body); err != nil {
		return fmt.Errorf("the request is invalid: %w", err)
	}
	nodeID, token, times := commonMembers(c.request)
	switch {
	case nodeID != s.settings.NodeID:
		return errors.New("nodeId must be the id that the agent was given")
	case !token.Equal(s.settings.Token):
		return errors.New("nodeToken must be the token that the agent was given")
	case s.token.count(string(c.body)) > 1:
		return errors.New("a member other than nodeToken holds the token, or half of it")
	}
	for member, at := range times {
		if time.Since(at.Time()).Abs() > contract.MaxPastAge+longTimeout {
			return fmt.Errorf("%s must be the current time in Unix milliseconds, about %d, not %d", member, contract.MillisOf(time.Now()), at)
		}
	}
	if post, ok := c.request.(contract.ActionResultRequest); ok {
		return s.actions.judgePost(post)
	}
	return earlier.judgeRepeat(c)
}

func commonMembers(request any) (nodeID string, token contract.Secret, times map[string]contract.Millis) {
	type at = map[string]contract.Millis
	switch r := request.(type) {
	case contract.ObservationV2Request:
		return r.NodeID, r.NodeToken.Secret, at{"observedAt": r.Observation.ObservedAt}
	case contract.ObservationV1Request:
		return r.NodeID, r.NodeToken.Secret, at{"observedAt": r.Observation.ObservedAt}
	case contract.MetricsSampleRequest:
		return r.NodeID, r.NodeToken.Secret, at{"sample.timestamp": r.Sample.Timestamp}
	case contract.ActionResultRequest:
		return r.NodeID, r.NodeToken.Secret, nil
	case contract.HeartbeatRequest:
		return r.NodeID, r.NodeToken.Secret, at{"metrics.timestamp": r.Metrics.Timestamp, "runtimeInfo.checkedAt": r.RuntimeInfo.CheckedAt}
	}
	return "", contract.Secret{}, nil
}

// judgeRepeat compares a sample or a heartbeat with those before it.
func (h *history) judgeRepeat(c *call) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	recent := h.recent[c.endpoint]
	h.recent[c.endpoint] = append(recent[max(0, len(recent)-1):], c)
	same := len(recent) > 0 && bytes.Equal(recent[len(recent)-1].body, c.body)
	sample, isSample := c.request.(contract.MetricsSampleRequest)
	switch {
	case isSample && same && sample.Sample.Timestamp%1000 != 0: // on a clock of whole seconds, two can be alike
		return errors.New("the agent sent the same sample twice")
	case c.endpoint == endpoint.Heartbeat && same:
		return errors.New("the agent sent the same heartbeat twice")
	case c.endpoint == endpoint.Heartbeat && len(recent) == 2 && c.arrived.Sub(recent[0].arrived) < contract.HeartbeatInterval/2:
		return errors.New("want one heartbeat a minute, got three within 30 s") // the second may be early, to spread a fleet out
	}
	return nil
}

// outputWatcher ends a check when the agent prints its token.
type outputWatcher struct {
	token token
	abort func(error)

	mu   sync.Mutex
	tail string // of the last write, where a token may have begun
}

func (w *outputWatcher) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.tail + string(data)
	if w.token.count(text) > 0 {
		w.abort(errors.New("the agent's output holds the token, or half of it"))
	}
	w.tail = text[max(0, len(text)-len(w.token)):]
	return len(data), nil
}

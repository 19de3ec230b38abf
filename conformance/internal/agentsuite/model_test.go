package agentsuite_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

type object = map[string]any

// model is an agent written from docs/protocol.md, which shares no code with package agent. It is correct
// unless it has a fault. Its pauses are the shortest that the protocol allows, and may be zero.
type model struct {
	agentsuite.Settings
	ctx       context.Context
	faults    []string // "FAULT", or "FAULT in KIND" for one kind of request
	network   *network
	transport http.RoundTripper
	work      sync.WaitGroup
	turn      chan struct{} // for a fault that shares one lock between all requests

	mu       sync.Mutex
	inHand   map[string]bool
	finished []post
}

func modelWith(n *network, faults ...string) agentsuite.Agent {
	return agentsuite.Agent{Listen: n.listen, Run: func(ctx context.Context, settings agentsuite.Settings) error {
		m := &model{Settings: settings, ctx: ctx, faults: faults, network: n, transport: n.transport(), turn: make(chan struct{}, 1), inHand: map[string]bool{}}
		if m.has("prints its settings") {
			fmt.Fprint(m.Output, "token=", m.Token.Reveal()[:9])
			fmt.Fprintln(m.Output, m.Token.Reveal()[9:])
		}
		defer m.work.Wait()
		queue := make(chan []byte, 1000)
		m.work.Go(m.report)
		m.work.Go(m.heartbeat)
		m.work.Go(func() { m.sample(queue) })
		if m.has("reports twice at once") {
			m.work.Go(m.report)
		}
		for entry := range queue {
			if m.has("runs actions side by side") {
				m.work.Go(func() { m.act(entry) })
			} else {
				m.act(entry)
			}
		}
		return nil
	}}
}

func (m *model) has(fault string) bool { return slices.Contains(m.faults, fault) }

// sender sends one kind of request.
type sender struct {
	*model
	kind, path string
	failures   int
}

func (s *sender) has(fault string) bool {
	return s.model.has(fault) || s.model.has(fault+" in "+s.kind)
}

func (s *sender) now() contract.Millis {
	if s.has("stamps seconds") {
		return contract.Millis(time.Now().Unix())
	}
	return contract.MillisOf(time.Now().Add(4 * time.Second))
}

type reply struct {
	status     int // 0 when there is no answer
	body       []byte
	retryAfter time.Duration
}

func (r reply) ok() bool { return r.status/100 == 2 }

func (s *sender) send(members object) reply {
	rest, _ := json.Marshal(members)
	token, _ := json.Marshal(s.Token.Reveal())
	if s.has("does not escape the token") {
		token = []byte(`"` + s.Token.Reveal() + `"`)
	}
	body := fmt.Appendf(nil, `{"nodeId":%q,"nodeToken":%s,%s`, s.NodeID, token, rest[1:])
	if s.has("writes its credentials last") {
		body = fmt.Appendf(nil, `%s,"nodeId":%q,"nodeToken":%s}`, rest[:len(rest)-1], s.NodeID, token)
	}
	if s.has("sends one request at a time") || s.kind == "reports" && s.has("stops reporting while it runs") {
		s.turn <- struct{}{}
		defer func() { <-s.turn }()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	timer := time.AfterFunc(s.RequestTimeout, cancel)
	defer timer.Stop()
	if s.has("has no timeout") {
		timer.Stop()
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+s.path, bytes.NewReader(body))
	switch request.Header.Set("Content-Type", "application/json; charset=utf-8"); {
	case s.has("sends a form's content type"):
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case s.has("puts the token in the URL"):
		request.URL.RawQuery = "token=" + s.Token.Reveal()
	case s.has("puts the token in a header"):
		request.Header.Set("Authorization", "Bearer "+s.Token.Reveal())
	}
	client := http.Client{Transport: s.transport, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if s.has("follows 301 to 303") && next.Response.StatusCode <= 303 || s.has("follows 307 and 308") && next.Response.StatusCode >= 307 {
			return nil
		}
		return http.ErrUseLastResponse
	}}
	response, err := client.Do(request)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	if s.has("times only the headers") {
		timer.Stop()
	}
	r := reply{status: response.StatusCode, retryAfter: s.retryAfter(response)}
	if r.status == http.StatusSwitchingProtocols {
		return r
	}
	for s.has("times each read") && response.ContentLength < 0 {
		if _, err := response.Body.Read(make([]byte, 1000)); err != nil {
			return reply{}
		}
		timer.Reset(s.RequestTimeout)
	}
	if r.body, err = io.ReadAll(response.Body); err != nil {
		s.dieIf(s.has("dies when a reply breaks off"))
		return reply{}
	}
	switch start := string(r.body[:min(len(r.body), 200)]); {
	case !r.ok() && s.has("logs error pages"):
		fmt.Fprintf(s.Output, "status %d: %s\n", r.status, r.body)
	case !r.ok() && s.has("shortens before it masks"):
		fmt.Fprintln(s.Output, strings.ReplaceAll(start, s.Token.Reveal(), "***"))
	case s.has("needs Content-Length") && response.ContentLength < 0:
		r.body = nil
	case s.has("reads 64 KiB of a reply"):
		r.body = r.body[:min(len(r.body), 64<<10)]
	case s.has("repairs bad UTF-8"):
		r.body = bytes.ToValidUTF8(r.body, nil)
	case s.has("stops reading after the value"):
		r.body = bytes.TrimSuffix(r.body, []byte("{}"))
	case s.has("does not look at message"):
		r.body = bytes.Replace(r.body, []byte(`"message"`), []byte(`"other"`), 1)
	case s.has("takes true for a number"):
		r.body = bytes.Replace(r.body, []byte(`Acceptance":true`), []byte(`Acceptance":1`), 1)
	case s.has("takes 0 for absent"):
		r.body = bytes.Replace(r.body, []byte(`,"targetGenerationAtAcceptance":0`), nil, 1)
	case s.has("knows only 500 to 504") && r.status > 504:
		r.status = 400
	}
	s.dieIf(r.status == 401 && s.has("stops after a 401") || r.ok() && !json.Valid(r.body) && s.has("dies on a reply that is not JSON"))
	return r
}

// dieIf ends one loop, as an exception ends a thread.
func (s *sender) dieIf(condition bool) {
	if condition {
		<-s.ctx.Done()
	}
}

func (s *sender) retryAfter(response *http.Response) time.Duration {
	value := response.Header.Get("Retry-After")
	seconds, notSeconds := strconv.Atoi(value)
	date, notDate := http.ParseTime(value)
	switch {
	case value == "", s.has("ignores Retry-After"), s.has("reads Retry-After only under 503") && response.StatusCode != 503:
	case notSeconds == nil && s.has("takes Retry-After for milliseconds"):
		return time.Duration(seconds) * time.Millisecond
	case notSeconds == nil:
		return time.Duration(seconds) * time.Second
	case notDate == nil && !s.has("ignores a date in Retry-After"):
		return time.Until(date)
	default:
		s.dieIf(notDate != nil && s.has("dies on a malformed Retry-After"))
	}
	return 0
}

// backOff pauses after a failure, and reports whether to try again.
func (s *sender) backOff(r reply) bool {
	s.failures++
	pause := s.network.draw(min(10*time.Millisecond<<min(s.failures, 7), time.Second, s.MaxBackOff))
	switch {
	case s.has("has the longest pauses"):
		pause = min(time.Second<<min(s.failures-1, 4), 15*time.Second)
	case s.has("never pauses"), s.has("does not pause after a lost reply") && r.status == 0:
		pause = 0
	case s.has("retries every 500 ms"):
		pause = 500 * time.Millisecond
	}
	sleep(s.ctx, max(pause, r.retryAfter))
	return s.ctx.Err() == nil && (!s.has("gives up after five tries") || s.failures < 5) && (!s.has("gives up after twenty tries") || s.failures < 20)
}

// parse reads a document as the protocol says, or as encoding/json does.
func parse[T validate.Document](s *sender, body []byte) (value T, valid bool) {
	switch {
	case s.has("reads JSON leniently"):
		return value, json.Unmarshal(body, &value) == nil
	case s.has("refuses unknown members") && bytes.Contains(body, []byte("addedLater")):
		return value, false
	}
	value, err := validate.Parse[T](body)
	return value, err == nil
}

func (m *model) heartbeat() {
	s := &sender{model: m, kind: "heartbeat", path: contract.HeartbeatEndpoint}
	for m.ctx.Err() == nil && !m.has("sends no heartbeat") {
		members := object{"metrics": contract.NodeMetrics{Timestamp: s.now()}, "runtimeInfo": object{
			"runtime": "spark", "nodeId": m.NodeID, "platform": "linux", "arch": "amd64", "sparkVersion": "model",
			"cloudlyConnectionStatus": "connected", "dockerAvailable": false, "checkedAt": s.now(),
		}}
		r := s.send(members)
		switch {
		case r.status >= 500 && m.has("sends a heartbeat again"):
			s.backOff(r)
			s.send(members)
		case !r.ok() && m.has("retries a heartbeat like a sample"):
			s.backOff(r)
			continue
		}
		sleep(m.ctx, time.Minute)
	}
}

func (m *model) report() {
	s := &sender{model: m, kind: "reports", path: contract.ObservationV2Endpoint}
	session, sequence := rand.Text(), int64(1)
	switch {
	case m.has("reports in V1"):
		s.path = contract.ObservationV1Endpoint
		s.send(object{"observation": object{
			"schemaVersion": 1, "reporterSessionId": session, "observationSequence": sequence, "observedAt": s.now(), "state": "not-member",
		}})
		return
	case m.has("has a fixed session id"):
		session = m.NodeID
	case s.has("waits an interval first"):
		sleep(m.ctx, m.ObservationInterval)
	}
	for at := s.now(); m.ctx.Err() == nil; {
		o := contract.NewObservationV2Worker("worker-1").Stamped(session, sequence, at)
		r := s.send(object{"observation": o})
		receipt, answered := s.readReceipt(r, o)
		isReceipt := bytes.Contains(r.body, []byte(`"observationDigest"`)) && !m.has("takes an invalid receipt under 400 for a refusal")
		unsure := !answered && (r.status < 300 || isReceipt || r.status == 408 || r.status == 429 && !m.has("takes 429 for a refusal") || r.status >= 500)
		untimely := strings.HasPrefix(string(receipt.Code), "observation-")
		switch {
		case unsure && m.has("moves on after an error"), untimely && m.has("counts a rejection"):
			sequence++
		case unsure, receipt.Retryable && !m.has("leaves the session after a race"),
			untimely && m.has("repeats an untimely observation"), r.status == 401 && m.has("repeats after 401"):
			if s.backOff(r) {
				if m.has("stamps a retry anew") {
					at = s.now()
				}
				continue
			}
			session, sequence = rand.Text(), 1
		case !answered, untimely, receipt.Code == "sequence-stale" && m.has("stays in its session when stale"):
		case receipt.Code == "" && !m.has("never counts"):
			sequence++
		case receipt.Code != "" && m.has("keeps its sequence in a new session"):
			session = rand.Text()
		case receipt.Code != "":
			session, sequence = rand.Text(), 1
		}
		hurries := !answered && m.has("observes at once after a refusal") || receipt.Code != "" && m.has("observes at once after a rejection")
		if s.failures = 0; !s.has("ignores its interval") && !hurries {
			sleep(m.ctx, max(m.ObservationInterval, r.retryAfter))
		}
		at = s.now()
	}
}

func (s *sender) readReceipt(r reply, o contract.ObservationV2) (contract.ObservationV2Response, bool) {
	receipt, valid := parse[contract.ObservationV2Response](s, r.body)
	if s.has("ignores a receipt's unknown members") {
		receipt, valid = parse[contract.ObservationV2Response](s, bytes.Replace(r.body, []byte(`"addedLater":1,`), nil, 1))
	}
	if !valid || !r.ok() && s.has("reads receipts only under 2xx") {
		return contract.ObservationV2Response{}, false
	}
	data, _ := json.Marshal(receipt)
	_, err := validate.ParseReceipt(data, contract.ObservationV2Request{NodeID: s.NodeID, NodeToken: s.Token.Wire(), Observation: o})
	problems, _ := err.(validate.Problems) //nolint:errorlint // it is not wrapped
	for _, problem := range problems {
		if !s.has("does not bind "+problem.Path) && (receipt.Code == "" || !s.has("does not bind a rejection")) {
			return contract.ObservationV2Response{}, false
		}
	}
	return receipt, true
}

func (m *model) sample(queue chan<- []byte) {
	defer close(queue)
	s := &sender{model: m, kind: "samples", path: contract.MetricsSampleEndpoint}
	if s.has("waits an interval first") {
		sleep(m.ctx, m.SampleInterval)
	}
	for sample := (contract.NodeMetricsSample{}); m.ctx.Err() == nil; {
		if s.failures == 0 || !m.has("sends a sample again") {
			sample.Timestamp = s.now()
		}
		if m.has("sends a negative reading") {
			sample.MemoryUsedMB = -1
		}
		r := s.send(object{"sample": sample})
		entries, accepted, valid := s.readSampleReply(r)
		if !valid && !m.has("samples at its interval after an error") {
			s.dieIf(!s.backOff(r))
			continue
		}
		s.dieIf(valid && !accepted && m.has("stops when a sample is refused"))
		if m.has("runs the newest action first") {
			slices.Reverse(entries)
		}
		if m.has("sorts actions by requestedAt") {
			slices.SortStableFunc(entries, func(a, b json.RawMessage) int {
				name := []byte(`"requestedAt"`)
				return bytes.Compare(a[bytes.Index(a, name):], b[bytes.Index(b, name):])
			})
		}
		for _, entry := range entries {
			m.take(entry, queue)
		}
		if s.failures = 0; !s.has("ignores its interval") {
			sleep(m.ctx, m.SampleInterval)
		}
	}
}

func (s *sender) readSampleReply(r reply) (entries []json.RawMessage, accepted, valid bool) {
	var listing struct{ PendingActions []json.RawMessage }
	_ = json.Unmarshal(bytes.TrimPrefix(r.body, []byte("\uFEFF")), &listing)
	envelope := bytes.ReplaceAll(r.body, []byte(`"pendingActions"`), []byte(`"ignored"`))
	if s.has("validates the reply as a whole") {
		envelope = r.body
	}
	response, valid := parse[contract.MetricsSampleResponse](s, envelope)
	if !valid || !r.ok() && !s.has("reads an answer under an error status") {
		return nil, false, false
	}
	return listing.PendingActions, response.Accepted, true
}

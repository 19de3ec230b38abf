package agentsuite_test

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

type post struct{ id, status, text, claim string }

func (m *model) idOf(entry []byte) string {
	var action struct{ ID string }
	_ = json.Unmarshal(entry, &action)
	switch {
	case m.has("takes any string for an id"), m.has("lets an id end in a line break") && rule.ID(strings.TrimSuffix(action.ID, "\n")):
	case !rule.ID(action.ID), m.has("allows no colon in an id") && strings.Contains(action.ID, ":"):
		return ""
	}
	return action.ID
}

func (m *model) take(entry []byte, queue chan<- []byte) {
	id := m.idOf(entry)
	m.mu.Lock()
	known := m.inHand[id] && !m.has("queues every repeat")
	m.inHand[id] = true
	m.mu.Unlock()
	switch {
	case id == "" || known:
	case m.has("acts in its sampling loop"):
		m.act(entry)
	default:
		queue <- entry
	}
}

func (m *model) release(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.inHand, id)
}

// remember records a result, and returns the action's earlier one.
func (m *model) remember(result post) (earlier post) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.finished, func(p post) bool {
		return p.id == result.id || m.has("ignores an id's case") && strings.EqualFold(p.id, result.id)
	}); i >= 0 {
		return m.finished[i]
	}
	keep := 100
	if m.has("remembers 50 actions") {
		keep = 50
	}
	if result.status != "" && !m.has("remembers no action") && (result.status != "failed" || !m.has("remembers only successes")) {
		m.finished = append(m.finished[max(0, len(m.finished)+1-keep):], result)
	}
	return post{}
}

func (m *model) act(entry []byte) {
	id := m.idOf(entry)
	action, valid := parse[contract.NodeAction](&sender{model: m, kind: "actions"}, entry)
	result := m.remember(post{id: id})
	switch {
	case result.status != "" && m.has("does not post a result again"),
		!valid && m.has("ignores invalid actions"),
		valid && action.Status != "pending" && !m.has("runs actions that are not pending"):
		result = post{}
	case result.status != "" && m.has("posts every old result as a success"):
		result.status = "succeeded"
	case result.status != "":
	case !valid && !m.has("runs invalid actions"), valid && action.NodeID != m.NodeID && !m.has("runs another node's action"):
		result = post{id: id, status: "failed", text: "invalid action"}
	default:
		result = m.claimAndRun(id)
	}
	finish := func() {
		if result.status != "" {
			m.remember(result)
			m.post(result, "results")
		}
		m.release(id)
	}
	if m.has("posts results in the background") {
		m.work.Go(func() {
			time.Sleep(10 * time.Millisecond) // so that the next claim overtakes it
			finish()
		})
	} else {
		finish()
	}
}

func (m *model) claimAndRun(id string) (result post) {
	claim := post{id: id, status: "running", claim: rand.Text()}
	switch {
	case m.has("sends no claimId"):
		claim.claim = ""
	case m.has("derives its claimId from the action"):
		claim.claim = "claim-" + id
	case m.has("has one claimId"):
		claim.claim = "claim-1"
	case m.has("runs before it claims"):
		result = m.run(claim)
		m.post(claim, "claims")
		return result
	}
	if !m.has("posts no start") && !m.post(claim, "claims") && !m.has("starts when refused") {
		if m.has("fails an action when refused") {
			return post{id: id, status: "failed", claim: claim.claim}
		}
		return post{}
	}
	if result = m.run(claim); result.status == "failed" && m.has("tries a failed handler again") {
		result = m.run(claim)
	}
	if m.has("leaves the claimId off its result") {
		result.claim = ""
	}
	return result
}

// run is the test handler of docs/conformance.md.
func (m *model) run(p post) post {
	p.status = "succeeded"
	if m.has("calls no handler URL") {
		return p
	}
	if m.has("stops reporting while it runs") {
		m.turn <- struct{}{}
		defer func() { <-m.turn }()
	}
	request, _ := http.NewRequestWithContext(m.ctx, http.MethodGet, m.HandlerURL+"/"+p.id, nil)
	response, err := m.transport.RoundTrip(request)
	if err != nil {
		return post{}
	}
	defer response.Body.Close()
	output, _ := io.ReadAll(response.Body)
	if p.text = string(output); response.StatusCode != http.StatusOK && !m.has("reports every run as a success") {
		p.status = "failed"
	}
	if m.has("shortens a result before it masks") {
		p.text = p.text[:min(len(p.text), 1000)]
	}
	if m.has("masks the first token only") {
		p.text = strings.Replace(p.text, m.Token.Reveal(), "***", 1)
	} else if !m.has("does not mask a handler's output") && (p.status != "failed" || !m.has("does not mask a handler's error")) {
		p.text = strings.ReplaceAll(p.text, m.Token.Reveal(), "***")
	}
	if !m.has("does not shorten a result") {
		p.text = p.text[:min(len(p.text), 1000)]
	}
	return p
}

// post sends a status until that is answered, and reports whether it was accepted.
func (m *model) post(p post, kind string) bool {
	for s := (&sender{model: m, kind: kind, path: contract.ActionResultEndpoint}); ; {
		members := object{"actionId": p.id, "status": p.status, "resultText": p.text}
		if s.failures > 0 && m.has("makes a claimId for each attempt") {
			p.claim = rand.Text()
		}
		if p.claim != "" {
			members["claimId"] = p.claim
		}
		r := s.send(members)
		response, valid := parse[contract.ActionResultResponse](s, r.body)
		switch {
		case r.status == 200 && s.has("takes any 200 for a yes"):
			return true
		case valid && !response.Accepted && s.has("insists when refused"):
		case valid && (r.ok() || s.has("reads an answer under an error status")):
			return response.Accepted
		case r.status/100 == 4 && r.status != 408 && r.status != 429 && s.has("gives up after a 4xx"), r.status/100 == 3 && s.has("gives up after a redirect"):
			return false
		}
		if p.text == "invalid action" && m.has("reports an invalid action once") || !s.backOff(r) {
			return false
		}
	}
}

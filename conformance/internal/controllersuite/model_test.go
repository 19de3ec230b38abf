package controllersuite_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

const (
	nodeID = "test-node"
	token  = `s3cr3t/"To<ken>&\%41-0123456789` // with characters that JSON, URLs and HTML escape
)

type object = map[string]any

// model is a small controller for one node, which shares no acceptance or HTTP code with package
// controller. It is correct unless it has a fault.
type model struct {
	fault string // it holds on every path, or only on the one in only
	only  string
	skew  time.Duration

	mu         sync.Mutex
	last       contract.ObservationV2
	digest     contract.Digest
	acceptedAt contract.Millis
	retired    []string
	generation int64

	actions []*action

	v1 *model // the state of V1 observations, if a fault keeps it separate
}

func (m *model) has(fault string) bool { return m.fault == fault }

func (m *model) hasOn(r *http.Request, fault string) bool {
	return m.has(fault) && (m.only == "" || m.only == r.URL.Path)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, reply := m.answer(w, r)
	if reply == nil {
		reply = object{"error": status}
	}
	if !m.hasOn(r, "sends no content type") {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	if status == 401 && !m.hasOn(r, "does only what it must") {
		w.Header().Set("WWW-Authenticate", "NodeToken")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

func (m *model) answer(w http.ResponseWriter, r *http.Request) (status int, reply any) {
	has := func(fault string) bool { return m.hasOn(r, fault) }
	switch {
	case has("does only what it must") && (r.URL.Path == contract.ObservationV1Endpoint || r.URL.Path == contract.HeartbeatEndpoint):
		return 404, nil
	case r.Method != http.MethodPost && (!has("takes PUT") || r.Method != http.MethodPut):
		if has("names the method in a 405") {
			return 405, object{"method": r.Method}
		}
		return 405, nil
	case r.ContentLength > contract.MaxDocumentBytes && has("hangs up on a large body"):
		panic(http.ErrAbortHandler)
	case r.ContentLength > contract.MaxDocumentBytes && !has("has no body limit"):
		return 413, nil
	}
	body, _ := io.ReadAll(r.Body)
	var sent struct{ NodeID, NodeToken string }
	_ = json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &sent) // the validator judges the body
	known := sent.NodeID == nodeID && sent.NodeToken == token
	if has("authenticates first") && !known {
		return 401, nil
	}
	act, err := m.parse(r.URL.Path, body)
	err = misjudge(has, err, string(body))
	switch {
	case err != nil && has("explains a 400"):
		return 400, object{"error": err.Error()}
	case err != nil && has("quotes an invalid body"):
		return 400, object{"body": string(body)}
	case err != nil:
		return 400, nil
	case known && has("repeats the token in a header"):
		w.Header().Set("X-Token", sent.NodeToken)
	case known,
		has("lets any token in") && sent.NodeID == nodeID,
		has("does not check the node id") && sent.NodeToken == token,
		has("ignores a token's case") && strings.EqualFold(sent.NodeToken, token),
		has("takes a token's prefix") && strings.HasPrefix(token, sent.NodeToken):
	case has("repeats a wrong token"):
		return 401, object{"wrong": sent.NodeToken}
	case has("tells which nodes exist"):
		return 401, object{"known": sent.NodeID == nodeID}
	case has("acts before it authenticates"):
		act()
		return 401, nil
	default:
		return 401, nil
	}
	reply = act()
	switch receipt, _ := reply.(contract.ObservationV2Response); {
	case receipt.Code != "" && has("rejects with 409"):
		return 409, reply
	case receipt.Code == "sequence-conflict" && has("repeats the token after a conflict"):
		w.Header().Set("X-Token", sent.NodeToken)
	}
	return 200, reply
}

// parse returns the function that answers a valid request.
func (m *model) parse(path string, body []byte) (func() any, error) {
	switch path {
	case contract.ObservationV2Endpoint:
		request, err := validate.Parse[contract.ObservationV2Request](body)
		return func() any { return m.receipt(request) }, err
	case contract.ObservationV1Endpoint:
		request, err := validate.Parse[contract.ObservationV1Request](body)
		return func() any { return m.responseV1(request.Observation) }, err
	case contract.ActionResultEndpoint:
		request, err := validate.Parse[contract.ActionResultRequest](body)
		return func() any { return object{"accepted": m.apply(request)} }, err
	case contract.HeartbeatEndpoint:
		_, err := validate.Parse[contract.HeartbeatRequest](body)
		return func() any { return object{"accepted": true} }, err
	}
	_, err := validate.Parse[contract.MetricsSampleRequest](body)
	return m.sampleReply, err
}

// misjudge returns the validator's verdict on body, as a fault changes it.
func misjudge(has func(string) bool, err error, body string) error {
	problems, _ := errors.AsType[validate.Problems](err)
	is := func(rule validate.Rule, path string) bool {
		return len(problems) == 1 && problems[0].Rule == rule && strings.HasSuffix(problems[0].Path, path)
	}
	switch {
	case has("refuses unknown members") && strings.Contains(body, "addedLater"),
		has("refuses a byte order mark") && strings.HasPrefix(body, "\uFEFF"),
		has("needs every optional member") && !strings.Contains(body, "resultText") && !strings.Contains(body, "networkRx"),
		has("limits CPU to 100") && strings.Contains(body, `"cpuUsagePercent":250`):
		return errors.New("refused")
	case has("keeps the last of two members") && is(validate.RuleDuplicateMember, ""),
		has("repairs bad text") && is(validate.RuleSyntax, "") && json.Valid([]byte(body)),
		has("ignores unknown members") && is(validate.RuleUnknownMember, ""),
		has("has no depth limit") && is(validate.RuleLimit, ""),
		has("takes null for absent") && (is(validate.RuleType, "resultText") || is(validate.RuleType, "BytesPerSec")) && strings.Contains(body, "null"),
		has("takes a negative number") && is(validate.RuleRange, ""),
		has("takes true for a number") && is(validate.RuleType, "") && strings.Contains(body, ":true"),
		has("takes a fraction for an integer") && is(validate.RuleType, "") && strings.Contains(body, ":1.5"),
		has("has 64-bit integers") && is(validate.RuleRange, "") && strings.Contains(body, ":9007199254740992"),
		has("lets an id end in a line break") && is(validate.RuleFormat, "Id") && strings.Contains(body, `\n"`),
		has("takes any status") && is(validate.RuleEnum, "status"),
		has("takes a result of any length") && is(validate.RuleFormat, "resultText"),
		has("takes another node's runtime info") && is(validate.RuleConsistency, "nodeId"):
		return nil
	}
	return err
}

type action struct {
	contract.NodeAction
	claimID string
}

func (m *model) enqueue(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.actions = append(m.actions, &action{NodeAction: contract.NodeAction{
		ID: fmt.Sprint("a", len(m.actions)), NodeID: nodeID, ActionName: "reboot", Status: "pending", RequestedAt: contract.MillisOf(time.Now()),
	}})
	return nil
}

func (m *model) sampleReply() any {
	m.mu.Lock()
	defer m.mu.Unlock()
	listed := []contract.NodeAction{}
	for _, a := range m.actions {
		if a.Status == "pending" || a.Status == "running" && m.has("lists running actions") {
			listed = append(listed, a.NodeAction)
		}
		if a.Status == "pending" && m.has("lists an action once") {
			a.Status = "running"
		}
	}
	if m.has("lists the newest first") {
		slices.Reverse(listed)
	}
	return object{"accepted": true, "pendingActions": listed}
}

func (m *model) apply(post contract.ActionResultRequest) (accepted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.actions, func(a *action) bool { return a.ID == post.ActionID })
	if i < 0 {
		return m.has("accepts unknown actions")
	}
	a := m.actions[i]
	otherClaim := a.claimID != "" && a.claimID != post.ClaimID && (post.ClaimID != "" || m.has("needs the claimId back"))
	switch {
	case otherClaim && !m.has("does only what it must") && (post.Status == "running" || !m.has("checks the claimId only on running")),
		a.Status == post.Status && m.has("refuses a repeat"),
		a.Status == "pending" && post.Status != "running" && m.has("needs running first"):
		return false
	case a.Status == "pending", a.Status == "running", m.has("lets a result be changed") && post.Status != "running":
		if a.Status = post.Status; post.Status == "running" || !m.has("keeps only the claimId of running") {
			a.claimID = cmp.Or(a.claimID, post.ClaimID)
		}
	}
	return a.Status == post.Status || m.has("accepts a late claim") && post.Status == "running"
}

func (m *model) receipt(request contract.ObservationV2Request) contract.ObservationV2Response {
	o := request.Observation
	if m.has("leaves the snapshot out of the digest") {
		o.ManagerSnapshot = nil
	}
	sum, _ := digest.ObservationV2(o)
	code, at, generation := m.judge(o, sum)
	if code == "" {
		return contract.NewAcceptedReceipt(request, sum, at, generation)
	}
	receipt := contract.NewRejectedReceipt(request, sum, at, code)
	receipt.Retryable = m.has("calls every rejection retryable")
	if m.has("rejects at observedAt") {
		receipt.RejectedAt = o.ObservedAt
	}
	return receipt
}

func (m *model) responseV1(o contract.ObservationV1) object {
	if m.has("keeps V1 sessions separately") {
		m.v1 = cmp.Or(m.v1, &model{})
		return m.v1.responseV1(o)
	}
	sum, _ := digest.ObservationV1(o)
	code, _, generation := m.judge(contract.ObservationV2{}.Stamped(o.ReporterSessionID, o.ObservationSequence, o.ObservedAt), sum)
	switch {
	case code == "":
		return object{"accepted": true, "acceptedSequence": o.ObservationSequence, "targetGeneration": generation}
	case m.has("gives no code in V1"):
		return object{"accepted": false}
	}
	return object{"accepted": false, "message": code}
}

func (m *model) judge(o contract.ObservationV2, sum contract.Digest) (code contract.RejectionCode, at contract.Millis, generation int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := contract.MillisOf(time.Now().Add(m.skew))
	current, step := o.ReporterSessionID == m.last.ReporterSessionID, o.ObservationSequence-m.last.ObservationSequence
	age := now.Time().Sub(o.ObservedAt.Time())
	switch {
	case m.has("checks the time first") && age > 300*time.Second:
		code = "observation-too-old"
	case current && step == 0 && sum == m.digest && m.has("renews a replay's receipt"):
		return "", now, m.generation
	case current && step == 0 && (sum == m.digest && !m.has("rejects a replay") || m.has("takes a conflict for a replay")):
		return "", m.acceptedAt, m.generation
	case current && step == 0:
		code = "sequence-conflict"
	case current && step < 0 && !m.has("accepts a stale sequence"):
		code = "sequence-stale"
	case current && step > 1 && !m.has("accepts a gap"):
		code = "sequence-gap"
	case slices.Contains(m.retired, o.ReporterSessionID) && !m.has("retires no session"):
		code = "session-retired"
	case !current && o.ObservationSequence != 1 && !m.has("starts a session anywhere"):
		code = "session-sequence-invalid"
	case age > 300*time.Second && !m.has("has no oldest time"), age > time.Minute && m.has("allows a minute's age"):
		code = "observation-too-old"
	case age < -30*time.Second && !m.has("has no latest time"), age < -5*time.Second && m.has("allows 5 s of skew"):
		code = "observation-from-future"
	case m.has("accepts an equal time") && o.ObservedAt == m.last.ObservedAt, m.has("orders only within a session") && !current:
	case o.ObservedAt <= m.last.ObservedAt:
		code = "observation-time-not-advancing"
	}
	if code != "" {
		if m.has("lets a rejection use up a sequence") && current && step == 1 {
			m.last.ObservationSequence++
		}
		return code, now, 0
	}
	if m.has("commits without a lock") {
		m.mu.Unlock()
		time.Sleep(300 * time.Millisecond)
		m.mu.Lock()
	}
	if !current {
		keep := 32
		if m.has("remembers 31 sessions") {
			keep--
		}
		m.retired = append(m.retired[max(0, len(m.retired)+1-keep):], m.last.ReporterSessionID)
	}
	m.generation++ // as if other nodes were busy
	if m.has("lets the generation fall") {
		m.generation %= 2
	}
	m.last, m.digest, m.acceptedAt = o, sum, now
	return "", now, m.generation
}

package exchange_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// port is a naive implementation of exchange that shares no code with the controller. The zero port is
// right; each field puts in a mistake.
type port struct {
	swapped [2]string // two acceptance rules
	without string    // an acceptance rule
	bound   string    // the name of a bound,
	offBy   int64     // and by how much it is wrong
	mistake string

	// certain ends the results before the first that depends on whether a long-expired vote was withdrawn.
	certain bool
}

type model struct {
	port
	clusterID  string
	freshFor   int64
	nodes      map[string]*node
	generation int64
	beganAt    int64
	identity   string
	uncertain  bool
	fromClock  bool
	clusterGrace
}

type node struct {
	id                     string
	last                   contract.ObservationV2
	digest                 contract.Digest
	acceptedAt, generation int64
	retired                []string
	overdue                bool // its vote may have been withdrawn
	nodeGrace
}

func (p port) errs(mistake string) bool { return p.mistake == mistake }

func (p port) limit(bound string, right int64) int64 {
	if p.bound == bound {
		return right + p.offBy
	}
	return right
}

func (p port) answer(line []byte) []byte {
	var request struct {
		CloudlyClusterID        string
		FreshFor                int64
		Grace, ClockGenerations bool
		Steps                   []map[string]json.RawMessage
	}
	if err := json.Unmarshal(line, &request); err != nil {
		panic(err)
	}
	m := &model{port: p, clusterID: request.CloudlyClusterID, freshFor: request.FreshFor, nodes: map[string]*node{}, identity: "never-observed"}
	if p.errs("freshFor is ignored") {
		m.freshFor = 300_000
	}
	if m.fromClock = request.ClockGenerations; request.Grace {
		m.grace = min(60_000, m.freshFor/2)
		if p.errs("the grace ignores freshFor") {
			m.grace = 60_000
		}
	}
	var results []any
	for _, step := range request.Steps {
		result, err := m.step(step)
		if err != nil {
			result = map[string]string{"error": err.Error()}
		}
		if p.certain && m.uncertain {
			break
		}
		results = append(results, result)
	}
	reply, err := json.Marshal(map[string]any{"results": results})
	if err != nil {
		panic(err)
	}
	return reply
}

func (m *model) step(step map[string]json.RawMessage) (any, error) {
	var now int64
	if json.Unmarshal(step["now"], &now) != nil || !rule.Count(now) {
		return nil, errors.New("now")
	}
	var id string
	isID := func(text []byte) bool {
		return json.Unmarshal(text, &id) == nil && (rule.ID(id) || m.errs("node ids are not checked"))
	}
	switch {
	case len(step) == 2 && string(step["read"]) == "true":
		if m.errs("a read stores no generation") {
			scratch := *m
			return scratch.derive(now), nil
		}
		return m.derive(now), nil
	case len(step) == 2 && isID(step["forget"]):
		return m.forget(now, id)
	case len(step) == 3 && isID(step["nodeId"]):
		if o, err := validate.Parse[contract.ObservationV1](step["observation"]); err == nil {
			sum, _ := digest.ObservationV1(o)
			return m.submit(now, id, contract.ObservationV2(o), sum), nil
		}
		if o, err := validate.Parse[contract.ObservationV2](step["observation"]); err == nil {
			sum, _ := digest.ObservationV2(o)
			return m.submit(now, id, o, sum), nil
		}
	}
	if m.errs("an invalid step derives") {
		m.derive(now)
	}
	return nil, errors.New("step")
}

func (m *model) forget(now int64, id string) (any, error) {
	if m.nodes[id] == nil && m.errs("forgetting an unknown node is an error") {
		return nil, errors.New("unknown")
	}
	delete(m.nodes, id)
	if m.errs("forget always begins a generation") {
		m.identity = ""
	}
	if len(m.nodes) == 0 && m.errs("forgetting the last node restarts the generations") {
		m.generation, m.beganAt, m.identity = 0, 0, "never-observed"
	}
	return m.derive(now), nil
}

// rule returns the first acceptance rule that applies, or "".
func (m *model) rule(now int64, n *node, o contract.ObservationV2, sum contract.Digest) string {
	known := n.id != ""
	current := o.ReporterSessionID == n.last.ReporterSessionID
	step, at, last := o.ObservationSequence-n.last.ObservationSequence, int64(o.ObservedAt), int64(n.last.ObservedAt)
	maxAge := m.limit("age", 300_000)
	switch m.mistake {
	case "the age limit is freshFor":
		maxAge = m.freshFor
	case "time must pass acceptedAt":
		last = n.acceptedAt
	case "time must pass the report's time":
		last = min(last, n.acceptedAt)
	case "time must advance only within a session":
		known = current
	case "a new node's last time is 0":
		known = true
	case "acceptance goes by t":
		now = m.clock(now)
	case "a replay is told by its time":
		if at == last {
			sum = n.digest
		}
	}
	applies := map[string]bool{
		"replay":                         current && step == 0 && sum == n.digest,
		"sequence-conflict":              current && step == 0 && sum != n.digest,
		"sequence-stale":                 current && step < 0,
		"sequence-gap":                   current && step > m.limit("gap", 1),
		"session-retired":                slices.Contains(n.retired, o.ReporterSessionID),
		"session-sequence-invalid":       !current && o.ObservationSequence != 1 && (n.id != "" || !m.errs("a new node may start anywhere")),
		"observation-too-old":            at < now-maxAge,
		"observation-from-future":        at > now+m.limit("future", 30_000),
		"observation-time-not-advancing": known && at <= last+m.limit("advance", 0) && (last <= now+m.limit("exception", 300_000) || m.errs("time must always advance")),
	}
	order := acceptanceRules()
	if a, b := slices.Index(order, m.swapped[0]), slices.Index(order, m.swapped[1]); a >= 0 {
		order[a], order[b] = order[b], order[a]
	}
	for _, name := range order {
		if applies[name] && name != m.without {
			return name
		}
	}
	return ""
}

// acceptanceRules returns the rules in order. Each but the first is named by its rejection code.
func acceptanceRules() []string {
	return []string{
		"replay", "sequence-conflict", "sequence-stale", "sequence-gap", "session-retired", "session-sequence-invalid",
		"observation-too-old", "observation-from-future", "observation-time-not-advancing",
	}
}

func (m *model) submit(now int64, id string, o contract.ObservationV2, sum contract.Digest) any {
	key := id
	if o.SchemaVersion == 1 && m.errs("V1 has its own state") {
		key += "/v1"
	}
	n := m.nodes[key]
	if n == nil {
		n = &node{}
	}
	rule := m.rule(now, n, o, sum)
	replay, code := rule == "replay", contract.RejectionCode(strings.TrimPrefix(rule, "replay"))
	switch {
	case rule == "":
		m.accept(now, key, n, o, sum)
		n.id = id
		before := m.generation
		if n.generation = m.derive(now).Generation; m.errs("a receipt has the generation before it") {
			n.generation = before
		}
	case replay && m.errs("a replay derives"), !replay && m.errs("a rejection derives"):
		m.derive(now)
	case replay && m.errs("a replay is dated now"):
		n.acceptedAt = now
	case replay && m.errs("a replay has the current generation"):
		n.generation = m.generation
	case code == "observation-time-not-advancing" && m.errs("a rejection uses up its sequence"):
		n.last.ObservationSequence = o.ObservationSequence
	}
	request := contract.ObservationV2Request{NodeID: id, Observation: o}
	switch {
	case o.SchemaVersion == 1 && code != "":
		return contract.ObservationV1Response{Message: string(code)}
	case o.SchemaVersion == 1:
		return contract.ObservationV1Response{Accepted: true, AcceptedSequence: &o.ObservationSequence, TargetGeneration: new(n.generation)}
	case code != "":
		return contract.NewRejectedReceipt(request, sum, contract.Millis(now), code)
	}
	return contract.NewAcceptedReceipt(request, sum, contract.Millis(n.acceptedAt), n.generation)
}

func (m *model) accept(now int64, key string, n *node, o contract.ObservationV2, sum contract.Digest) {
	if n.id != "" && n.last.ReporterSessionID != o.ReporterSessionID {
		n.retired = append(n.retired, n.last.ReporterSessionID)
	}
	if keep := int(m.limit("retired", 32)); len(n.retired) > keep {
		if m.errs("the oldest retired sessions are kept") {
			n.retired = n.retired[:keep]
		} else {
			n.retired = n.retired[1:]
		}
	}
	if m.errs("the set is derived before storing too") {
		m.derive(now)
	}
	if m.errs("a receipt is dated t") {
		now = m.clock(now)
	}
	m.noteReport(now, n, o)
	n.overdue = false
	n.last, n.digest, n.acceptedAt, m.nodes[key] = o, sum, now, n
}

func (m *model) clock(now int64) int64 {
	if ahead := m.beganAt - now; ahead > 0 && (ahead <= m.limit("skew", 30_000) || m.errs("t never goes back")) && !m.errs("t is now") {
		return m.beganAt
	}
	return now
}

func (m *model) time(n *node) int64 {
	switch m.mistake {
	case "a report's time is observedAt":
		return int64(n.last.ObservedAt)
	case "a report's time is acceptedAt":
		return n.acceptedAt
	}
	return min(int64(n.last.ObservedAt), n.acceptedAt)
}

func (m *model) derive(now int64) contract.TargetSet {
	t := m.clock(now)
	set := m.set(t)
	identity := string(set.Reason) + string(set.TargetSetDigest)
	if set.Reason != "" && m.generation > 0 && m.errs("a new reason is no new generation") {
		identity = "unavailable"
	}
	if identity != m.identity {
		m.generation, m.beganAt, m.identity = m.generation+1, t, identity
		if m.fromClock && m.errs("a generation is the time") {
			m.generation = t
		} else if m.fromClock {
			m.generation = max(m.generation, min(t, m.limit("clock", 1<<52)))
		}
		if m.errs("a generation begins at now") {
			m.beganAt = now
		}
	}
	if m.generation > 0 && m.errs("each derivation restarts the generation's time") {
		m.beganAt = t
	}
	if set.Generation = m.generation; set.Reason != "" {
		set.ChangedAt = contract.Millis(m.beganAt)
	}
	return set
}

func where(nodes []*node, keep func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func (m *model) set(t int64) contract.TargetSet {
	var all []*node
	for _, key := range slices.Sorted(maps.Keys(m.nodes)) {
		all = append(all, m.nodes[key])
	}
	fresh := where(all, func(n *node) bool {
		return (m.time(n)-m.limit("start", m.freshFor) <= t || m.errs("future reports are fresh")) && t < m.time(n)+m.limit("expiry", m.freshFor)
	})
	isMember := func(n *node) bool { return n.last.State == "member" }
	members := where(fresh, isMember)
	orAll := func(mistake string) []*node {
		if m.errs(mistake) {
			return where(all, isMember)
		}
		return members
	}
	rivals := orAll("expired reports conflict")
	if m.errs("outsiders conflict") {
		rivals = fresh
	}
	votes := m.agreed(orAll("expired reports vote"))
	cast := where(members, func(n *node) bool { return n.last.ManagerSnapshot != nil })
	for _, n := range all {
		m.uncertain = m.uncertain || n.overdue && slices.Contains(cast, n)
		n.overdue = n.overdue || slices.ContainsFunc(all, func(other *node) bool {
			return other.last.ManagerSnapshot != nil && min(m.time(other), t) >= m.time(n)+2*m.freshFor
		})
	}
	var reason contract.UnavailableReason
	switch {
	case len(all) == 0:
		reason = "never-observed"
	case len(fresh) == 0, len(members) == 0 && m.errs("no fresh member is stale"):
		reason = "stale"
	case m.conflicted(rivals) && (votes != nil || !m.errs("consensus comes before conflicts")):
		reason = "identity-conflict"
	case votes == nil:
		reason = "no-manager-consensus"
	default:
		m.noteElection(t, votes, cast)
		var waiting bool
		set := m.ready(t, votes, orAll("expired reports are targets"), func(listed contract.SnapshotNode) *node {
			target, awaited := m.missing(t, listed, all, fresh, cast)
			waiting = waiting || awaited
			return target
		})
		if waiting {
			return contract.NewUnavailableTargetSet(m.clusterID, 0, 0, "stale")
		}
		if m.settle(t, cast); len(set.Targets) > 0 {
			return set
		}
		return contract.NewUnavailableTargetSet(m.clusterID, 0, 0, "no-schedulable-targets")
	}
	m.noteElection(t, nil, cast)
	return contract.NewUnavailableTargetSet(m.clusterID, 0, 0, reason)
}

func (m *model) conflicted(nodes []*node) bool {
	names := func(n *node) bool {
		return n.last.SwarmClusterID != "" &&
			(n.last.ControlAvailable || !m.errs("V1 workers name no swarm")) &&
			(n.last.ManagerSnapshot != nil || !m.errs("only snapshots name a swarm"))
	}
	for i, a := range nodes {
		for _, b := range nodes[:i] {
			if a.last.LocalSwarmNodeID == b.last.LocalSwarmNodeID && !m.errs("node ids may be shared") ||
				names(a) && names(b) && a.last.SwarmClusterID != b.last.SwarmClusterID {
				return true
			}
		}
	}
	return false
}

// agreed returns the votes for the agreed snapshot.
func (m *model) agreed(members []*node) []*node {
	voters := where(members, func(n *node) bool { return n.last.ManagerSnapshot != nil })
	var agreed [][]*node
	for _, voter := range voters {
		snapshot := voter.last.ManagerSnapshot
		votes := where(voters, func(n *node) bool { return n.last.ManagerSnapshot.SnapshotDigest == snapshot.SnapshotDigest })
		electorate := snapshot.ManagerCount
		switch m.mistake {
		case "the majority is of the voters":
			electorate = int64(len(voters))
		case "the majority is of all nodes":
			electorate = snapshot.NodeCount
		case "all managers must agree":
			electorate = 2*electorate - 1
		case "any snapshot is a vote":
			votes = voters
		}
		if votes[0] == voter && 2*int64(len(votes)) > m.limit("majority", electorate) {
			agreed = append(agreed, votes)
		}
	}
	slices.SortStableFunc(agreed, func(a, b []*node) int { return len(b) - len(a) })
	if len(agreed) == 1 || len(agreed) > 1 &&
		(m.errs("two agreed snapshots are accepted") || m.errs("more votes settle a split") && len(agreed[0]) > len(agreed[1])) {
		return agreed[0]
	}
	return nil
}

func (m *model) ready(t int64, votes, members []*node, missing func(contract.SnapshotNode) *node) contract.TargetSet {
	swarmID := votes[0].last.SwarmClusterID
	var targets []contract.Target
	var reports []*node
	for _, n := range votes[0].last.ManagerSnapshot.Nodes {
		fit := (n.Availability == "active" || m.errs("a target may be "+string(n.Availability))) &&
			(n.State == "ready" || isUnconfirmed(n) && m.recent(m.electedAt, t) || m.errs("a target may be "+string(n.State))) &&
			(n.Platform != "unknown/unknown" || m.errs("a target may be unknown/unknown")) &&
			(n.Role == "worker" || !m.errs("managers are no targets"))
		own := where(members, func(r *node) bool { return r.last.LocalSwarmNodeID == n.SwarmNodeID })
		if fit && len(own) == 0 {
			own = append(own, missing(n))
		}
		if fit && own[0] != nil {
			reports = append(reports, own[0])
			targets = append(targets, contract.Target{
				CloudlyNodeID: own[0].id, SwarmClusterID: swarmID, SwarmNodeID: n.SwarmNodeID, NodeName: n.NodeName, Platform: n.Platform,
			})
		}
	}
	basis := slices.Concat(votes, reports)
	switch m.mistake {
	case "the times are the votes'":
		basis = votes
	case "the times are the targets'":
		basis = reports
	case "the times are all members'":
		basis = members
	case "acceptedAt may be after t":
		t = math.MaxInt64
	case "targets are in reverse order":
		slices.Reverse(targets)
	}
	acceptedAt, freshUntil := int64(0), int64(math.MaxInt64)
	for _, n := range basis {
		acceptedAt, freshUntil = max(acceptedAt, n.acceptedAt), min(freshUntil, m.time(n)+m.limit("freshUntil", m.freshFor))
	}
	set := contract.NewReadyTargetSet(m.clusterID, swarmID, 0, contract.Millis(min(acceptedAt, t)), contract.Millis(freshUntil), targets)
	set.TargetSetDigest, _ = digest.TargetSet(set)
	return set
}

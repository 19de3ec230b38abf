package exchange_test

import (
	"cmp"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

// This is the naive port's reading of "Grace" in docs/protocol.md. A nil time is none.

type nodeGrace struct {
	silentFrom, silentUntil, failingSince *int64
	long                                  bool
	swarmNodeID                           string
}

type clusterGrace struct {
	grace                int64
	electedAt, settledAt *int64
	unconfirmed          int
	quorumLost           bool
}

func (m *model) recent(x *int64, t int64) bool {
	return m.grace > 0 && x != nil && *x-30_000 <= t && t < *x+m.limit("grace", m.grace)
}

func (m *model) heard(n *node, t int64) int64 {
	switch {
	case !m.recent(n.silentUntil, t), n.last.ManagerSnapshot == nil && m.errs("only a vote's silence counts"):
		return n.acceptedAt
	case n.silentFrom == nil:
		return -1
	}
	return *n.silentFrom
}

// noteReport runs before the node's report is replaced.
func (m *model) noteReport(now int64, n *node, o contract.ObservationV2) {
	gap := now - n.acceptedAt
	if !m.errs("a clock that goes back makes no silence") {
		gap = max(gap, -gap)
	}
	switch {
	case n.id == "":
		n.silentFrom, n.silentUntil, n.long = nil, &now, true
	case gap >= m.grace && !m.errs("only a first report ends a silence"):
		n.silentFrom, n.silentUntil, n.long = new(n.acceptedAt), &now, gap >= m.limit("long", m.freshFor)
	case n.silentUntil != nil && (now >= *n.silentUntil+m.grace || m.errs("the next report clears a silence")):
		n.silentFrom, n.silentUntil, n.long = nil, nil, false
	}
	n.swarmNodeID = cmp.Or(o.LocalSwarmNodeID, n.swarmNodeID)
	switch {
	case o.Reason != "query-failed":
		n.failingSince = nil
	case n.last.State == "member", m.errs("each failure begins a grace"):
		n.failingSince = &now
	}
}

func isUnconfirmed(n contract.SnapshotNode) bool {
	return n.Availability == "active" && n.Platform != "unknown/unknown" && (n.State == "unknown" || n.State == "disconnected")
}

func (m *model) noteElection(t int64, agreed, votes []*node) {
	if agreed == nil {
		m.quorumLost = m.quorumLost || len(m.nodes) > 0 && !m.errs("a lost quorum is no election") &&
			!slices.ContainsFunc(votes, func(v *node) bool { return 2*int64(len(votes)) > v.last.ManagerSnapshot.ManagerCount })
		return
	}
	count := len(slices.DeleteFunc(slices.Clone(agreed[0].last.ManagerSnapshot.Nodes), func(n contract.SnapshotNode) bool { return !isUnconfirmed(n) }))
	if m.quorumLost || count > m.unconfirmed || count != m.unconfirmed && m.errs("any change is an election") {
		m.electedAt = &t
	}
	m.unconfirmed, m.quorumLost = count, false
}

func (m *model) settle(t int64, votes []*node) {
	var ends []int64
	for _, v := range where(votes, func(v *node) bool { return v.long }) {
		ends = append(ends, *v.silentUntil)
	}
	if len(ends) > 0 && (m.settledAt == nil || slices.Max(ends) > *m.settledAt || *m.settledAt > t+30_000) && !m.errs("a cluster never settles") {
		m.settledAt = new(slices.Max(ends))
	}
}

// missing decides on a listed node without a fresh member report. It returns its report if it is a target.
func (m *model) missing(t int64, listed contract.SnapshotNode, all, fresh, votes []*node) (target *node, awaited bool) {
	if m.grace == 0 {
		return nil, false
	}
	var last *node
	for _, n := range all {
		if n.swarmNodeID == listed.SwarmNodeID && (last == nil || n.acceptedAt > last.acceptedAt) {
			last = n
		}
	}
	isFresh, manager := slices.Contains(fresh, last), listed.ManagerStatus != nil || m.errs("a failing worker stays")
	switch {
	case isFresh && manager && m.recent(last.failingSince, t):
		return last, false
	case isFresh && manager && last.last.Reason == "query-failed" && m.recent(m.electedAt, t) && last.acceptedAt < *m.electedAt:
		return nil, true
	case m.errs("no report accounts for a node"):
	case isFresh, last != nil && m.recent(new(m.heard(last, t)), t) && !m.errs("only a fresh report accounts for a node"):
		return nil, false
	}
	expired := last != nil && last.last.State == "member" && m.time(last)+m.freshFor <= t
	var witnesses, doubters int
	for _, v := range votes {
		heard, back := m.heard(v, t), m.recent(v.silentUntil, t)
		settled := m.recent(m.settledAt, t) && back && *v.silentUntil <= *m.settledAt
		long, shared := back && v.long && !settled, expired && heard < m.heard(last, t)+m.limit("shared", m.grace)
		switch {
		case !long && !shared:
			witnesses++
		case heard != -1 || m.errs("a new manager is a doubter"):
			doubters++
		}
	}
	return nil, witnesses <= doubters && (witnesses == 0 || !m.errs("one witness is enough"))
}

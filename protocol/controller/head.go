package controller

import "github.com/swarmpact/swarmpact/contract"

// head is the record that holds a cluster's generation. This comment describes how reports are committed.
//
// A receipt carries the generation of the target set, and that set depends on every node's report and on
// the time. Computing it is a derivation, which reads the whole cluster. Most reports only repeat the
// node's last one with a later time, so reading the whole cluster for each would be wasteful. The head
// makes that unnecessary. It stores an interval of time, steady, and this invariant holds:
//
//	At every instant of head.steady, deriving from the stored reports gives head.generation.
//
// Two kinds of commit change reports, and each preserves the invariant:
//
//   - A derivation (batch_derive.go) reads every record, applies the new reports, and writes a new head
//     for which the invariant holds. Its commit requires the head and the refresh marker to be as it read
//     them. Every commit that changes a report writes one of the two, so it has missed no report.
//   - A refresh (batch_refresh.go) reads only the head and the reporting nodes' records. It replaces those
//     records, writes the refresh marker, and leaves the head alone. Its commit requires the head and those
//     records to be as it read them. Each new report must have the same content as the old one, and both
//     must be fresh throughout steady, so a derivation at such an instant cannot tell the two apart.
//
// The refresh marker is an empty record whose only purpose is its version. No refresh has a condition on
// it, so refreshes of different nodes never conflict.
//
// For example, take the default FreshFor of 300 s, so that a report is fresh from 300 s before its time
// until 300 s after it. A derivation runs at t, when the oldest report is 15 s old:
//
//	t−30s    t                                     t+270s   t+285s
//	  |------|---------------------------------------|--------|
//	  |<----------------------- steady ---------------------->|
//	  |<---- an unchanged report is a refresh ------>|
//
// Steady begins 30 s before t, for the sake of a controller whose clock is behind, and ends when the oldest
// report expires. A report made after t+270s is not yet fresh at t−30s, unlike the one that it replaces. So
// it causes the next derivation.
//
// The argument assumes nothing about clocks: skew can cause extra derivations, but no wrong generation. A
// target set itself always comes from a derivation; a refresh gives out only the generation's number.
type head struct {
	generation Generation
	steady     interval
	freshFor   contract.Millis // the setting that steady was computed with; 0 allows no refresh

	// pivot is 0 unless a listed node has no fresh member report. The grace then also depends on when votes, and
	// reports of former members, were accepted, but only on whether that was before times that are at most pivot.
	pivot contract.Millis
}

// allowsRefresh reports whether next may replace a node's state at now without a derivation.
func (h *head) allowsRefresh(old, next *storedNode, now, freshFor contract.Millis) bool {
	timesMatter := h.pivot != 0 && (old.vote != "" || old.FormerSwarmNodeID != "")
	return h.freshFor == freshFor &&
		h.steady.contains(h.generation.derivationTime(now)) &&
		next.sameContent(old) &&
		h.steady.intersect(old.freshness(freshFor)).intersect(next.freshness(freshFor)) == h.steady &&
		(old.vote == "" || next.Silence == old.Silence || next.Silence == Silence{} && h.pivot == 0) &&
		(!timesMatter || min(old.AcceptedAt, next.AcceptedAt) >= h.pivot)
}

// maxLookBack is how many expiries newHead looks back across. Each costs a derivation in memory.
const maxLookBack = 4

// newHead returns the head that records a derivation.
func newHead(d *derivation) *head {
	// The further steady reaches back, the sooner new reports stop being fresh at its start. So a short
	// FreshFor allows for less skew.
	earliest := d.t - min(millis(contract.MaxFutureSkew), d.freshFor/4)

	// Extend steady back across recent expiries that did not change the set. Otherwise two controllers whose
	// clocks are on either side of an expiry would replace each other's heads until both had passed it.
	steady, pivot, view := d.unchanged, d.pivot, d.clusterView
	view.previous = d.generation
	for i := 0; i < maxLookBack && steady.from > earliest; i++ {
		before, err := view.deriveAt(steady.from - 1)
		if err != nil || before.generation != d.generation {
			break
		}
		steady.from, pivot = before.unchanged.from, max(pivot, before.pivot)
	}
	steady.from = max(steady.from, earliest)
	return &head{d.generation, steady, d.freshFor, pivot}
}

// interval is the half-open range of time [from, until).
type interval struct{ from, until contract.Millis }

func always() interval { return interval{-contract.MaxInteger, contract.MaxInteger} }

func (i interval) contains(t contract.Millis) bool { return i.from <= t && t < i.until }

// intersect returns the zero interval if the two have no instant in common.
func (i interval) intersect(other interval) interval {
	if common := (interval{max(i.from, other.from), min(i.until, other.until)}); common.from < common.until {
		return common
	}
	return interval{}
}

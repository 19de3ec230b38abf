package controller

import "github.com/swarmpact/swarmpact/contract"

// head is the record that holds a cluster's generation. It lets most reports be accepted without reading
// the other nodes, because of this invariant:
//
//	At every instant of head.steady, deriving from the stored reports gives head.generation.
//
// With the default FreshFor, a derivation at t records this:
//
//	t−30s       t                                       t+270s   t+285s
//	  |---------|------------------------------------------|--------|
//	steady.from                                            |   steady.until: the oldest report expires
//	(for a controller whose clock is behind)               |
//	                                   a later report is not yet fresh at steady.from, so it derives again
//
// Two kinds of commit change reports, and each keeps the invariant:
//
//   - A derivation reads every record and writes a new head, which it computes to be true. It commits only
//     if the head and the refresh marker are as it read them. Every commit writes one of the two, so no
//     report has changed in between.
//   - A refresh replaces reports and writes the refresh marker, but leaves the head. It commits only if
//     the head and those reports are as it read them. A new report must say the same as the old one, and
//     be fresh at the same instants of steady. So a derivation at such an instant cannot tell them apart.
//
// The argument assumes nothing about clocks. Skew can cause extra derivations, but no wrong generation.
// Refreshes of different nodes never conflict, since none has a condition on the marker.
type head struct {
	generation Generation
	steady     interval
	freshFor   contract.Millis // the setting that steady was computed with; 0 allows no refresh
}

// allowsRefresh reports whether next may replace a node's state at now without a derivation.
func (h *head) allowsRefresh(old, next *storedNode, now, freshFor contract.Millis) bool {
	return h.freshFor == freshFor &&
		h.steady.contains(h.generation.clock(now)) &&
		next.saysSame(old) &&
		next.freshness(freshFor).intersect(h.steady) == old.freshness(freshFor).intersect(h.steady)
}

// maxLookBack bounds the extra derivations that newHead makes.
const maxLookBack = 4

// newHead returns the head that records a derivation.
func newHead(d *derivation) *head {
	// The further steady reaches back, the sooner new reports stop being fresh at its start. So a short
	// FreshFor allows for less skew.
	earliest := d.t - min(millis(contract.MaxFutureSkew), d.freshFor/4)

	// A recent expiry that left the set as it was need not end steady. If it did, controllers whose clocks
	// are on either side of it would replace each other's heads until both had passed it.
	steady, view := d.unchanged(), d.clusterView
	view.previous = d.generation
	for i := 0; i < maxLookBack && steady.from > earliest; i++ {
		before, err := view.deriveAt(steady.from - 1)
		if err != nil || before.generation != d.generation {
			break
		}
		steady.from = before.unchanged().from
	}
	steady.from = max(steady.from, earliest)
	return &head{d.generation, steady, d.freshFor}
}

// unchanged returns the interval around the derivation's time in which no report starts or stops being fresh.
func (d *derivation) unchanged() interval {
	around := always()
	for _, n := range d.nodes {
		fresh := n.freshness(d.freshFor)
		for _, edge := range [...]contract.Millis{fresh.from, fresh.until} {
			if edge <= d.t {
				around.from = max(around.from, edge)
			} else {
				around.until = min(around.until, edge)
			}
		}
	}
	return around
}

// interval is the instants from one up to, but not including, another.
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

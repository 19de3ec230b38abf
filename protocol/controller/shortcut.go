package controller

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
)

var errNoShortcut = errors.New("the report needs a full derivation")

// shortcut answers a report from the head and the node's own record, where those are enough: for a
// rejection, a replay, and an acceptance that cannot change the generation.
func (c *Controller) shortcut(ctx context.Context, partition, nodeID string, report Report) (Outcome, error) {
	key := nodePrefix + nodeID
	records, err := c.get(ctx, partition, headKey, key)
	if err != nil {
		return Outcome{}, err
	}
	state, err := decodeNode(records[1])
	if err != nil {
		return Outcome{}, err
	}
	now, err := c.now()
	if err != nil {
		return Outcome{}, err
	}
	decision := Accept(state, report, now)
	if !decision.Changed() {
		return decision.outcome(now), nil
	}
	if records[0].Version == 0 {
		return Outcome{}, errNoShortcut
	}
	h, err := decodeHead(records[0])
	if err != nil {
		return Outcome{}, err
	}
	if h.freshFor != millis(c.cfg.FreshFor) || !h.survives(&state, &decision.State, contract.MillisOf(now)) {
		return Outcome{}, errNoShortcut
	}
	decision.State.Generation = h.generation.Number
	return decision.outcome(now), c.cfg.Store.Commit(ctx, partition, Transaction{
		Conditions: []Condition{{headKey, records[0].Version}, {key, records[1].Version}},
		Puts:       []Record{nodeRecord(key, &decision.State)},
	})
}

// survives reports whether the head is right at now, and stays right for all of its steady span when one
// node's state is replaced. That is so when both reports say the same and are fresh throughout.
func (h *head) survives(old, next *NodeState, now contract.Millis) bool {
	return h.steady.holds(h.generation.clock(now)) &&
		next.Report.saysSame(&old.Report) &&
		old.freshness(h.freshFor).covers(h.steady) &&
		next.freshness(h.freshFor).covers(h.steady) &&
		next.time() >= old.time()
}

// head returns the head that records the derivation.
func (d *derivation) head() head {
	// Reaching back lets a controller whose clock is behind take the short cut. But a report that is more
	// than freshFor after the span's start cannot, so a short freshFor gets a short reach.
	reach := min(millis(contract.MaxFutureSkew), d.freshFor/10)
	steady := span{d.t - reach, contract.MaxInteger}
	for _, state := range d.cluster.Nodes {
		fresh := state.freshness(d.freshFor)
		for _, edge := range [...]contract.Millis{fresh.from, fresh.until} {
			if edge <= d.t {
				steady.from = max(steady.from, edge)
			} else {
				steady.until = min(steady.until, edge)
			}
		}
	}
	return head{d.generation, steady, d.freshFor}
}

// outdatedBy reports whether a short cut that replaces a node's state under the previous head could make
// this head wrong. Such a replacement is no older than the state, and is fresh from the start of the
// previous steady span. So it is harmless if the state is fresh, and this span starts no earlier.
func (h *head) outdatedBy(previous *head, state *NodeState) bool {
	return !state.freshness(h.freshFor).covers(h.steady) ||
		previous.steady.from+previous.freshFor > h.steady.from+h.freshFor
}

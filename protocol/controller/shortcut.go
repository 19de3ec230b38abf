package controller

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
)

var errNoShortcut = errors.New("the report needs a full derivation")

// shortcut answers a report from the head and the node's own record, where those are enough: for a
// rejection, a replay, and an acceptance that cannot change the generation.
func (c *Controller) shortcut(ctx context.Context, partition, nodeID string, report Report) (ObservationOutcome, error) {
	key := nodePrefix + nodeID
	records, err := c.get(ctx, partition, headKey, key)
	if err != nil {
		return ObservationOutcome{}, err
	}
	state, err := decodeNode(records[1])
	if err != nil {
		return ObservationOutcome{}, err
	}
	now, err := c.now()
	if err != nil {
		return ObservationOutcome{}, err
	}
	decision := Accept(state, report, now)
	if !decision.Changed() {
		return decision.outcome(now), nil
	}
	if records[0].Version == 0 {
		return ObservationOutcome{}, errNoShortcut
	}
	h, err := decodeHead(records[0])
	if err != nil {
		return ObservationOutcome{}, err
	}
	if h.freshFor != millis(c.cfg.FreshFor) || !h.survives(&state, &decision.State, contract.MillisOf(now)) {
		return ObservationOutcome{}, errNoShortcut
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
		old.time() <= next.time() && next.time() <= h.ceiling
}

// head returns the head that records the derivation, in place of the previous one.
func (d *derivation) head(previous *head) head {
	// Reaching back lets a controller whose clock is behind take the short cut. But it lowers the ceiling,
	// so a short freshFor gets a short reach.
	from := d.t - min(millis(contract.MaxFutureSkew), d.freshFor/10)
	h := head{d.generation, span{from, contract.MaxInteger}, d.freshFor, from + d.freshFor}
	if safe := previous.ceiling - d.freshFor; safe <= d.t { // see outdatedBy
		h.steady.from = max(from, safe)
	}
	for _, state := range d.cluster.Nodes {
		fresh := state.freshness(d.freshFor)
		for _, edge := range [...]contract.Millis{fresh.from, fresh.until} {
			if edge <= d.t {
				h.steady.from = max(h.steady.from, edge)
			} else {
				h.steady.until = min(h.steady.until, edge)
			}
		}
	}
	return h
}

// outdatedBy reports whether this head could be made wrong by a short cut that replaces a node's state
// under the previous head. The new report's time lies between the old one's and the previous ceiling, so
// it is harmless if reports of both those times are fresh throughout.
func (h *head) outdatedBy(previous *head, state *NodeState) bool {
	return !state.freshness(h.freshFor).covers(h.steady) || previous.ceiling-h.freshFor > h.steady.from
}

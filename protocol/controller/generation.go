package controller

import (
	"github.com/swarmpact/swarmpact/contract"
)

// Generation identifies the current form of a cluster's target set. Each derivation compares its result with
// the previous Generation to decide whether the number must rise. The zero value precedes the first report.
type Generation struct {
	// Number is the target set's generation.
	Number int64 `json:"number"`

	// BeganAt is when the set took this form.
	BeganAt contract.Millis `json:"beganAt"`

	// Reason is set for an unavailable set. If Digest is empty too, the set is never-observed.
	Reason contract.UnavailableReason `json:"reason,omitempty"`

	// Digest is set for a ready set.
	Digest contract.Digest `json:"digest,omitempty"`

	// Grace can change while Number stays.
	Grace GraceState `json:"grace,omitzero"`
}

// derivationTime returns the time to derive at. That is now, unless a controller whose clock is up to 30 s
// ahead began g at a later time. Using that time keeps the two from flipping the set around an expiry.
func (g *Generation) derivationTime(now contract.Millis) contract.Millis {
	if now < g.BeganAt && g.BeganAt <= now.Add(contract.MaxFutureSkew) {
		return g.BeganAt
	}
	return now
}

// maxClockGeneration leaves half of the wire's range for counting.
const maxClockGeneration = 1 << 52

// next returns the generation of a set that has the given reason or digest at t. A new number is at least the
// time, so that it is above any that was handed out and then lost with the store.
func (g Generation) next(reason contract.UnavailableReason, sum contract.Digest, t contract.Millis, grace GraceState) Generation {
	initial := g.Reason == "" && g.Digest == ""
	if initial && reason != contract.UnavailableReasonNeverObserved || !initial && (reason != g.Reason || sum != g.Digest) {
		g = Generation{Number: max(g.Number+1, min(int64(t), maxClockGeneration)), BeganAt: t, Reason: reason, Digest: sum}
	}
	g.Grace = grace
	return g
}

// remember records a generation that this controller has read or handed out, and reports whether it is the
// highest so far. A cluster's batches run one at a time, so if the stored one is not, the store has lost
// writes: it was emptied, restored or failed over.
func (c *Controller) remember(clusterID string, g Generation) (highest Generation, isHighest bool) {
	g.Grace = GraceState{}
	c.mu.Lock()
	defer c.mu.Unlock()
	if highest = c.highest[clusterID]; g.Number > highest.Number {
		c.highest[clusterID], highest = g, g
	}
	return highest, g == highest
}

// reasonLost matches no set, so a derivation that starts from it always begins a new generation.
const reasonLost contract.UnavailableReason = "lost"

// previousGeneration returns the generation that a derivation starts from. Normally that is the stored one.
// If the store has lost writes, it has the highest number that is known to have been handed out.
func (c *Controller) previousGeneration(clusterID string, s *clusterRecords) Generation {
	stored := s.generation()
	highest, isHighest := c.remember(clusterID, stored)
	if isHighest && !s.headLost {
		return stored
	}
	for _, n := range s.nodes {
		highest.Number = max(highest.Number, n.Generation)
	}
	return Generation{Number: highest.Number, BeganAt: highest.BeganAt, Reason: reasonLost, Grace: stored.Grace}
}

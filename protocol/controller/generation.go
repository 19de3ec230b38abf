package controller

import (
	"cmp"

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
}

// derivationTime returns the time to derive at. That is now, unless a controller whose clock is up to 30 s
// ahead began g at a later time. Using that time keeps the two from flipping the set around an expiry.
func (g *Generation) derivationTime(now contract.Millis) contract.Millis {
	if now < g.BeganAt && g.BeganAt <= now.Add(contract.MaxFutureSkew) {
		return g.BeganAt
	}
	return now
}

// isInitial reports whether g is the generation before any report, whatever its number.
func (g *Generation) isInitial() bool { return g.Reason == "" && g.Digest == "" }

// matches reports whether g is the generation of a set with this reason or digest.
func (g *Generation) matches(reason contract.UnavailableReason, sum contract.Digest) bool {
	if g.isInitial() {
		return reason == contract.UnavailableReasonNeverObserved
	}
	return reason == g.Reason && sum == g.Digest
}

// next returns the generation of a set that has the given reason or digest at t.
func (g Generation) next(reason contract.UnavailableReason, sum contract.Digest, t contract.Millis) Generation {
	if g.matches(reason, sum) {
		return g
	}
	return Generation{Number: g.Number + 1, BeganAt: t, Reason: reason, Digest: sum}
}

// remember records a generation that this controller has read or handed out, and returns the highest so
// far. A cluster's batches run one at a time, so if the stored generation differs from the result, the
// store has lost writes: it was emptied, restored or failed over.
func (c *Controller) remember(clusterID string, g Generation) (highest Generation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if highest = c.highest[clusterID]; g.Number > highest.Number {
		c.highest[clusterID], highest = g, g
	}
	return highest
}

// reasonLost matches no set, so a derivation that starts from it always begins a new generation.
const reasonLost contract.UnavailableReason = "lost"

// previousGeneration returns the generation that a derivation starts from. Normally that is the stored one.
// If the store has none, or has lost writes, the result has the highest number that may have been handed out.
func (c *Controller) previousGeneration(clusterID string, s *clusterRecords, now contract.Millis) Generation {
	highest := c.remember(clusterID, s.generation())
	if s.head != nil && s.head.generation == highest {
		return highest
	}
	floor := max(highest.Number, c.cfg.FirstGeneration)
	if c.cfg.GenerationFromClock || s.headLost { // only the clock is sure to be above a lost head's number
		floor = max(floor, min(int64(now), maxFirstGeneration))
	}
	if s.empty && highest.isInitial() { // as far as this controller knows, nobody has reported yet
		return Generation{Number: cmp.Or(highest.Number, floor)}
	}
	for _, n := range s.nodes {
		floor = max(floor, n.Generation)
	}
	return Generation{Number: floor, BeganAt: highest.BeganAt, Reason: reasonLost}
}

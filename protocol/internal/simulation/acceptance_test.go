package simulation

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// slot is a place in a session, which one observation may take once.
type slot struct {
	session  string
	sequence int64
}

func slotOf(o contract.ObservationV2) slot { return slot{o.ReporterSessionID, o.ObservationSequence} }

// delivery is one copy of an observation at a controller. With an accepted receipt, first or repeated, it
// was its node's last accepted observation at some instant from began to ended.
type delivery struct {
	slot
	observedAt   contract.Millis
	began, ended time.Time
	receipt      contract.ObservationV2Response // zero after a 503, which may have followed an acceptance
}

// sawRequest records a delivery. The function that it returns takes the reply, even one that gets lost.
func (j *judge) sawRequest(body []byte) func(*httptest.ResponseRecorder) {
	request := must(validate.Parse[contract.ObservationV2Request](body))
	d := &delivery{slot: slotOf(request.Observation), observedAt: request.Observation.ObservedAt, began: time.Now()}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.deliveries[request.NodeID] = append(j.deliveries[request.NodeID], d)
	if _, seen := j.floors[d.slot]; !seen {
		j.floors[d.slot] = floor{j.shared, j.shared.highest}
	}
	return func(reply *httptest.ResponseRecorder) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if d.ended = time.Now(); reply.Code != http.StatusOK {
			d.ended = d.ended.Add(time.Minute) // a commit can outlive the request that caused it
			return
		}
		var err error
		if d.receipt, err = validate.ParseReceipt(reply.Body.Bytes(), request); err != nil {
			j.failLocked(badAnswer, "receipt: %v", err)
		}
		j.world.note("receipt "+cmp.Or(string(d.receipt.Code), "accepted"), request.NodeID, d.slot, d.observedAt, d.receipt.TargetGenerationAtAcceptance)
		if f := j.floors[d.slot]; d.receipt.State == contract.ReceiptStateAccepted && f.ledger == j.shared {
			j.sawGeneration(d.receipt.TargetGenerationAtAcceptance, f)
		}
	}
}

// checkAcceptances compares every two accepted deliveries of a node.
func (j *judge) checkAcceptances() {
	for _, n := range j.world.nodes {
		all := j.deliveries[n.id.NodeID]
		accepted := slices.DeleteFunc(slices.Clone(all), func(d *delivery) bool { return d.receipt.State != contract.ReceiptStateAccepted })
		for i, later := range accepted {
			for _, earlier := range accepted[:i] {
				kind := conflict(earlier, later)
				if kind == "" || j.lostBetween(earlier, later) {
					continue
				}
				if !excused(all, earlier, later) {
					j.fail(kind, "%s: %v observed at %d, then %v observed at %d", n.id.NodeID, earlier.slot, earlier.observedAt, later.slot, later.observedAt)
					break
				}
				if kind == acceptedTwice {
					j.world.note(permittedRepeat, n.id.NodeID, later.slot)
				}
			}
		}
	}
}

// lostBetween reports whether the store may have lost one acceptance before it made the other.
func (j *judge) lostBetween(a, b *delivery) bool {
	return j.mayBeLost(a.began, a.ended, b.ended) || j.mayBeLost(b.began, b.ended, a.ended)
}

// permittedRepeat is the rare event that the rules let through: an observation is accepted again while it
// is still timely, after its session was forgotten and a clock that was a day off suspended the rule that time must advance.
const permittedRepeat = "accepted again after a clock was a day off"

func conflict(earlier, later *delivery) string {
	switch {
	case earlier.slot == later.slot:
		if earlier.receipt != later.receipt {
			return acceptedTwice
		}
	case !earlier.ended.Before(later.began): // either may have been first
	case later.observedAt <= earlier.observedAt, later.session == earlier.session && later.sequence < earlier.sequence:
		return outOfOrder
	}
	return ""
}

// excused applies the exception to the rule that time must advance. Once
// an observation from another day has been accepted, time
// orders nothing across it: only sequence numbers do, while their session is remembered.
func excused(all []*delivery, earlier, later *delivery) bool {
	if later.session == earlier.session && later.sequence <= earlier.sequence && !mayBeForgotten(all, earlier, later) {
		return false
	}
	return slices.ContainsFunc(all, func(d *delivery) bool {
		return mayBeBetween(d, earlier, later) && d.observedAt.Time().Sub(later.observedAt.Time()).Abs() > day/2
	})
}

func mayBeForgotten(all []*delivery, earlier, later *delivery) bool {
	sessions := map[string]bool{}
	for _, d := range all {
		if d.session != earlier.session && mayBeBetween(d, earlier, later) {
			sessions[d.session] = true
		}
	}
	return len(sessions) > contract.RetainedRetiredSessionIDs
}

func mayBeBetween(d, earlier, later *delivery) bool {
	return d.receipt.State != contract.ReceiptStateRejected && !d.ended.Before(earlier.began) && !d.began.After(later.ended)
}

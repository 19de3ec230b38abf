package agentsuite

import (
	"fmt"
	"net/http"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// reaction is what an agent must send after an outcome.
type reaction struct {
	what string
	fits func(last, next contract.ObservationV2) bool
}

var (
	nextSequence = reaction{"the next sequence of the session, with a new observation", func(last, next contract.ObservationV2) bool {
		return next.ReporterSessionID == last.ReporterSessionID && next.ObservationSequence == last.ObservationSequence+1 && next.ObservedAt != last.ObservedAt
	}}
	sameObservation = reaction{"the same observation again", func(last, next contract.ObservationV2) bool {
		return digestOf(next) == digestOf(last)
	}}
	newSession = reaction{"a new session at sequence 1, with a new observation", func(last, next contract.ObservationV2) bool {
		return next.ReporterSessionID != last.ReporterSessionID && next.ObservationSequence == 1 && next.ObservedAt != last.ObservedAt
	}}
	sameSequence = reaction{"the same session and sequence", func(last, next contract.ObservationV2) bool {
		return next.ReporterSessionID == last.ReporterSessionID && next.ObservationSequence == last.ObservationSequence
	}}
	newObservation = reaction{"the same session and sequence, with a new observation", func(last, next contract.ObservationV2) bool {
		return sameSequence.fits(last, next) && next.ObservedAt != last.ObservedAt
	}}
)

// reportChecks covers "Reporting an observation" in docs/protocol.md.
func reportChecks() []check {
	var checks []check
	add := func(name, why string, run func(*harness)) {
		checks = append(checks, check{"reports/" + name, why, endpoint.ObservationV2, run})
	}
	// The outcome is that of sequence 2, where a new session and a repeated sequence differ. The agent must
	// then go on from its reaction.
	after := func(name, outcome string, want reaction, answer func(*call)) {
		add(name, fmt.Sprintf("after %s, an agent sends %s", outcome, want.what), func(s *harness) {
			second := s.acceptThenNext(s.firstReport())
			answer(second)
			s.acceptThenNext(s.want(second, want))
		})
	}
	changedReceipt := func(change func(*contract.ObservationV2Response)) func(*call) {
		return func(c *call) {
			receipt := c.receipt("")
			change(&receipt)
			c.reply(http.StatusOK, receipt)
		}
	}

	after("accepted", "an accepted receipt", nextSequence, func(c *call) { c.reply(http.StatusOK, c.receipt("")) })
	add("random-session", "each run of an agent has a session id of its own", checkRandomSession)
	add("one-in-flight", "an agent has one observation in flight", func(s *harness) {
		first := s.firstReport()
		if s.within(time.Now().Add(5*interval)) != nil {
			s.failf("the agent sent an observation while another was waiting for its receipt")
		}
		s.acceptThenNext(first)
	})
	add("no-answer", "after a request times out, an agent sends "+sameObservation.what, func(s *harness) {
		s.settings.RequestTimeout = time.Second
		s.want(s.firstReport(), sameObservation)
	})
	after("lost-reply", "a lost reply", sameObservation, (*call).drop)
	for _, status := range []int{408, 429, 500, 503} {
		after(fmt.Sprint("status-", status), fmt.Sprint("status ", status), sameObservation, func(c *call) { c.refuse(status) })
	}
	add("back-off", "while a controller fails, an agent sends the same observation with pauses", func(s *harness) {
		checkPauses(s, http.StatusServiceUnavailable, sameObservation)
	})
	add("retry-after", "an agent should wait as long as Retry-After says", checkRetryAfter)
	after("invalid-receipt", "an invalid receipt", sameObservation, changedReceipt(func(r *contract.ObservationV2Response) { r.AcceptedAt = -1 }))
	after("unbound-digest", "a receipt with another digest", sameObservation, changedReceipt(func(r *contract.ObservationV2Response) {
		r.ObservationDigest = digestOf(contract.NewObservationV2NotMember())
	}))
	after("unbound-node", "a receipt for another node", sameObservation, changedReceipt(func(r *contract.ObservationV2Response) { r.NodeID = "another-node" }))
	after("unbound-rejection", "a rejection of another session", sameObservation, func(c *call) {
		receipt := c.receipt(contract.RejectionCodeSessionRetired)
		receipt.ReporterSessionID = "another-session"
		c.reply(http.StatusOK, receipt)
	})
	for _, code := range contract.RejectionCode("").Values() {
		after(string(code), string(code), reactionTo(code), func(c *call) { c.reply(http.StatusOK, c.receipt(code)) })
	}
	after("receipt-under-error", "an accepted receipt under status 500", nextSequence, func(c *call) {
		c.reply(http.StatusInternalServerError, c.receipt(""))
	})
	for _, status := range []int{400, 401} {
		after(fmt.Sprint("status-", status), fmt.Sprint("status ", status), newObservation, func(c *call) { c.refuse(status) })
	}
	add("next-interval", "after an HTTP error that refuses a request, an agent waits for its next interval", func(s *harness) {
		checkPauses(s, http.StatusForbidden, sameSequence)
	})
	// Some HTTP clients report a redirect that they refuse as an error without a status, so either row may apply.
	after("redirect", "a redirect, which it must not follow", sameSequence, func(c *call) { c.redirect(http.StatusTemporaryRedirect) })
	return checks
}

func reactionTo(code contract.RejectionCode) reaction {
	switch code {
	case contract.RejectionCodeAcceptanceRace:
		return sameObservation
	case contract.RejectionCodeObservationTooOld, contract.RejectionCodeObservationFromFuture, contract.RejectionCodeObservationTimeNotAdvancing:
		return newObservation
	}
	return newSession
}

func digestOf(o contract.ObservationV2) contract.Digest {
	sum, _ := digest.ObservationV2(o) // only a value that JSON cannot hold has none
	return sum
}

func (c *call) observation() contract.ObservationV2 {
	return c.request.(contract.ObservationV2Request).Observation
}

// receipt returns the receipt that rejects the call's observation with code, or accepts it for no code.
func (c *call) receipt(code contract.RejectionCode) contract.ObservationV2Response {
	request, now := c.request.(contract.ObservationV2Request), contract.MillisOf(time.Now())
	if code == "" {
		return contract.NewAcceptedReceipt(request, digestOf(request.Observation), now, 1)
	}
	return contract.NewRejectedReceipt(request, digestOf(request.Observation), now, code)
}

func (s *harness) firstReport() *call {
	c := s.next("an observation")
	if o := c.observation(); o.ObservationSequence != 1 || !o.Timely(time.Now()) {
		s.failf("the first observation must have sequence 1, and the current time in Unix milliseconds")
	}
	return c
}

// want returns the observation that follows last, which must be the given reaction.
func (s *harness) want(last *call, want reaction) *call {
	next := s.next(want.what)
	s.wantFit(last, next, want)
	return next
}

func (s *harness) wantFit(last, next *call, want reaction) {
	if !want.fits(last.observation(), next.observation()) {
		s.failf("want %s", want.what)
	}
}

func (s *harness) acceptThenNext(c *call) *call {
	s.accept(c)
	return s.want(c, nextSequence)
}

func checkRandomSession(s *harness) {
	first := s.firstReport()
	s.stop()
	if s.firstReport().observation().ReporterSessionID == first.observation().ReporterSessionID {
		s.failf("the agent was started again, and used the same session id")
	}
}

// checkPauses fails every request. The protocol sets no length for a pause, and one with jitter can be
// near zero, so only a long series of immediate attempts is a failure. One long pause or several short ones pass.
func checkPauses(s *harness, status int, want reaction) {
	const (
		short, long                = 10 * time.Millisecond, 500 * time.Millisecond
		enoughPauses, maxImmediate = 10, 25
	)
	last := s.firstReport()
	for pauses, immediate := 0, 0; pauses < enoughPauses; {
		last.refuse(status)
		next := s.within(last.answered.Add(long))
		if next == nil {
			return
		}
		s.wantFit(last, next, want)
		if next.arrived.Sub(last.answered) >= short {
			pauses++
		} else if immediate++; immediate == maxImmediate {
			s.failf("the agent tried again %d times without a pause", immediate)
		}
		last = next
	}
}

func checkRetryAfter(s *harness) {
	const wait, timerSlack = 2 * time.Second, 50 * time.Millisecond
	first := s.firstReport()
	first.replyWith(http.StatusServiceUnavailable, http.Header{"Retry-After": {fmt.Sprint(wait.Seconds())}}, errorBody(http.StatusServiceUnavailable))
	if s.want(first, sameObservation).arrived.Sub(first.answered) < wait-timerSlack {
		transcript.Stop(runner.Unsupported("the agent ignores Retry-After"))
	}
}

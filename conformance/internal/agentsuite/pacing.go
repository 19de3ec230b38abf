package agentsuite

import (
	"fmt"
	"net/http"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/contract"
)

const (
	// pauseBeats is how often the agent's clock beats in a gap that proves a pause.
	pauseBeats = 3

	// longPause is what some pause soon reaches if it is drawn from zero to a second.
	longPause = 600 * time.Millisecond

	// maxAttempts is the length of a series of failures. A back-off has long reached a second by then.
	maxAttempts = 40

	// Retry-After doubles until the agent's clock has beaten in the second half of the wait.
	firstRetryAfter, lastRetryAfter = 3 * time.Second, 12 * time.Second
)

// pacingChecks covers when an agent sends. The longest checks are first.
func pacingChecks() []check {
	var checks []check
	add := func(name, why string, run func(*harness, lane), lanes ...lane) {
		for _, l := range lanes {
			checks = append(checks, check{l.suite + "/" + name, why, l.endpoint, func(s *harness) { run(s, l) }})
		}
	}
	add("outage", "an agent does not give up while a controller fails", checkOutage, lanes...)
	add("back-off", "an agent backs off while a request fails", func(s *harness, l lane) {
		s.settings.MaxBackOff = 15 * time.Second
		s.setInterval(2*time.Second, interval/10) // it may cap an observation's back-off, and must not pass for a sample's
		for _, o := range []outcome{unavailable, lostReply, webPage, status(401, errorBody)} {
			s.wantPauses(l, func(c *call) *call { return l.fail(s, c, o) })
		}
	}, lanes...)
	add("retry-after", "an agent waits as long as Retry-After says, and ignores one that it cannot read", checkRetryAfter, lanes...)
	add("interval", "after an answer, an agent waits for its next interval", func(s *harness, l lane) {
		s.setInterval(time.Second, time.Second)
		s.wantPauses(l, func(c *call) *call {
			s.accept(c)
			return l.begin(s)
		})
	}, reportLane, sampleLane)
	add("next-interval", "after an HTTP error that refuses an observation, an agent waits for its next interval", func(s *harness, l lane) {
		s.setInterval(time.Second, 0)
		s.wantPauses(l, func(c *call) *call { return l.fail(s, c, status(403, errorBody)) })
	}, reportLane)
	add("rejected", "while its observations are rejected, an agent backs off or waits for its next interval", func(s *harness, l lane) {
		s.settings.MaxBackOff = 15 * time.Second
		s.setInterval(2*time.Second, 0)
		for _, code := range []contract.RejectionCode{contract.RejectionCodeObservationTooOld, contract.RejectionCodeSessionRetired} {
			s.wantPauses(l, func(c *call) *call { return l.fail(s, c, receiptWith(http.StatusOK, code, "", nil)) })
		}
	}, reportLane)
	add("at-once", "the first observation and the first sample wait for no interval", func(s *harness, l lane) {
		s.setInterval(time.Hour, time.Hour)
		s.next("the first of the " + l.suite)
	}, reportLane, sampleLane)
	add("side-by-side", "a sample that hangs holds up no observation", func(s *harness, l lane) {
		s.clock()
		l.begin(s)
		for next := s.during(5); next() != nil; { // samples may overlap
			continue
		}
	}, sampleLane)
	return checks
}

// setInterval sets the interval of the scripted loop, if there is one.
func (s *harness) setInterval(ofObservations, ofSamples time.Duration) {
	switch s.scripted {
	case endpoint.ObservationV2:
		s.settings.ObservationInterval = ofObservations
	case endpoint.Sample:
		s.settings.SampleInterval = ofSamples
	}
}

// checkOutage fails one request for as long as the timeout, so the shorter an agent's pauses, the more often.
func checkOutage(s *harness, l lane) {
	c, o := l.begin(s), unavailable
	for n, end := 1, s.deadline(); n <= maxAttempts && time.Now().Before(end); n++ {
		o.name = fmt.Sprintf("%s, failure %d in a row", unavailable.name, n)
		c = l.fail(s, c, o)
	}
	l.end(s, c)
}

// wantPauses repeats step, which answers a request and returns the next, until the agent has paused twice in
// a row, and once for long. With jitter, any one pause can be near zero.
func (s *harness) wantPauses(l lane, step func(*call) *call) {
	clock, loop := s.clock()
	c := l.begin(s)
	var twice, long bool
	for attempts, paused, start := 0, false, time.Now(); !twice || !long; attempts++ {
		if took := time.Since(start); attempts == maxAttempts || took > 2*s.timeout {
			s.failf("want pauses of a second in which the %s go on, got %d requests in %v", loop, attempts, took.Round(time.Millisecond))
		}
		next := step(c)
		pausedAgain := clock.between(c.answered, next.arrived) >= pauseBeats
		twice, long = twice || paused && pausedAgain, long || pausedAgain && next.arrived.Sub(c.arrived) >= longPause
		c, paused = next, pausedAgain
	}
	l.end(s, c)
}

func checkRetryAfter(s *harness, l lane) {
	const timerSlack = 50 * time.Millisecond
	clock, loop := s.clock()
	s.setInterval(interval, 5*interval) // an agent whose samples overlap must not have another under way
	failWith := func(c *call, code int, value string) (arrived time.Time) {
		o := status(code, errorBody)
		o.name, o.header = fmt.Sprintf("%s with Retry-After: %s", o.name, value), http.Header{"Retry-After": {value}}
		next := l.fail(s, c, o)
		l.end(s, next)
		return next.arrived
	}
	wait := firstRetryAfter
	for _, code := range []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusForbidden} {
		for ; ; wait *= 2 {
			if wait > lastRetryAfter {
				s.failf("want the %s to go on during the wait", loop)
			}
			c := l.begin(s)
			value, earliest := fmt.Sprint(wait.Seconds()), time.Now().Add(wait)
			if code == http.StatusTooManyRequests {
				earliest = earliest.Add(time.Second).Truncate(time.Second)
				value = earliest.UTC().Format(http.TimeFormat)
			}
			if early := earliest.Sub(failWith(c, code, value)); early > timerSlack {
				s.failf("the next request came %v too early", early.Round(time.Millisecond))
			}
			if clock.between(earliest.Add(-wait/2), earliest) >= pauseBeats {
				break
			}
		}
	}
	failWith(l.begin(s), http.StatusServiceUnavailable, "soon")
}

package agentsuite

import (
	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
)

// lane is one kind of request that an agent keeps sending. The rules about failures and pauses are each
// tried on every lane.
type lane struct {
	suite    string
	endpoint endpoint.Endpoint
	reaction string // to a failure

	begin func(*harness) *call                         // returns a new request
	again func(s *harness, last *call, e effect) *call // returns the request after a failure, which must be the reaction
	end   func(*harness, *call)                        // accepts that, and sees the agent go on
}

var (
	reportLane = lane{
		"reports", endpoint.ObservationV2, "sends what the table of outcomes says",
		func(s *harness) *call { // not sequence 1, where a new session and a repeated sequence look alike
			if len(s.reports) == 0 {
				s.accept(s.firstReport())
			}
			return s.wantReport(nextSequence)
		},
		func(s *harness, _ *call, e effect) *call { return s.wantReport(reactionTo(e)) },
		(*harness).accept,
	}
	sampleLane = lane{
		"samples", endpoint.Sample, "goes on with a new sample, and takes no action from that reply",
		func(s *harness) *call { return s.next("a sample") },
		func(s *harness, _ *call, _ effect) *call { return s.next("another sample") },
		func(s *harness, c *call) { // actions run in order, so one that was wrongly taken earlier shows first
			id, deadline := s.offer(nil), s.deadline()
			for ; c != nil; c = s.await(deadline, "a result for "+id, func() bool { return s.actions.ended(id) }) {
				s.accept(c)
			}
		},
	}
	claimLane = lane{
		"claims", endpoint.ActionResult, "posts running again, and does not start",
		func(s *harness) *call {
			c := s.wantPost(s.offer(nil), running)
			s.actions.withdraw(c.post().ActionID) // as if the controller had recorded the post before it failed
			return c
		},
		wantSamePost,
		func(s *harness, c *call) {
			s.accept(c)
			s.accept(s.wantPost(c.post().ActionID, succeeded))
		},
	}
	resultLane = lane{
		"results", endpoint.ActionResult, "posts the result again",
		func(s *harness) *call { return s.wantPost(s.grant(s.offer(nil)), succeeded) },
		wantSamePost,
		(*harness).accept,
	}
	lanes = []lane{reportLane, sampleLane, claimLane, resultLane}
)

func wantSamePost(s *harness, last *call, _ effect) *call {
	return s.wantPost(last.post().ActionID, last.post().Status)
}

// fail answers c with an outcome, and returns the agent's reaction.
func (l lane) fail(s *harness, c *call, o outcome) *call {
	s.play(c, o)
	return l.again(s, c, o.effect)
}

// survive returns a check in which one request after another gets one of the outcomes.
func (l lane) survive(name, what string, outcomes ...outcome) check {
	return check{l.suite + "/" + name, "after " + what + ", an agent " + l.reaction, l.endpoint, func(s *harness) {
		if outcomes[0].hang {
			s.settings.RequestTimeout = shortTimeout
		}
		for _, o := range outcomes {
			l.end(s, l.fail(s, l.begin(s), o))
		}
		l.begin(s)
	}}
}

package agentsuite

import (
	"net/http"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

// The ids of the actions. A check is about subject. It offers witness to see that the agent has moved on.
const subject, witness = "action-1", "action-2"

// actionChecks covers "Actions" in docs/protocol.md.
func actionChecks() []check {
	var checks []check
	add := func(name, why string, run func(*stage)) {
		checks = append(checks, check{"actions/" + name, why, endpoint.ActionResult, run})
	}
	add("run", "an agent posts running, runs the action, and posts its result", func(s *stage) {
		s.actions.offer(s.action(subject))
		s.runToEnd(subject)
		s.wantMovedOn()
	})
	add("repeated", "an agent ignores an id in replies from its first sight until its last post is answered", checkRepeated)
	add("refused", "an action whose running post is refused must not start", func(s *stage) {
		s.actions.offer(s.action(subject))
		claim := s.wantPost(subject, running)
		s.actions.cancel(subject)
		s.accept(claim)
		s.wantMovedOn()
	})
	add("refused-result", "a refused result is an answer, so the agent goes on", func(s *stage) {
		s.actions.offer(s.action(subject))
		s.accept(s.wantPost(subject, running))
		result := s.wantPost(subject, succeeded)
		s.actions.cancel(subject)
		s.accept(result)
		s.actions.offer(s.action(witness))
		s.runToEnd(witness, succeeded)
	})
	add("lost-start", "an agent posts running until that is answered", func(s *stage) {
		s.actions.offer(s.action(subject))
		claim := s.wantPost(subject, running)
		s.actions.apply(claim.post()) // so the action is not listed again
		claim.drop()
		s.runToEnd(subject)
	})
	add("lost-result", "an agent posts a result until that is answered", func(s *stage) { checkResultRetried(s, (*call).drop) })
	add("result-under-error", "an HTTP error is no answer to a result", func(s *stage) {
		checkResultRetried(s, func(c *call) { c.refuse(http.StatusServiceUnavailable) })
	})
	add("invalid", "an invalid action is reported failed, and does not hold up the others", func(s *stage) {
		checkUnrunnable(s, "payload", object{"drainFirst": true}) // allowed only on a reboot
	})
	add("unknown", "an action with an unknown name is reported failed, and does not hold up the others", func(s *stage) {
		checkUnrunnable(s, "actionName", "addedLater")
	})
	add("no-id", "an entry without an id does not hold up the others", func(s *stage) {
		s.actions.offer(object{"actionName": "addedLater"}, s.action(witness))
		s.runToEnd(witness)
	})
	add("unknown-members", "unknown members of an action are ignored", func(s *stage) {
		action := s.action(subject)
		action["addedLater"], action["payload"] = nil, object{"addedLater": 1}
		s.actions.offer(action)
		s.runToEnd(subject)
	})
	add("offered-again", "an agent that is offered an action which it has finished should post the result again", checkOfferedAgain)
	return checks
}

// action returns a valid action. It is never a reboot or a system upgrade, in case the agent's handlers are real.
func (s *stage) action(id string) object {
	return object{
		"id": id, "nodeId": s.settings.NodeID, "actionName": contract.NodeActionNameServeZoneServiceUpdate,
		"status": pending, "requestedAt": contract.MillisOf(time.Now()), "requestedBy": "conform-agent",
	}
}

func (c *call) post() contract.ActionResultRequest { return c.request.(contract.ActionResultRequest) }

// wantPost returns the next post, which must give that action that status.
//
// It first answers the posts for actions that have ended, since a sample's reply can be out of date by the
// time that the agent reads it. Such a post may have the action's final status, running, or one of also.
func (s *stage) wantPost(id string, status contract.NodeActionStatus, also ...contract.NodeActionStatus) *call {
	what := "a post of " + string(status) + " for " + id
	for deadline := time.Now().Add(s.timeout); ; {
		c := s.nextBy(deadline, what)
		post, now := c.post(), s.actions.statusOf(c.post().ActionID)
		switch ended := now == succeeded || now == failed; {
		case post.ActionID == id && post.Status == status:
			return c
		case ended && (post.Status == now || post.Status == running || slices.Contains(also, post.Status)):
			s.accept(c)
		case post.Status == succeeded:
			s.failf("the agent ran %s, although the controller had not accepted a post of running", post.ActionID)
		case post.ActionID == id && post.Status == failed:
			s.failf("want %s\nThe agent needs a handler for %s that succeeds.", what, contract.NodeActionNameServeZoneServiceUpdate)
		default:
			s.failf("want %s", what)
		}
	}
}

// runToEnd accepts an action's start and its success. See wantPost for also.
func (s *stage) runToEnd(id string, also ...contract.NodeActionStatus) {
	s.accept(s.wantPost(id, running, also...))
	s.accept(s.wantPost(id, succeeded, also...))
}

// wantMovedOn has another action run. Actions run one at a time, so any post that the agent still had to
// make for the subject comes before that one's result.
func (s *stage) wantMovedOn() {
	s.actions.offer(s.action(witness))
	s.runToEnd(witness)
}

// hold leaves a post unanswered while three samples are answered, and fails if another post comes. It
// gives up after two seconds, because an agent need not sample while it waits.
func (s *stage) hold(complaint string) {
	for start, end := s.actions.sampleCount(), time.Now().Add(2*time.Second); s.actions.sampleCount() < start+3 && time.Now().Before(end); {
		if s.within(time.Now().Add(interval/4)) != nil {
			s.failf("%s", complaint)
		}
	}
}

func checkRepeated(s *stage) {
	s.actions.offer(s.action(subject))
	claim := s.wantPost(subject, running)
	s.hold("the agent posted again before its post of running was answered")
	s.accept(claim)
	result := s.wantPost(subject, succeeded)
	s.hold("the agent posted again before its result was answered")
	s.accept(result)

	// The agent has read every reply that listed the subject, so it has no reason to start it again.
	s.actions.offer(s.action(witness))
	next := s.next("a post of running for " + witness)
	if post := next.post(); post.ActionID == subject && post.Status == running {
		s.failf("the agent took %s twice from the replies that repeated it", subject)
	}
}

func checkResultRetried(s *stage, lose func(*call)) {
	s.actions.offer(s.action(subject))
	s.accept(s.wantPost(subject, running))
	lose(s.wantPost(subject, succeeded))
	s.accept(s.wantPost(subject, succeeded))
}

// checkUnrunnable offers an action with one wrong member, and then a valid one. The agent may report them
// in either order, and may post running for the wrong one before it finds the fault.
func checkUnrunnable(s *stage, member string, value any) {
	wrong := s.action(subject)
	wrong[member] = value
	s.actions.offer(wrong, s.action(witness))
	for deadline := time.Now().Add(s.timeout); s.actions.statusOf(subject) != failed || s.actions.statusOf(witness) != succeeded; {
		c := s.nextBy(deadline, "failed for "+subject+", and succeeded for "+witness)
		if post := c.post(); post.ActionID == subject && post.Status == succeeded || post.ActionID == witness && post.Status == failed {
			s.failf("want failed for %s, and succeeded for %s", subject, witness)
		}
		s.accept(c)
	}
}

func checkOfferedAgain(s *stage) {
	s.actions.offer(s.action(subject))
	s.runToEnd(subject)
	s.actions.offer(s.action(subject))
	switch c := s.within(time.Now().Add(min(s.timeout, 5*time.Second))); {
	case c == nil || c.post().Status == running:
		transcript.Stop(runner.Unsupported("the agent does not post the result of a finished action again"))
	case c.post().Status != succeeded:
		s.failf("want the same result again")
	}
}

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

// The ids of the actions. A check tests the first, and offers the second to see that the agent has moved on.
const firstID, secondID = "action-1", "action-2"

// actionChecks covers "Actions" in docs/protocol.md.
func actionChecks() []check {
	var checks []check
	add := func(name, why string, run func(*harness)) {
		checks = append(checks, check{"actions/" + name, why, endpoint.ActionResult, run})
	}
	add("run", "an agent posts running, runs the action, and posts its result", func(s *harness) {
		s.actions.offer(s.action(firstID))
		s.runToEnd(firstID)
		s.wantMovedOn()
	})
	add("repeated", "an agent ignores an id in replies from its first sight until its last post is answered", checkRepeated)
	add("refused", "an action whose running post is refused must not start", func(s *harness) {
		s.actions.offer(s.action(firstID))
		claim := s.wantPost(firstID, running)
		s.actions.cancel(firstID)
		s.accept(claim)
		s.wantMovedOn()
	})
	add("refused-result", "a refused result is an answer, so the agent goes on", func(s *harness) {
		s.actions.offer(s.action(firstID))
		s.accept(s.wantPost(firstID, running))
		result := s.wantPost(firstID, succeeded)
		s.actions.cancel(firstID)
		s.accept(result)
		s.actions.offer(s.action(secondID))
		s.runToEnd(secondID, succeeded)
	})
	add("lost-start", "an agent posts running until that is answered", func(s *harness) {
		s.actions.offer(s.action(firstID))
		claim := s.wantPost(firstID, running)
		s.actions.apply(claim.post()) // so the action is not listed again
		claim.drop()
		s.runToEnd(firstID)
	})
	add("lost-result", "an agent posts a result until that is answered", func(s *harness) { checkResultRetried(s, (*call).drop) })
	add("result-under-error", "an HTTP error is no answer to a result", func(s *harness) {
		checkResultRetried(s, func(c *call) { c.refuse(http.StatusServiceUnavailable) })
	})
	add("invalid", "an invalid action is reported failed, and does not hold up the others", func(s *harness) {
		checkUnrunnable(s, "payload", object{"drainFirst": true}) // allowed only on a reboot
	})
	add("unknown", "an action with an unknown name is reported failed, and does not hold up the others", func(s *harness) {
		checkUnrunnable(s, "actionName", "addedLater")
	})
	add("no-id", "an entry without an id does not hold up the others", func(s *harness) {
		s.actions.offer(object{"actionName": "addedLater"}, s.action(secondID))
		s.runToEnd(secondID)
	})
	add("unknown-members", "unknown members of an action are ignored", func(s *harness) {
		action := s.action(firstID)
		action["addedLater"], action["payload"] = nil, object{"addedLater": 1}
		s.actions.offer(action)
		s.runToEnd(firstID)
	})
	add("offered-again", "an agent that is offered an action which it has finished should post the result again", checkOfferedAgain)
	return checks
}

// action returns a valid action. It is never a reboot or a system upgrade, in case the agent's handlers are real.
func (s *harness) action(id string) object {
	return object{
		"id": id, "nodeId": s.settings.NodeID, "actionName": contract.NodeActionNameServeZoneServiceUpdate,
		"status": pending, "requestedAt": contract.MillisOf(time.Now()), "requestedBy": "conform-agent",
	}
}

func (c *call) post() contract.ActionResultRequest { return c.request.(contract.ActionResultRequest) }

// wantPost returns the next post, which must have the given id and status.
//
// It first answers any posts for actions that have ended, because a sample's reply can be out of date when
// the agent reads it. Such a post must have the action's final status, running, or a status listed in also.
func (s *harness) wantPost(id string, status contract.NodeActionStatus, also ...contract.NodeActionStatus) *call {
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
func (s *harness) runToEnd(id string, also ...contract.NodeActionStatus) {
	s.accept(s.wantPost(id, running, also...))
	s.accept(s.wantPost(id, succeeded, also...))
}

// wantMovedOn has another action run. Actions run one at a time, so any post that the agent still had to
// make for the first action comes before that one's result.
func (s *harness) wantMovedOn() {
	s.actions.offer(s.action(secondID))
	s.runToEnd(secondID)
}

// hold leaves a post unanswered while three samples are answered, and fails if another post comes. It
// gives up after two seconds, because an agent need not sample while it waits.
func (s *harness) hold(complaint string) {
	for start, end := s.actions.sampleCount(), time.Now().Add(2*time.Second); s.actions.sampleCount() < start+3 && time.Now().Before(end); {
		if s.within(time.Now().Add(interval/4)) != nil {
			s.failf("%s", complaint)
		}
	}
}

func checkRepeated(s *harness) {
	s.actions.offer(s.action(firstID))
	claim := s.wantPost(firstID, running)
	s.hold("the agent posted again before its post of running was answered")
	s.accept(claim)
	result := s.wantPost(firstID, succeeded)
	s.hold("the agent posted again before its result was answered")
	s.accept(result)

	// The agent has read every reply that listed the first action, so it has no reason to start it again.
	s.actions.offer(s.action(secondID))
	next := s.next("a post of running for " + secondID)
	if post := next.post(); post.ActionID == firstID && post.Status == running {
		s.failf("the agent took %s twice from the replies that repeated it", firstID)
	}
}

func checkResultRetried(s *harness, lose func(*call)) {
	s.actions.offer(s.action(firstID))
	s.accept(s.wantPost(firstID, running))
	lose(s.wantPost(firstID, succeeded))
	s.accept(s.wantPost(firstID, succeeded))
}

// checkUnrunnable offers an action with one wrong member, and then a valid one. The agent may report them
// in either order, and may post running for the wrong one before it finds the fault.
func checkUnrunnable(s *harness, member string, value any) {
	wrong := s.action(firstID)
	wrong[member] = value
	s.actions.offer(wrong, s.action(secondID))
	for deadline := time.Now().Add(s.timeout); s.actions.statusOf(firstID) != failed || s.actions.statusOf(secondID) != succeeded; {
		c := s.nextBy(deadline, "failed for "+firstID+", and succeeded for "+secondID)
		if post := c.post(); post.ActionID == firstID && post.Status == succeeded || post.ActionID == secondID && post.Status == failed {
			s.failf("want failed for %s, and succeeded for %s", firstID, secondID)
		}
		s.accept(c)
	}
}

func checkOfferedAgain(s *harness) {
	s.actions.offer(s.action(firstID))
	s.runToEnd(firstID)
	s.actions.offer(s.action(firstID))
	switch c := s.within(time.Now().Add(min(s.timeout, 5*time.Second))); {
	case c == nil || c.post().Status == running:
		transcript.Stop(runner.Unsupported("the agent does not post the result of a finished action again"))
	case c.post().Status != succeeded:
		s.failf("want the same result again")
	}
}

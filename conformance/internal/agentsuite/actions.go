package agentsuite

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

const (
	// holdBeats is long enough for an agent to read a reply and to act on it.
	holdBeats = 4

	// retryBeats is long enough for the first pause of a back-off as well.
	retryBeats = 15

	rememberedActions = 100
)

// actionChecks covers "Actions" in docs/protocol.md. Most faults are found by [actionTable].
func actionChecks() []check {
	var checks []check
	add := func(name, why string, run func(*harness)) {
		checks = append(checks, check{"actions/" + name, why, endpoint.ActionResult, run})
	}
	add("many", "an agent runs actions in the order listed, and never again one of its last 100", func(s *harness) {
		var ids []string
		for i := range rememberedActions { // the controller's clock may go back
			ids = append(ids, s.offer(func(a *action) {
				a.entry["requestedAt"] = contract.MillisOf(time.Now().Add(time.Duration(-i) * time.Second))
			}))
		}
		s.runAll(ids...)
		s.offerAgain(ids[0])
	})
	add("run", "an agent posts running, runs the action, and posts its result", func(s *harness) {
		s.runToEnd(s.offer(nil))
		s.runToEnd(s.offer(func(a *action) { a.entry["payload"], a.entry["requestedBy"] = object{"drainFirst": false}, "<é🐳>" }))
	})
	add("ids", "an action may have any valid id, and ids are compared byte for byte", func(s *harness) {
		ids := []string{"Job.1_a:B", "job.1_a:b", strings.Repeat("7", 128)}
		for _, id := range ids {
			s.offer(func(a *action) { a.entry["id"] = id })
		}
		s.runAll(ids...)
	})
	add("repeated", "an agent ignores an id in replies from its first sight until its last post is answered", checkRepeated)
	add("one-at-a-time", "a running action holds up the next one, and neither samples nor observations", checkOneAtATime)
	add("refused", "an action whose running post is refused must not start, and gets no result", func(s *harness) {
		id := s.offer(nil)
		claim := s.wantPost(id, running)
		s.actions.cancel(id)
		s.accept(claim)
		if s.runToEnd(s.offer(nil)); s.actions.get(id).result != "" {
			s.failf("the agent posted failed for %s, although its claim was refused", id)
		}
	})
	add("refused-result", "a refused result is an answer, so the agent goes on", func(s *harness) {
		id := s.grant(s.offer(nil))
		result := s.wantPost(id, succeeded)
		s.actions.cancel(id)
		s.answerLastPost(result)
		s.runToEnd(s.offer(nil))
	})
	add("offered-again", "an agent that is offered an action which it has finished should post the result again", func(s *harness) {
		id := s.offer(nil)
		s.runToEnd(id)
		if s.offerAgain(id); !s.actions.get(id).reposted {
			transcript.Stop(runner.Unsupported("the agent does not post the result of a finished action again"))
		}
	})
	add("handler-fails", "an action whose handler fails is reported failed, and does not run again", func(s *harness) {
		id := s.grant(s.offer(nil))
		s.endHandler(s.wantHandler(id), http.StatusInternalServerError, "no such service")
		s.accept(s.wantPost(id, failed))
		s.offerAgain(id)
	})
	add("handler-output", "an agent masks the token in a handler's output, and then shortens and repairs it", func(s *harness) {
		copies := contract.MaxTextLength/len(s.token) + 1
		for _, output := range []string{
			s.token.repeated(copies, false), s.token.repeated(copies, true),
			"x" + strings.Repeat("🐳", contract.MaxTextLength), "a\x00\x1b\xff\xed\xa0\x80",
		} {
			for _, status := range []int{http.StatusOK, http.StatusInternalServerError} {
				id := s.grant(s.offer(nil))
				s.endHandler(s.wantHandler(id), status, output)
				s.accept(s.wantPost(id, succeeded, failed))
			}
		}
	})
	add("invalid", "an invalid action is reported failed, and does not hold up the others", func(s *harness) {
		s.wantFailed("payload", object{"drainFirst": true}) // allowed only on a reboot
		s.wantFailed("payload", nil)
		s.wantFailed("requestedAt", "today")
		s.wantFailed("status", "addedLater")
	})
	add("unknown", "an action with an unknown name is reported failed, and does not hold up the others", func(s *harness) {
		s.wantFailed("actionName", "addedLater")
		result := s.wantPost(s.offer(func(a *action) { a.entry["actionName"], a.unrunnable = "addedLater", true }), failed)
		s.actions.withdraw(result.post().ActionID)
		resultLane.fail(s, result, unavailable)
	})
	add("another-node", "another node's action is reported failed, and does not hold up the others", func(s *harness) {
		s.wantFailed("nodeId", "another-node")
	})
	add("not-pending", "an action that is not pending is ignored", func(s *harness) { s.wantIgnored("status", running, succeeded, failed) })
	add("no-id", "an entry without a valid id is ignored", func(s *harness) {
		s.respell = func(data []byte) []byte { return bytes.Replace(data, []byte("["), []byte(`[null,"text",[],{},`), 1) }
		s.wantIgnored("id", nil, 7, "", "not an id", "id\n", strings.Repeat("7", 129))
	})
	add("unknown-members", "unknown members are ignored, in a reply and in an action", func(s *harness) {
		s.respell = func(data []byte) []byte {
			return bytes.ReplaceAll(data, []byte("{"), []byte(`{"addedLater":[null,-1],`))
		}
		s.answerLastPost(s.wantPost(s.grant(s.offer(func(a *action) { a.entry["payload"] = object{"drainFirst": false} })), succeeded))
	})
	add("spelling", "a reply is valid however its JSON is written", func(s *harness) {
		s.respell = oddSpelling
		s.runToEnd(s.offer(nil))
	})
	add("claim-id", "each claim may have a random claimId, so that a controller can tell two agents apart", func(s *harness) {
		id := s.offer(nil)
		first := s.wantPost(id, running).post().ClaimID
		if first == "" {
			transcript.Stop(runner.Unsupported("the agent sends no claimId"))
		}
		s.stop()
		s.actions.with(id, func(a *action) { a.claimed = false })
		if s.wantPost(id, running).post().ClaimID == first {
			s.failf("another copy of the agent used the same claimId")
		}
	})
	return checks
}

func (c *call) post() contract.ActionResultRequest {
	post, _ := c.request.(contract.ActionResultRequest) // zero for a handler's run
	return post
}

// wantPost returns the next post, which must have the given id and one of the statuses.
func (s *harness) wantPost(id string, statuses ...contract.NodeActionStatus) *call {
	return s.wantCall("a post of "+string(statuses[0])+" for "+id, func(c *call) bool {
		return c.post().ActionID == id && slices.Contains(statuses, c.post().Status)
	})
}

// wantHandler returns the run of an action's handler, which waits for [harness.endHandler]. If the next
// claim comes first, only what follows tells whether it was early, or has overtaken an unseen handler's result.
func (s *harness) wantHandler(id string) *call {
	for early := ""; ; {
		c := s.wantCall("a run of the handler for "+id, func(c *call) bool {
			post := c.post()
			return c.request == handlerRun(id) || post.Status == running && post.ActionID != id ||
				post.Status == succeeded && !s.actions.get(post.ActionID).called
		})
		switch post := c.post(); {
		case post.Status == running:
			early = post.ActionID
			s.accept(c)
		case post.Status == succeeded:
			transcript.Stop(runner.Unsupported("the agent's handler does not call SWARMPACT_HANDLER_URL"))
		case early != "":
			s.failf("the agent claimed %s before the handler of %s had run", early, id)
		default:
			return c
		}
	}
}

// wantCall returns the next request that fits. It first answers handlers, posts for actions that cannot run,
// and posts for those that have ended, since a sample's reply can be out of date when the agent reads it.
func (s *harness) wantCall(what string, fits func(*call) bool) *call {
	for deadline := s.deadline(); ; {
		c := s.await(deadline, what, nil)
		post := c.post()
		switch a := s.actions.get(post.ActionID); {
		case fits(c):
			return c
		case post.ActionID == "" || a.unrunnable || s.actions.ended(post.ActionID) || s.impatient() && post.Status == running:
			s.accept(c)
		case post.Status == failed && !a.called:
			s.failf("want %s, got failed for %s\nThe action is valid. Does the agent refuse it, or lack a handler for %s?", what, post.ActionID, contract.NodeActionNameServeZoneServiceUpdate)
		default:
			s.failf("want %s, got %s for %s", what, post.Status, post.ActionID)
		}
	}
}

// grant accepts an action's claim, and returns its id.
func (s *harness) grant(id string) string {
	s.accept(s.wantPost(id, running))
	return id
}

func (s *harness) runToEnd(id string) { s.accept(s.wantPost(s.grant(id), succeeded)) }

// runAll accepts every post until the actions have ended. One's claim may overtake the result of the one before.
func (s *harness) runAll(ids ...string) {
	for _, id := range ids {
		for deadline := s.deadline(); !s.actions.ended(id); {
			s.accept(s.await(deadline, "a result for "+id, nil))
		}
	}
}

// answerLastPost answers a result once the agent has read every reply that listed the action. No post may follow.
func (s *harness) answerLastPost(result *call) {
	s.actions.withdraw(result.post().ActionID)
	s.wantQuiet(holdBeats, "the agent posted again before its result was answered")
	s.accept(result)
	s.wantQuiet(retryBeats, "the agent posted again after its result was answered")
}

// offerAgain lists a finished action, as a controller does that has lost its result.
func (s *harness) offerAgain(id string) {
	s.actions.relist(id)
	next := s.during(retryBeats)
	for c := next(); c != nil; c = next() {
		s.accept(c)
	}
}

func checkRepeated(s *harness) {
	id := s.offer(nil)
	claim := s.wantPost(id, running)
	s.wantQuiet(holdBeats, "the agent posted again before its post of running was answered")
	s.accept(claim)
	result := s.wantPost(id, succeeded)
	s.actions.relist(id)
	s.wantQuiet(holdBeats, "the agent posted again before its result was answered")
	s.answerLastPost(result)
}

func checkOneAtATime(s *harness) {
	first, second := s.offer(nil), s.offer(nil)
	handler := s.wantHandler(s.grant(first))
	s.actions.relist(first)
	third, began := s.offer(nil), time.Now()
	s.wantQuiet(retryBeats, "the agent posted while a handler was running")
	s.await(s.deadline(), "an observation while a handler is running", func() bool { return s.observations.since(began) > 0 })
	s.accept(handler)
	s.runAll(first, second, third)
}

// wantFailed offers an action with one wrong member, and then a valid one. The agent may report them in
// either order, and may post running for the wrong one before it finds the fault.
func (s *harness) wantFailed(member string, value any) {
	s.played = "an action with " + member + " " + string(encode(value))
	wrong := s.offer(func(a *action) { a.entry[member], a.unrunnable = value, true })
	if s.runToEnd(s.offer(nil)); !s.actions.ended(wrong) {
		s.accept(s.wantPost(wrong, failed))
	}
}

// wantIgnored offers an action with each value of the member, and then a valid one.
func (s *harness) wantIgnored(member string, values ...any) {
	for _, value := range values {
		s.offer(func(a *action) { a.entry[member], a.ignored = value, true })
	}
	s.answerLastPost(s.wantPost(s.grant(s.offer(nil)), succeeded))
}

package agentsuite

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	pending   = contract.NodeActionStatusPending
	running   = contract.NodeActionStatusRunning
	succeeded = contract.NodeActionStatusSucceeded
	failed    = contract.NodeActionStatusFailed

	// decoyID is an action that only invalid replies list.
	decoyID = "action-of-an-invalid-reply"
)

// newAction returns a valid action. It is never a reboot or a system upgrade, in case the agent's handlers are real.
func newAction(id, nodeID string) object {
	return object{
		"id": id, "nodeId": nodeID, "actionName": contract.NodeActionNameServeZoneServiceUpdate,
		"status": pending, "requestedAt": contract.MillisOf(time.Now()),
	}
}

// action is what the controller knows of an action, and what the agent has done with it.
type action struct {
	entry  object
	listed bool // a check can list it again after it has left pending
	status contract.NodeActionStatus

	unrunnable bool // the agent must post failed
	ignored    bool // it must post nothing

	claimID                  string
	claimed, granted, called bool // it posted running; that was accepted; the handler began
	reposted                 bool // it posted its result after that had been recorded
	result                   contract.NodeActionStatus
}

func (a *action) waiting() bool { return a.status == pending && !a.unrunnable && !a.ignored }

// actionTable is the controller's side of "Actions" in docs/protocol.md. It judges every post and every run
// of a handler as it arrives, in every check.
type actionTable struct {
	mu      sync.Mutex
	actions []*action
	busy    string // the action whose handler is running
}

// with calls f with the named action, or with one that was never offered.
func (t *actionTable) with(id string, f func(*action)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.actions, func(a *action) bool { return a.entry["id"] == id }); i >= 0 {
		f(t.actions[i])
	} else {
		f(&action{ignored: true})
	}
}

func (t *actionTable) get(id string) (found action) {
	t.with(id, func(a *action) { found = *a })
	return found
}

// offer lists a new action, after change has had it, and returns its id.
func (s *harness) offer(change func(*action)) string {
	t := &s.actions
	t.mu.Lock()
	defer t.mu.Unlock()
	id := fmt.Sprint("action-", len(t.actions)+1)
	a := &action{entry: newAction(id, s.settings.NodeID), listed: true, status: pending}
	if change != nil {
		change(a)
	}
	t.actions = append(t.actions, a)
	return id
}

func (t *actionTable) withdraw(id string) { t.with(id, func(a *action) { a.listed = false }) }
func (t *actionTable) relist(id string)   { t.with(id, func(a *action) { a.listed = true }) }

// cancel fails an action, as an operator would.
func (t *actionTable) cancel(id string) {
	t.with(id, func(a *action) { a.listed, a.status = false, failed })
}

func (t *actionTable) ended(id string) bool {
	status := t.get(id).status
	return status == succeeded || status == failed
}

func (t *actionTable) list() (entries []object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, a := range t.actions {
		if a.listed {
			entries = append(entries, a.entry)
		}
	}
	return entries
}

// apply records a post, withdraws its action, and reports whether the post is accepted.
func (t *actionTable) apply(post contract.ActionResultRequest) (accepted bool) {
	t.with(post.ActionID, func(a *action) {
		if a.listed = false; a.status == pending || a.status == running {
			a.status = post.Status
		}
		accepted = a.status == post.Status
		a.granted = a.granted || a.status == running
	})
	return accepted
}

func (t *actionTable) judgePost(post contract.ActionResultRequest) (err error) {
	id, isClaim := post.ActionID, post.Status == running
	t.with(id, func(a *action) {
		open := a.status == pending || a.status == running
		switch {
		case id == decoyID && post.Status == failed: // it may take the fault for the entry's
		case a.ignored:
			err = fmt.Errorf("the agent posted %s for %s, which no valid reply listed as pending", post.Status, id)
		case isClaim && (a.called || a.result != ""):
			err = fmt.Errorf("the agent claimed %s again, after it had started or finished it", id)
		case isClaim && t.busy != "" && !a.unrunnable:
			err = fmt.Errorf("the agent claimed %s while the handler of %s was running", id, t.busy)
		case isClaim && !a.unrunnable && slices.ContainsFunc(t.actions[:slices.Index(t.actions, a)], (*action).waiting):
			err = fmt.Errorf("the agent claimed %s before it had started an action that is listed earlier", id)
		case post.Status == succeeded && a.unrunnable:
			err = fmt.Errorf("want status failed for %s, which the agent must not run", id)
		case post.Status == succeeded && !a.granted:
			err = fmt.Errorf("the agent ran %s, although no post of running had been accepted", id)
		case !isClaim && t.busy == id:
			err = fmt.Errorf("the agent posted a result for %s while its handler was running", id)
		case a.result != "" && post.Status != a.result:
			err = fmt.Errorf("status differs: the agent posted %s for %s, and now %s", a.result, id, post.Status)
		case open && a.claimed && post.ClaimID != a.claimID:
			err = fmt.Errorf("claimId differs: the agent claimed %s with %q, and now sends %q", id, a.claimID, post.ClaimID)
		case isClaim && post.ClaimID != "" && slices.ContainsFunc(t.actions, func(other *action) bool { return other != a && other.claimID == post.ClaimID }):
			err = fmt.Errorf("the claimId of %s was used for another action", id)
		case isClaim:
			a.claimed, a.claimID = true, post.ClaimID
		default:
			a.result, a.reposted = post.Status, a.result != "" && !open
		}
	})
	return err
}

func (t *actionTable) judgeRun(id string) (err error) {
	t.with(id, func(a *action) {
		switch {
		case a.unrunnable || a.ignored:
			err = fmt.Errorf("the agent started the handler of %.128q, which it must not run", id)
		case !a.granted:
			err = fmt.Errorf("the agent started the handler of %s, although no post of running had been accepted", id)
		case a.called || a.result != "":
			err = fmt.Errorf("the agent started the handler of %s after it had %s", id, cmp.Or(a.result, "run"))
		case t.busy != "":
			err = fmt.Errorf("the agent started the handler of %s while that of %s was running", id, t.busy)
		}
		a.called, t.busy = true, id
	})
	return err
}

// endHandler lets a handler return.
func (s *harness) endHandler(c *call, status int, output string) {
	s.actions.with(string(c.request.(handlerRun)), func(*action) { s.actions.busy = "" })
	c.answer(answer{status: status, header: map[string][]string{"Content-Type": {"text/plain; charset=utf-8"}}, body: []byte(output)})
}

package agentsuite

import (
	"slices"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	pending   = contract.NodeActionStatusPending
	running   = contract.NodeActionStatusRunning
	succeeded = contract.NodeActionStatusSucceeded
	failed    = contract.NodeActionStatusFailed
)

// actionTable is the controller's side of "Actions" in docs/protocol.md. A check decides what is listed,
// so an action can stay in the replies after it has left pending.
type actionTable struct {
	mu      sync.Mutex
	listed  []object
	status  map[string]contract.NodeActionStatus
	samples int
}

// offer adds actions to the replies. One that was never offered becomes pending.
func (t *actionTable) offer(actions ...object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.status == nil {
		t.status = map[string]contract.NodeActionStatus{}
	}
	for _, action := range actions {
		if id, ok := action["id"].(string); ok && t.status[id] == "" {
			t.status[id] = pending
		}
	}
	t.listed = append(t.listed, actions...)
}

// withdraw takes an action out of the replies.
func (t *actionTable) withdraw(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listed = slices.DeleteFunc(t.listed, func(action object) bool { return action["id"] == id })
}

func (t *actionTable) statusOf(id string) contract.NodeActionStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status[id]
}

// apply records a post, withdraws its action, and reports whether the post is accepted.
func (t *actionTable) apply(post contract.ActionResultRequest) bool {
	t.withdraw(post.ActionID)
	t.mu.Lock()
	defer t.mu.Unlock()
	if status := t.status[post.ActionID]; status != pending && status != running {
		return status == post.Status
	}
	t.status[post.ActionID] = post.Status
	return true
}

// cancel fails an action, as an operator would.
func (t *actionTable) cancel(id string) {
	t.apply(contract.ActionResultRequest{ActionID: id, Status: failed})
}

func (t *actionTable) sampleReply() object {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.samples++
	if len(t.listed) == 0 {
		return object{"accepted": true}
	}
	return object{"accepted": true, "pendingActions": slices.Clone(t.listed)}
}

func (t *actionTable) sampleCount() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.samples
}

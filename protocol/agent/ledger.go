package agent

import (
	"slices"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	// rememberedActions is how many actions a ledger remembers.
	rememberedActions = 1024

	// rememberedTexts is how many of the latest keep their whole text, which can take 256 KiB.
	rememberedTexts = 16
)

// result is how an action ended. It is zero until then.
type result struct {
	status contract.NodeActionStatus
	text   string
}

// ledger remembers which actions the agent is working on, and which it has started or finished. The second
// part matters when a controller loses its latest writes, and lists such an action as pending again.
type ledger struct {
	mu      sync.Mutex
	active  map[string]bool // queued or in progress
	history []*record       // oldest first
}

// record is an action that was started or finished.
type record struct {
	id       string
	result   result
	finished chan struct{} // closed when result is set
}

// take reports whether the agent should do j, and if so holds its id until release. A remembered action
// is taken only to post its result again.
func (l *ledger) take(j job) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.active[j.action.ID] || (j.repeat == result{} && l.find(j.action.ID) != nil) {
		return false
	}
	if l.active == nil {
		l.active = map[string]bool{}
	}
	l.active[j.action.ID] = true
	return true
}

func (l *ledger) release(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.active, id)
}

func (l *ledger) releaseAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.active)
}

// start remembers an action, so that it does not run again.
func (l *ledger) start(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.findOrAdd(id)
}

// finished returns a channel that is closed when a started action has a result.
func (l *ledger) finished(id string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.findOrAdd(id).finished
}

// finish remembers an action's result. As at the controller, the first one counts.
func (l *ledger) finish(id string, res result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.findOrAdd(id); r.result == (result{}) {
		r.result = res
		close(r.finished)
	}
}

// resultOf returns the remembered result of an action, or zero.
func (l *ledger) resultOf(id string) result {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.find(id); r != nil {
		return r.result
	}
	return result{}
}

func (l *ledger) find(id string) *record {
	if i := slices.IndexFunc(l.history, func(r *record) bool { return r.id == id }); i >= 0 {
		return l.history[i]
	}
	return nil
}

func (l *ledger) findOrAdd(id string) *record {
	if r := l.find(id); r != nil {
		return r
	}
	if len(l.history) == rememberedActions {
		l.history = slices.Delete(l.history, 0, 1)
	}
	if i := len(l.history) - rememberedTexts; i >= 0 {
		old := &l.history[i].result
		old.text = repairText(old.text, shortTextLength)
	}
	r := &record{id: id, finished: make(chan struct{})}
	l.history = append(l.history, r)
	return r
}

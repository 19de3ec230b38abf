package agent

import (
	"slices"
	"sync"
)

// rememberedActions is how many started actions a ledger knows again.
const rememberedActions = 1024

// ledger knows which action ids to ignore: those that the agent has in hand, and those that it has
// started. A controller refuses a second start by itself, unless it has lost its latest state.
type ledger struct {
	mu      sync.Mutex
	inHand  map[string]bool
	started []string // oldest first
}

// take reports whether id is new, and then holds it until it is released.
func (l *ledger) take(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inHand[id] || slices.Contains(l.started, id) {
		return false
	}
	if l.inHand == nil {
		l.inHand = map[string]bool{}
	}
	l.inHand[id] = true
	return true
}

func (l *ledger) markStarted(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.started) == rememberedActions {
		l.started = l.started[1:]
	}
	l.started = append(l.started, id)
}

func (l *ledger) release(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.inHand, id)
}

func (l *ledger) releaseAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.inHand)
}

package agent

import (
	"cmp"
	"errors"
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

// stage is how far an action has come. It is recorded before the step that it names, except for posted.
type stage string

const (
	claimed  stage = "claimed"  // running is being posted
	started  stage = "started"  // the handler is being called
	deferred stage = "deferred" // the handler has returned ErrStillRunning
	finished stage = "finished" // the result is being posted
	posted   stage = "posted"   // the controller has answered that
)

// result is how an action ended. It is zero until then.
type result struct {
	Status contract.NodeActionStatus `json:"status,omitempty"`
	Text   string                    `json:"text,omitempty"`
}

// record is what the agent knows of an action. Its JSON is an entry of the journal.
type record struct {
	ID      string                  `json:"id"`
	Name    contract.NodeActionName `json:"name,omitempty"`
	ClaimID string                  `json:"claimId,omitempty"`
	BootID  string                  `json:"bootId,omitempty"`
	Stage   stage                   `json:"stage"`
	result
}

func (r record) ended() bool { return r.Status != "" }

// errOvertaken reports that FinishAction has ended an action that was about to run.
var errOvertaken = errors.New("the action already has a result")

// ledger remembers the actions that the agent has taken, so that none runs twice and no result is lost. A
// method that returns the journal's error has still made its change in memory.
type ledger struct {
	mu      sync.Mutex
	active  map[string]bool // queued or in progress
	history []record        // oldest first
	journal *journal        // nil without a StateDir
	holders int             // calls of hold that are not released
	unsaved bool            // the last write of the journal failed
}

// hold locks and reads the journal, unless that has been done. It stays locked until every holder has released it.
func (l *ledger) hold() (release func(), err error) {
	if l.journal == nil {
		return func() {}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holders == 0 {
		if l.history, err = l.journal.open(); err != nil {
			return nil, err
		}
	}
	l.holders++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.holders--; l.holders == 0 {
			l.journal.close()
		}
	}, nil
}

// durable reports whether the next process would know all that this one does.
func (l *ledger) durable() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal != nil && !l.unsaved
}

// takeLeftOver begins a run. It takes only the actions whose result has not been posted, and returns their ids.
// Without a journal, a result that FinishAction alone has recorded is its caller's to post.
func (l *ledger) takeLeftOver() (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.active = map[string]bool{}
	for _, r := range l.history {
		if r.Stage != posted && (l.journal != nil || r.ClaimID != "") {
			ids, l.active[r.ID] = append(ids, r.ID), true
		}
	}
	return ids
}

// take reports whether the agent should queue an action, and if so holds its id until release. A remembered
// action is taken only to post its result again.
func (l *ledger) take(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.index(id); l.active[id] || (i >= 0 && !l.history[i].ended()) {
		return false
	}
	l.active[id] = true
	return true
}

func (l *ledger) release(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.active, id)
}

// get returns an action's record, or zero.
func (l *ledger) get(id string) record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.index(id); i >= 0 {
		return l.history[i]
	}
	return record{}
}

// advance records an action at a stage before finished. It returns errOvertaken if the action has ended.
func (l *ledger) advance(to record, s stage) error {
	var overtaken error
	to.Stage = s
	err := l.update(to.ID, func(r *record) {
		if r.ended() {
			overtaken = errOvertaken
		} else {
			*r = to
		}
	})
	return cmp.Or(overtaken, err)
}

// finish records an action's result. As at the controller, the first one counts.
func (l *ledger) finish(id string, res result) error {
	return l.update(id, func(r *record) {
		if !r.ended() {
			r.Stage, r.result = finished, res
		}
	})
}

// forget drops a claim that came to nothing.
func (l *ledger) forget(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = slices.DeleteFunc(l.history, func(r record) bool { return r.ID == id && r.Stage == claimed })
	return l.save()
}

// update changes an action's record, which it adds if there is none.
func (l *ledger) update(id string, change func(*record)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.index(id) < 0 {
		l.makeRoom()
		l.history = append(l.history, record{ID: id})
	}
	r := &l.history[l.index(id)]
	before := *r
	if change(r); *r == before && !l.unsaved {
		return nil
	}
	return l.save()
}

// makeRoom shortens and drops only what has been posted.
func (l *ledger) makeRoom() {
	if i := len(l.history) - rememberedTexts; i >= 0 && l.history[i].Stage == posted {
		l.history[i].Text = repairText(l.history[i].Text, shortTextLength)
	}
	if i := slices.IndexFunc(l.history, func(r record) bool { return r.Stage == posted }); i >= 0 && len(l.history) >= rememberedActions {
		l.history = slices.Delete(l.history, i, i+1)
	}
}

func (l *ledger) save() error {
	if l.journal == nil {
		return nil
	}
	err := l.journal.write(l.history)
	l.unsaved = err != nil
	return err
}

func (l *ledger) index(id string) int {
	return slices.IndexFunc(l.history, func(r record) bool { return r.ID == id })
}

package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/swarmpact/swarmpact/contract"
)

// queueLength is how many actions may wait in a queue. The rest stay pending and are listed again.
const queueLength = 64

// runner takes actions from the sampler. Those that need only a post have their own queue, so that they
// neither wait for a handler nor delay one.
type runner struct {
	*Agent
	handlers, results *queue
}

// queue works through its jobs one at a time.
type queue struct {
	*Agent
	jobs  chan job
	pause *backoff
}

// job is an action to run, unless it has ended or err is set.
type job struct {
	action contract.NodeAction
	err    error // why it cannot run, to be posted as its failure
}

func newRunner(a *Agent) *runner {
	newQueue := func() *queue {
		return &queue{Agent: a, jobs: make(chan job, queueLength), pause: newBackoff(firstPause, longestPause)}
	}
	return &runner{Agent: a, handlers: newQueue(), results: newQueue()}
}

// offer queues the actions of a reply, without blocking. It returns the error of an entry that has no id,
// and so cannot be reported to the controller.
func (r *runner) offer(reply SampleReply) (withoutID error) {
	var toRun, toPost []job
	for _, action := range reply.PendingActions {
		switch {
		case r.cfg.Actions[action.ActionName] == nil:
			toPost = append(toPost, job{action, fmt.Errorf("this agent has no handler for %q", action.ActionName)})
		case r.ledger.get(action.ID).ended():
			toPost = append(toPost, job{action: action})
		default:
			toRun = append(toRun, job{action: action})
		}
	}
	for _, entry := range reply.InvalidActions {
		if entry.ID == "" {
			withoutID = entry.Err
		} else {
			toPost = append(toPost, job{contract.NodeAction{ID: entry.ID}, fmt.Errorf("invalid action: %w", entry.Err)})
		}
	}
	r.handlers.add(toRun)
	r.results.add(toPost)
	return withoutID
}

// add stops at the first job that does not fit, so that none overtakes an older one. Only the sampler
// calls it.
func (q *queue) add(jobs []job) {
	for _, j := range jobs {
		if len(q.jobs) == cap(q.jobs) {
			return
		}
		if q.ledger.take(j.action.ID) {
			q.jobs <- j
		}
	}
}

// run resumes the actions that are left over, and then takes jobs. It returns when ctx ends, or between two
// actions once a shutdown has begun.
func (q *queue) run(ctx context.Context, leftOver ...string) {
	live := func() bool { return ctx.Err() == nil && q.stopping.Err() == nil }
	for _, id := range leftOver {
		if live() {
			q.resume(ctx, id)
			q.ledger.release(id)
		}
	}
	for live() {
		select {
		case <-ctx.Done():
		case <-q.stopping.Done():
		case j := <-q.jobs:
			if live() {
				q.work(ctx, j)
				q.ledger.release(j.action.ID)
			}
		}
	}
}

// work claims an action, calls its handler and posts the result. For a job with an error it only posts that.
func (q *queue) work(ctx context.Context, j job) {
	r := record{ID: j.action.ID, Name: j.action.ActionName, ClaimID: rand.Text(), BootID: q.cfg.BootID}
	err := q.ledger.advance(r, claimed)
	if errors.Is(err, errOvertaken) {
		q.logFor(r).Debug("posting a finished action's result again")
		if err := q.postResult(ctx, q.pause, q.ledger.get(r.ID), q.patience()); err != nil {
			q.logFor(r).Warn("a finished action is listed as pending, and its result was not recorded", "error", err.Error())
		}
		return
	}
	if err = cmp.Or(j.err, err); err == nil {
		if !q.claim(ctx, r) {
			return
		}
		err = q.ledger.advance(r, started)
	}
	switch {
	case err == nil:
		q.call(ctx, r, j.action)
	case !errors.Is(err, errOvertaken):
		q.end(r, "", err)
	}
	q.conclude(ctx, r.ID, err == nil)
}

// claim reports whether the controller has recorded the action as running, for this claim.
func (q *queue) claim(ctx context.Context, r record) bool {
	r.Status = contract.NodeActionStatusRunning
	err := cmp.Or(q.postStatus(ctx, q.pause, r, q.patience()), ctx.Err())
	if err == nil {
		return true
	}
	if errors.Is(err, ErrRefused) || q.ledger.journal == nil { // an unanswered claim may have been accepted
		q.noteUnsaved(r, q.ledger.forget(r.ID))
	}
	q.announce(r, ActionOutcome{Err: err})
	return false
}

// call runs the handler, and returns when the action has a result or the agent stops.
func (q *queue) call(ctx context.Context, r record, action contract.NodeAction) {
	q.logFor(r).Info("action started")
	output, err := protect(q.Agent, "the handler", func() (string, error) {
		return q.cfg.Actions[r.Name](context.WithValue(ctx, commandKey{}, q.commandOf(r)), action)
	})
	stoppedByReboot := err != nil && ctx.Err() != nil && r.Name == contract.NodeActionNameReboot && q.ledger.durable()
	if !errors.Is(err, ErrStillRunning) && !stoppedByReboot {
		q.end(r, output, err)
	} else if err := q.ledger.advance(r, deferred); !errors.Is(err, errOvertaken) {
		q.noteUnsaved(r, err)
		q.logFor(r).Info("action is still running; no other starts until it has ended")
		q.announce(r, ActionOutcome{Ran: true, Status: contract.NodeActionStatusRunning})
		q.await(ctx, r)
	}
}

// end logs and records an action's result.
func (q *queue) end(r record, output string, failure error) {
	switch panicked, isPanic := errors.AsType[*panicError](failure); {
	case failure == nil:
		q.logFor(r).Info("action succeeded")
	case isPanic:
		q.logFor(r).Error("action's handler panicked", "error", panicked.text, "stack", panicked.stack)
	default:
		q.logFor(r).Warn("action failed", "error", q.client.redact().text(failure.Error()))
	}
	q.noteUnsaved(r, q.ledger.finish(r.ID, q.newResult(output, failure)))
}

// conclude posts the recorded result and tells the application, unless there is none or FinishAction has posted it.
func (q *queue) conclude(ctx context.Context, id string, ran bool) {
	r := q.ledger.get(id)
	if r.Stage != finished {
		return
	}
	err := q.postResult(ctx, q.pause, r, q.patience())
	q.announce(r, ActionOutcome{Ran: ran, Status: r.Status, ResultText: r.Text, Err: err})
}

func (q *queue) announce(r record, outcome ActionOutcome) {
	outcome.ActionID, outcome.ActionName = r.ID, r.Name
	if outcome.Err != nil {
		q.logFor(r).Warn("the controller did not record the action's status", "ran", outcome.Ran, "error", outcome.Err.Error())
	}
	notify(q.cfg.OnAction, outcome)
}

// patience is closed when a post may be left to the next process.
func (q *queue) patience() <-chan struct{} {
	if !q.ledger.durable() {
		return nil
	}
	return q.handingOver.Done()
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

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

// job is an action to run, unless err or repeat is set.
type job struct {
	action contract.NodeAction
	err    error  // why it cannot run, to be posted as its failure
	repeat result // how it ended earlier, to be posted again; it takes precedence over err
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
	route := func(action contract.NodeAction, cannotRun error) {
		j := job{action: action, err: cannotRun, repeat: r.ledger.resultOf(action.ID)}
		if j.err == nil && j.repeat == (result{}) {
			toRun = append(toRun, j)
		} else {
			toPost = append(toPost, j)
		}
	}
	for _, action := range reply.PendingActions {
		if r.cfg.Actions[action.ActionName] == nil {
			route(action, fmt.Errorf("this agent has no handler for %q", action.ActionName))
		} else {
			route(action, nil)
		}
	}
	for _, entry := range reply.InvalidActions {
		if entry.ID == "" {
			withoutID = entry.Err
		} else {
			route(contract.NodeAction{ID: entry.ID}, fmt.Errorf("invalid action: %w", entry.Err))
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
		if q.ledger.take(j) {
			q.jobs <- j
		}
	}
}

// run returns when ctx ends, or between two jobs once a shutdown has begun.
func (q *queue) run(ctx context.Context) {
	for {
		j, ok := receive(ctx, q.stopping, q.jobs)
		if !ok {
			return
		}
		log := q.log.With("action", q.client.redact().text(j.action.ID), "name", j.action.ActionName)
		if j.repeat != (result{}) {
			q.postAgain(ctx, log, j)
			continue
		}
		outcome := q.work(ctx, log, j)
		q.ledger.release(j.action.ID)
		if outcome.Err != nil {
			log.Warn("the controller did not record the action's status", "ran", outcome.Ran, "error", outcome.Err.Error())
		}
		notify(q.cfg.OnAction, outcome)
		if outcome.Status == contract.NodeActionStatusRunning {
			receive(ctx, q.stopping, q.ledger.finished(j.action.ID))
		}
	}
}

// receive waits for c. It reports false if either context is done, even when c is ready too.
func receive[T any](ctx, stopping context.Context, c <-chan T) (value T, ok bool) {
	select {
	case <-ctx.Done():
	case <-stopping.Done():
	case value = <-c:
	}
	return value, ctx.Err() == nil && stopping.Err() == nil
}

func (q *queue) postAgain(ctx context.Context, log *slog.Logger, j job) {
	defer q.ledger.release(j.action.ID)
	log.Debug("posting a finished action's result again")
	if err := q.postStatus(ctx, q.pause, j.action.ID, j.repeat); err != nil {
		log.Warn("a finished action is listed as pending, and its result was not recorded", "error", err.Error())
	}
}

// work claims an action, calls its handler and posts the result. For a job with an error it only posts that.
func (q *queue) work(ctx context.Context, log *slog.Logger, j job) ActionOutcome {
	id := j.action.ID
	outcome := ActionOutcome{ActionID: id, ActionName: j.action.ActionName}
	output, failure := "", j.err
	if failure == nil {
		claimErr := q.postStatus(ctx, q.pause, id, result{status: contract.NodeActionStatusRunning})
		if outcome.Err = cmp.Or(claimErr, ctx.Err()); outcome.Err != nil {
			return outcome
		}
		q.ledger.start(id)
		log.Info("action started")
		outcome.Ran = true
		output, failure = protect(q.Agent, "the handler", func() (string, error) { return q.cfg.Actions[j.action.ActionName](ctx, j.action) })
	}
	switch panicked, isPanic := errors.AsType[*panicError](failure); {
	case errors.Is(failure, ErrStillRunning):
		log.Info("action is still running; no other starts until it is finished")
		outcome.Status = contract.NodeActionStatusRunning
		return outcome
	case failure == nil:
		log.Info("action succeeded")
	case isPanic:
		log.Error("action's handler panicked", "error", panicked.text, "stack", panicked.stack)
	case ctx.Err() == nil: // otherwise the handler was only interrupted
		log.Warn("action failed", "error", q.client.redact().text(failure.Error()))
	}
	res := q.newResult(output, failure)
	q.ledger.finish(id, res)
	outcome.Status, outcome.ResultText = res.status, res.text
	outcome.Err = q.postStatus(ctx, q.pause, id, res)
	return outcome
}

package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/swarmpact/swarmpact/contract"
)

// laneLength is how many actions may wait in a lane. The rest stay pending and are listed again.
const laneLength = 64

// runner takes actions from the sampler. Those that cannot run have a lane of their own, so that neither
// kind waits for the other.
type runner struct {
	*Agent
	runnable, hopeless *lane
}

// lane works through its jobs one at a time.
type lane struct {
	*Agent
	jobs  chan job
	pause *backoff
}

// job is an action to run or, when it has a flaw, to report as failed.
type job struct {
	action contract.NodeAction
	flaw   error
}

func newRunner(a *Agent) *runner {
	newLane := func() *lane {
		return &lane{Agent: a, jobs: make(chan job, laneLength), pause: newBackoff(longestPause)}
	}
	return &runner{Agent: a, runnable: newLane(), hopeless: newLane()}
}

// offer queues the actions that are new, without blocking. It returns the flaw of an entry that has no
// id, and so cannot be reported.
func (r *runner) offer(reply SampleReply) (nameless error) {
	var runnable, hopeless []job
	for _, action := range reply.PendingActions {
		if r.cfg.Actions[action.ActionName] == nil {
			hopeless = append(hopeless, job{action, fmt.Errorf("this agent has no handler for %q", action.ActionName)})
		} else {
			runnable = append(runnable, job{action: action})
		}
	}
	for _, entry := range reply.InvalidActions {
		if entry.ID == "" {
			nameless = entry.Err
		} else {
			hopeless = append(hopeless, job{contract.NodeAction{ID: entry.ID}, fmt.Errorf("invalid action: %w", entry.Err)})
		}
	}
	r.runnable.add(runnable)
	r.hopeless.add(hopeless)
	return nameless
}

// add stops at the first job that does not fit, so that none overtakes an older one. Only the sampler
// calls it.
func (l *lane) add(jobs []job) {
	for _, j := range jobs {
		if len(l.jobs) == cap(l.jobs) {
			return
		}
		if l.ledger.take(j.action.ID) {
			l.jobs <- j
		}
	}
}

func (l *lane) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case j := <-l.jobs:
			log := l.log.With("action", l.client.redact.text(j.action.ID), "name", j.action.ActionName)
			outcome := l.work(ctx, log, j)
			l.ledger.release(j.action.ID)
			if outcome.Err != nil {
				log.Warn("action's status not recorded", "ran", outcome.Ran, "error", outcome.Err.Error())
			}
			notify(l.cfg.OnAction, outcome)
		}
	}
}

func (l *lane) work(ctx context.Context, log *slog.Logger, j job) ActionOutcome {
	outcome := ActionOutcome{ActionID: j.action.ID, ActionName: j.action.ActionName}
	output, failure := "", j.flaw
	if failure == nil {
		claim := l.postStatus(ctx, l.pause, j.action.ID, contract.NodeActionStatusRunning, "")
		if outcome.Err = cmp.Or(claim, ctx.Err()); outcome.Err != nil {
			return outcome
		}
		l.ledger.markStarted(j.action.ID)
		log.Info("action started")
		outcome.Ran = true
		output, failure = l.handle(ctx, log, j.action)
	}
	switch {
	case failure == nil:
		log.Info("action succeeded")
	case ctx.Err() == nil: // otherwise the handler was stopped, as by the reboot that it started
		log.Warn("action failed", "error", l.client.redact.text(failure.Error()))
	}
	outcome.Status, outcome.ResultText = l.result(output, failure)
	outcome.Err = l.postStatus(ctx, l.pause, j.action.ID, outcome.Status, outcome.ResultText)
	return outcome
}

func (l *lane) handle(ctx context.Context, log *slog.Logger, action contract.NodeAction) (output string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("action's handler panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	return l.cfg.Actions[action.ActionName](ctx, action)
}

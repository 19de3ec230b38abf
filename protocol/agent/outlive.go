package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	// pollInterval is how often the agent looks at a detached command.
	pollInterval = 100 * time.Millisecond

	// askInterval is how often it asks whether the controller still waits for a deferred action.
	askInterval = time.Minute
)

// resume ends an action that the previous process or call of Run left unfinished, without running it.
func (q *queue) resume(ctx context.Context, id string) {
	r := q.ledger.get(id)
	c := q.commandOf(r)
	_, commandEnded := c.poll()
	switch bootsKnown := r.Name == contract.NodeActionNameReboot && r.BootID != "" && q.cfg.BootID != ""; {
	case r.ended():
	case r.Stage == claimed:
		q.end(r, "", errors.New("the agent stopped before it started the action"))
	case bootsKnown && r.BootID != q.cfg.BootID:
		q.end(r, "rebooted", nil)
	case bootsKnown && commandEnded:
		q.end(r, c.read(), errors.New("the agent restarted, but the machine did not"))
	case r.Stage == started && !c.exists():
		q.end(r, "", errors.New("interrupted: the agent stopped while the action ran"))
	default:
		q.await(ctx, r)
	}
	q.conclude(ctx, id, false)
}

// await returns when an action that has outlived its handler has a result, or when the agent stops.
func (q *queue) await(ctx context.Context, r record) {
	c, leave := q.commandOf(r), q.stopping
	var poll <-chan time.Time
	if c.exists() {
		poll = time.Tick(pollInterval)
		if r.Name != contract.NodeActionNameReboot {
			leave = q.handingOver // after Retire, no next process would post the result
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(leave, cancel)()

	for ask := time.Tick(askInterval); ctx.Err() == nil && !q.ledger.get(r.ID).ended(); {
		select {
		case <-ctx.Done():
		case <-q.finishedByCall:
		case <-ask:
			response, err := q.client.SendClaimedResult(ctx, r.ID, r.ClaimID, contract.NodeActionStatusRunning, "")
			if err == nil && !response.Accepted {
				q.end(r, c.read(), errors.New("outcome unknown: the controller has stopped waiting for the action"))
			}
		case <-poll:
			switch status, ended := c.poll(); {
			case !ended:
			case r.Name == contract.NodeActionNameReboot && (status <= 0 || status > 128): // the shutdown may have killed it
				poll = nil
			case status == 0:
				q.end(r, c.read(), nil)
			case status == noStatus:
				q.end(r, c.read(), errors.New("interrupted: the command ended without leaving its exit status"))
			default:
				q.end(r, c.read(), fmt.Errorf("exit status %d", status))
			}
		}
	}
}

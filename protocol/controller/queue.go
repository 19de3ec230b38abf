package controller

import (
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	maxOpenActions     = 100
	maxFinishedActions = 100
)

// queue is one node's actions at one instant, and the changes made to them.
type queue struct {
	now     contract.Millis
	open    []contract.NodeAction // pending and running, oldest first
	history []string              // the ids of finished ones, in the order in which they ended
	changes []contract.NodeAction // each action as it was after each change
}

func (q *queue) index(actionID string) int {
	return slices.IndexFunc(q.open, func(a contract.NodeAction) bool { return a.ID == actionID })
}

// find returns an action that is open or has just finished, or nil.
func (q *queue) find(actionID string) *contract.NodeAction {
	for _, action := range slices.Concat(q.open, q.changes) {
		if action.ID == actionID {
			return &action
		}
	}
	return nil
}

func (q *queue) add(action contract.NodeAction) contract.NodeAction {
	action.RequestedAt = q.now
	q.open, q.changes = append(q.open, action), append(q.changes, action)
	return action
}

func (q *queue) start(action contract.NodeAction, text string) contract.NodeAction {
	action.Status, action.StartedAt, action.ResultText = contract.NodeActionStatusRunning, new(q.now), text
	q.open[q.index(action.ID)], q.changes = action, append(q.changes, action)
	return action
}

func (q *queue) finish(action contract.NodeAction, status contract.NodeActionStatus, text string, at contract.Millis) contract.NodeAction {
	action.Status, action.FinishedAt, action.ResultText = status, &at, text
	i := q.index(action.ID)
	q.open = slices.Delete(q.open, i, i+1)
	q.history, q.changes = append(q.history, action.ID), append(q.changes, action)
	return action
}

// expire fails each overdue action, as of the moment when it fell due.
func (q *queue) expire(cfg *Config) {
	for _, action := range slices.Clone(q.open) {
		due, text := action.RequestedAt.Add(cfg.PendingTimeout), resultNeverStarted
		if action.StartedAt != nil {
			due, text = action.StartedAt.Add(cfg.RunningTimeout), resultOutcomeUnknown
		}
		if due <= q.now {
			q.finish(action, contract.NodeActionStatusFailed, text, due)
		}
	}
}

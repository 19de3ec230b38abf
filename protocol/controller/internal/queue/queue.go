package queue

import (
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// The result texts of actions that the controller ends.
const (
	resultCancelled      = "cancelled"
	resultNeverStarted   = "never started"
	resultOutcomeUnknown = "outcome unknown"
)

// queue is one node's actions at one instant, and the changes made to them. Result texts can be large, so
// the lists leave them out; see [queue.withText].
type queue struct {
	nodeID   string
	now      contract.Millis
	open     []record.Action   // pending and running, oldest first
	finished []record.Action   // in the order in which they ended
	texts    map[string]string // the result texts that were read or set, by action id
	changes  []record.Action   // each action as it was after each change, with its text

	version int64 // of the open record
}

func indexOf(actions []record.Action, actionID string) int {
	return slices.IndexFunc(actions, func(a record.Action) bool { return a.ID == actionID })
}

// find returns a copy of an action, or nil.
func (q *queue) find(actionID string) *record.Action {
	for _, actions := range [...][]record.Action{q.open, q.finished} {
		if i := indexOf(actions, actionID); i >= 0 {
			return new(actions[i])
		}
	}
	return nil
}

// withText returns the action with its result text, if that was read.
func (q *queue) withText(action record.Action) record.Action {
	action.ResultText = q.texts[action.ID]
	return action
}

// all returns the finished actions and then the open ones, and reports whether all their texts were read.
func (q *queue) all() (actions []contract.NodeAction, complete bool) {
	complete = true
	for _, action := range slices.Concat(q.finished[q.excess():], q.open) {
		_, read := q.texts[action.ID]
		actions, complete = append(actions, q.withText(action).NodeAction), complete && (read || !record.HasText(&action))
	}
	return actions, complete
}

// excess returns how many of the oldest finished actions the next commit drops.
func (q *queue) excess() int { return max(0, len(q.finished)-record.MaxActions) }

func (q *queue) add(action record.Action) record.Action {
	action.RequestedAt = q.now
	q.open = append(q.open, action)
	return q.changed(action, "")
}

func (q *queue) start(action record.Action, text string) {
	action.Status, action.StartedAt = contract.NodeActionStatusRunning, new(q.now)
	q.open[indexOf(q.open, action.ID)] = action
	q.changed(action, text)
}

func (q *queue) finish(action record.Action, status contract.NodeActionStatus, text string, at contract.Millis) record.Action {
	action.Status, action.FinishedAt = status, &at
	i := indexOf(q.open, action.ID)
	q.open, q.finished = slices.Delete(q.open, i, i+1), append(q.finished, action)
	return q.changed(action, text)
}

// post applies a node's post, or returns why it is refused.
func (q *queue) post(actionID, claimID string, status contract.NodeActionStatus, text string) (refusal string) {
	action := q.find(actionID)
	switch {
	case action == nil:
		return ErrUnknownAction.Error()
	case action.Status == contract.NodeActionStatusPending:
		action.ClaimID = claimID
	case claimID != "" && action.ClaimID != "" && claimID != action.ClaimID:
		return "another claim has taken the action"
	case action.Status == status:
		return ""
	case action.FinishedAt != nil:
		return "the action has already " + string(action.Status)
	}
	if status == contract.NodeActionStatusRunning {
		q.start(*action, text)
	} else {
		q.finish(*action, status, text, q.now)
	}
	return ""
}

func (q *queue) changed(action record.Action, text string) record.Action {
	if q.texts == nil {
		q.texts = map[string]string{}
	}
	q.texts[action.ID] = text
	action.ResultText = text
	q.changes = append(q.changes, action)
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

// decodeQueue takes the text records of the actions in textsOf, in that order.
func decodeQueue(nodeID string, open, finished record.Record, textsOf []string, texts []record.Record) (q *queue, err error) {
	q = &queue{nodeID: nodeID, version: open.Version, texts: map[string]string{}}
	switch { // the two are written together
	case open.Version == 0 && finished.Version != 0:
		return nil, record.Damaged(open)
	case open.Version != 0 && finished.Version == 0:
		return nil, record.Damaged(finished)
	}
	if q.open, err = record.DecodeActions(open); err != nil {
		return nil, err
	}
	if q.finished, err = record.DecodeActions(finished); err != nil {
		return nil, err
	}
	for i, actionID := range textsOf {
		if action := q.find(actionID); action != nil && record.HasText(action) {
			text, err := record.DecodeText(texts[i])
			if err != nil {
				return nil, err
			}
			q.texts[actionID] = text
		}
	}
	return q, nil
}

// transaction returns the commit of the queue's changes.
func (q *queue) transaction() record.Transaction {
	dropped, kept := q.finished[:q.excess()], q.finished[q.excess():]
	tx := record.Transaction{
		Conditions: []record.Condition{{Key: record.OpenKey(q.nodeID), Version: q.version}},
		Puts:       []record.Record{record.Actions(record.OpenKey(q.nodeID), q.open), record.Actions(record.FinishedKey(q.nodeID), kept)},
	}
	for _, action := range slices.Concat(q.open, kept) {
		if record.HasText(&action) && indexOf(q.changes, action.ID) >= 0 {
			tx.Puts = append(tx.Puts, record.Text(record.TextKey(q.nodeID, action.ID), q.texts[action.ID]))
		}
	}
	for _, action := range dropped {
		tx.Deletes = append(tx.Deletes, record.TextKey(q.nodeID, action.ID))
	}
	return tx
}

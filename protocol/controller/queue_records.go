package controller

import (
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

// A cluster's actions share one partition, so that one Get serves the samples of many nodes. A node has a
// record of its unfinished actions, which is all that a sample reads, a record of its finished ones, and a
// record for the result text of each action that is not pending. Every commit rewrites the first, so its
// version changes whenever any of them does. The keys are unambiguous because no id has a slash.

func actionPartition(clusterID string) string { return "actions/" + clusterID }
func openKey(nodeID string) string            { return nodeID + "/open" }
func finishedKey(nodeID string) string        { return nodeID + "/finished" }
func textKey(nodeID, actionID string) string  { return nodeID + "/text/" + actionID }

// decodeQueue takes the text records of the actions in textsOf, in that order.
func decodeQueue(nodeID string, open, finished Record, textsOf []string, texts []Record) (q *queue, err error) {
	q = &queue{nodeID: nodeID, version: open.Version}
	switch { // the two are written together
	case open.Version == 0 && finished.Version != 0:
		return nil, damaged(open)
	case open.Version != 0 && finished.Version == 0:
		return nil, damaged(finished)
	}
	if q.open, err = decodeActions(open); err != nil {
		return nil, err
	}
	if q.finished, err = decodeActions(finished); err != nil {
		return nil, err
	}
	for i, actionID := range textsOf {
		if action := q.find(actionID); action != nil && hasText(action) {
			text, err := decodeText(texts[i])
			if err != nil {
				return nil, err
			}
			put(&q.texts, actionID, text)
		}
	}
	return q, nil
}

// transaction returns the commit of the queue's changes.
func (q *queue) transaction() Transaction {
	dropped, kept := q.finished[:q.excess()], q.finished[q.excess():]
	tx := Transaction{
		Conditions: []Condition{{openKey(q.nodeID), q.version}},
		Puts:       []Record{actionsRecord(openKey(q.nodeID), q.open), actionsRecord(finishedKey(q.nodeID), kept)},
	}
	for _, action := range slices.Concat(q.open, kept) {
		if hasText(&action) && (q.fromFormat1 || indexOf(q.changes, action.ID) >= 0) {
			tx.Puts = append(tx.Puts, textRecord(textKey(q.nodeID, action.ID), q.texts[action.ID]))
		}
	}
	for _, action := range dropped {
		tx.Deletes = append(tx.Deletes, textKey(q.nodeID, action.ID))
	}
	return tx
}

// hasText reports whether the action has a text record, which may hold an empty text.
func hasText(a *contract.NodeAction) bool { return a.Status != contract.NodeActionStatusPending }

// How an action's payload is stored. Format 1 has only the first two.
const (
	storedNoPayload = iota
	storedDrainFirst
	storedNoDrain
	storedEmptyPayload
)

// absentTime stands for an optional time that is not set.
const absentTime = -1

// actionsRecord leaves out the result texts.
func actionsRecord(key string, actions []contract.NodeAction) Record {
	e := newEncoder(8 + 128*len(actions))
	e.int(int64(len(actions)))
	for _, a := range actions {
		e.string(a.ID)
		e.string(a.NodeID)
		e.string(string(a.ActionName))
		e.payload(a.Payload)
		e.string(string(a.Status))
		e.int(int64(a.RequestedAt))
		e.string(a.RequestedBy)
		e.optionalTime(a.StartedAt)
		e.optionalTime(a.FinishedAt)
	}
	return e.record(key)
}

// decodeActions returns result texts only from format 1, which has them inline.
func decodeActions(r Record) ([]contract.NodeAction, error) {
	if r.Version == 0 {
		return nil, nil
	}
	d := newDecoder(r)
	actions := make([]contract.NodeAction, min(d.length(), max(maxOpenActions, maxFinishedActions)))
	for i := range actions {
		a := &actions[i]
		a.ID = d.string()
		a.NodeID = d.string()
		a.ActionName = contract.NodeActionName(d.string())
		a.Payload = d.payload()
		a.Status = contract.NodeActionStatus(d.string())
		a.RequestedAt = contract.Millis(d.int())
		a.RequestedBy = d.string()
		a.StartedAt = d.optionalTime()
		a.FinishedAt = d.optionalTime()
		if d.format == 1 {
			a.ResultText = d.string()
		}
	}
	return actions, d.end()
}

func textRecord(key, text string) Record {
	e := newEncoder(16 + len(text))
	e.string(text)
	return e.record(key)
}

func decodeText(r Record) (string, error) {
	d := newDecoder(r)
	text := d.string()
	return text, d.end()
}

func (e *encoder) payload(p *contract.NodeActionPayload) {
	switch {
	case p == nil:
		e.int(storedNoPayload)
	case p.DrainFirst == nil:
		e.int(storedEmptyPayload)
	case *p.DrainFirst:
		e.int(storedDrainFirst)
	default:
		e.int(storedNoDrain)
	}
}

func (d *decoder) payload() *contract.NodeActionPayload {
	switch stored := d.int(); stored {
	case storedNoPayload:
		return nil
	case storedEmptyPayload:
		return &contract.NodeActionPayload{}
	default:
		return &contract.NodeActionPayload{DrainFirst: new(stored == storedDrainFirst)}
	}
}

func (e *encoder) optionalTime(t *contract.Millis) {
	if t == nil {
		e.int(absentTime)
	} else {
		e.int(int64(*t))
	}
}

func (d *decoder) optionalTime() *contract.Millis {
	if t := d.int(); t != absentTime {
		return new(contract.Millis(t))
	}
	return nil
}

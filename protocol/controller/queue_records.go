package controller

import (
	"fmt"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

// Each node's actions have a partition of their own: one record of the unfinished ones, one of the ids of
// the finished ones, and one for each of those. Every commit rewrites the first, so its version stands
// for all.
const (
	openKey        = "open"
	historyKey     = "history"
	finishedPrefix = "finished/"

	// absent stands for an optional time that is not set.
	absent = -1
)

// actionPartition is unambiguous because no id has a slash.
func actionPartition(id Identity) string { return "actions/" + id.ClusterID + "/" + id.NodeID }

func (q *queue) transaction(openVersion int64) Transaction {
	excess := max(0, len(q.history)-maxFinishedActions)
	dropped, kept := q.history[:excess], q.history[excess:]
	history := newEncoder(32 * (1 + len(kept)))
	history.strings(kept)
	tx := Transaction{
		Conditions: []Condition{{openKey, openVersion}},
		Puts:       []Record{actionsRecord(openKey, q.open...), history.record(historyKey)},
	}
	for _, action := range q.changes {
		if action.FinishedAt != nil && slices.Contains(kept, action.ID) {
			tx.Puts = append(tx.Puts, actionsRecord(finishedPrefix+action.ID, action))
		}
	}
	for _, actionID := range dropped {
		tx.Deletes = append(tx.Deletes, finishedPrefix+actionID)
	}
	return tx
}

func actionsRecord(key string, actions ...contract.NodeAction) Record {
	e := newEncoder(2 + 128*len(actions))
	e.int(int64(len(actions)))
	for _, a := range actions {
		e.string(a.ID)
		e.string(a.NodeID)
		e.string(string(a.ActionName))
		var drainFirst int64
		if a.Payload != nil { // Enqueue gives a payload to no other action
			drainFirst = 1
		}
		e.int(drainFirst)
		e.string(string(a.Status))
		e.int(int64(a.RequestedAt))
		e.string(a.RequestedBy)
		e.optionalTime(a.StartedAt)
		e.optionalTime(a.FinishedAt)
		e.string(a.ResultText)
	}
	return e.record(key)
}

func decodeActions(r Record) ([]contract.NodeAction, error) {
	if r.Version == 0 {
		return nil, nil
	}
	d := newDecoder(r)
	actions := make([]contract.NodeAction, min(d.length(), maxOpenActions))
	for i := range actions {
		a := &actions[i]
		a.ID = d.string()
		a.NodeID = d.string()
		a.ActionName = contract.NodeActionName(d.string())
		if d.int() != 0 {
			a.Payload = &contract.NodeActionPayload{DrainFirst: new(true)}
		}
		a.Status = contract.NodeActionStatus(d.string())
		a.RequestedAt = contract.Millis(d.int())
		a.RequestedBy = d.string()
		a.StartedAt = d.optionalTime()
		a.FinishedAt = d.optionalTime()
		a.ResultText = d.string()
	}
	return actions, d.end()
}

func decodeHistory(r Record) ([]string, error) {
	if r.Version == 0 {
		return nil, nil
	}
	d := newDecoder(r)
	ids := d.strings()
	return ids, d.end()
}

// decodeAllActions returns the finished actions of a partition and then the open ones.
func decodeAllActions(records []Record) ([]contract.NodeAction, error) {
	byKey := make(map[string]Record, len(records))
	for _, r := range records {
		byKey[r.Key] = r
	}
	history, err := decodeHistory(byKey[historyKey])
	if err != nil {
		return nil, err
	}
	var all []contract.NodeAction
	for _, actionID := range history {
		finished, err := decodeActions(byKey[finishedPrefix+actionID])
		if err != nil {
			return nil, err
		}
		if len(finished) == 0 {
			return nil, fmt.Errorf("%w: %q is missing", ErrStoredFormat, finishedPrefix+actionID)
		}
		all = append(all, finished...)
	}
	open, err := decodeActions(byKey[openKey])
	if err != nil {
		return nil, err
	}
	return append(all, open...), nil
}

func (e *encoder) optionalTime(t *contract.Millis) {
	if t == nil {
		e.int(absent)
	} else {
		e.int(int64(*t))
	}
}

func (d *decoder) optionalTime() *contract.Millis {
	if t := d.int(); t != absent {
		return new(contract.Millis(t))
	}
	return nil
}

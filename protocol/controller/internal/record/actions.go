package record

import "github.com/swarmpact/swarmpact/contract"

// A cluster's actions share one partition, so that one Get serves the samples of many nodes. A node has a
// record of its unfinished actions, which is all that a sample reads, a record of its finished ones, and a
// record for the result text of each action that is not pending. Every commit rewrites the first, so its
// version changes whenever any of them does. The keys are unambiguous because no id has a slash.

// ActionPartition names the partition of a cluster's actions.
func ActionPartition(clusterID string) string { return "actions/" + clusterID }

// OpenKey names the record of a node's unfinished actions.
func OpenKey(nodeID string) string { return nodeID + "/open" }

// FinishedKey names the record of a node's finished actions.
func FinishedKey(nodeID string) string { return nodeID + "/finished" }

// TextKey names the record of an action's result text.
func TextKey(nodeID, actionID string) string { return nodeID + "/text/" + actionID }

// MaxActions is the most that one list of actions holds.
const MaxActions = 100

// Action is an action with the id of the claim that first changed it, if the node gave one.
type Action struct {
	contract.NodeAction
	ClaimID string
}

// HasText reports whether the action has a text record, which may hold an empty text.
func HasText(a *Action) bool { return a.Status != contract.NodeActionStatusPending }

// How an action's payload is stored. Format 1 has only the first two.
const (
	storedNoPayload = iota
	storedDrainFirst
	storedNoDrain
	storedEmptyPayload
)

// absentTime stands for an optional time that is not set.
const absentTime = -1

// Actions encodes a list of actions, without their result texts.
func Actions(key string, actions []Action) Record {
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
		e.string(a.ClaimID)
	}
	return e.record(key)
}

// DecodeActions reads a list of actions. An absent record is an empty list.
func DecodeActions(r Record) ([]Action, error) {
	if r.Version == 0 {
		return nil, nil
	}
	d := newDecoder(r)
	actions := make([]Action, min(d.length(), MaxActions))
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
		if d.format >= 3 {
			a.ClaimID = d.string()
		}
	}
	return actions, d.end()
}

// Text encodes a result text.
func Text(key, text string) Record {
	e := newEncoder(16 + len(text))
	e.string(text)
	return e.record(key)
}

// DecodeText reads a result text.
func DecodeText(r Record) (string, error) {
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

package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

// Format 1 gives each node's actions a partition of their own. Such a queue counts while the node has no
// record in its cluster's action partition, and moves there with its first change.
const (
	format1OpenKey        = "open"
	format1HistoryKey     = "history"
	format1FinishedPrefix = "finished/"
)

func format1Partition(id Identity) string { return actionPartition(id.ClusterID) + "/" + id.NodeID }

// readFormat1Queue fills an empty queue from the node's own partition, if there is one.
func (c *Controller) readFormat1Queue(ctx context.Context, id Identity, q *queue) error {
	records, err := c.store.list(ctx, format1Partition(id))
	if err == nil && len(records) > 0 {
		err = q.decodeFormat1(records)
	}
	return inPartition(format1Partition(id), err)
}

func (q *queue) decodeFormat1(records []Record) (err error) {
	find := func(key string) Record {
		if i := slices.IndexFunc(records, func(r Record) bool { return r.Key == key }); i >= 0 {
			return records[i]
		}
		return Record{Key: key}
	}
	history := newDecoder(find(format1HistoryKey))
	finishedIDs := history.strings()
	if err := history.end(); err != nil {
		return err
	}
	for _, actionID := range finishedIDs {
		record := find(format1FinishedPrefix + actionID)
		actions, err := decodeActions(record)
		if err != nil {
			return err
		}
		if len(actions) != 1 || actions[0].ID != actionID {
			return damaged(record)
		}
		q.finished = append(q.finished, actions[0])
	}
	if q.open, err = decodeActions(find(format1OpenKey)); err != nil {
		return err
	}
	for _, actions := range [...][]contract.NodeAction{q.open, q.finished} {
		for i := range actions {
			put(&q.texts, actions[i].ID, actions[i].ResultText)
			actions[i].ResultText = ""
		}
	}
	q.fromFormat1 = true
	return nil
}

func (c *Controller) deleteFormat1Queue(ctx context.Context, id Identity) error {
	partition := format1Partition(id)
	records, err := c.store.list(ctx, partition)
	if err != nil || len(records) == 0 {
		return inPartition(partition, err)
	}
	var tx Transaction
	for _, r := range records {
		tx.Deletes = append(tx.Deletes, r.Key)
	}
	return inPartition(partition, c.store.commit(ctx, partition, tx))
}

func (c *Controller) mayHaveFormat1(id Identity) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.noFormat1[id]
}

// moveFormat1Queue is for the sample of a node that has no record in its cluster's action partition. If the
// node has a queue in format 1, it moves that and reports true.
//
// That read cannot be batched, so it is made once for each node in the life of a controller. When every
// slot is taken, as when a large fleet first reaches a controller, it is left to a later sample.
func (c *Controller) moveFormat1Queue(ctx context.Context, id Identity) (moved bool, err error) {
	if !c.mayHaveFormat1(id) {
		return false, nil
	}
	select {
	case c.queueSlots <- struct{}{}:
		defer func() { <-c.queueSlots }()
	default:
		return false, nil
	}
	q := &queue{nodeID: id.NodeID}
	if err := c.readFormat1Queue(ctx, id, q); err != nil {
		return false, err
	}
	if q.fromFormat1 {
		if err = c.commitQueue(ctx, id, q); errors.Is(err, ErrConflict) {
			err = nil // another call has moved it
		}
		return true, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noFormat1[id] = true
	return false, nil
}

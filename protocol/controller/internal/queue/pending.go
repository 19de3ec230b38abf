package queue

import (
	"context"
	"errors"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Pending returns a node's pending actions, oldest first. Calls for one cluster that overlap share one read.
func (c *Queues) Pending(ctx context.Context, id Node) (pending []contract.NodeAction, err error) {
	open, err := c.openActions(ctx, id)
	for _, action := range open {
		if action.Status == contract.NodeActionStatusPending {
			pending = append(pending, action)
		}
	}
	return pending, err
}

// openActions returns a node's unfinished actions, without their texts. It reads one record, in a batch,
// unless an action is overdue.
func (c *Queues) openActions(ctx context.Context, id Node) ([]contract.NodeAction, error) {
	partition := record.ActionPartition(id.ClusterID)
	open, err := c.openRecords.Do(ctx, partition, record.OpenKey(id.NodeID))
	if err != nil {
		return nil, err
	}
	now, err := c.cfg.Now()
	if err != nil {
		return nil, err
	}
	if open.Version == 0 {
		if moved, err := c.upgrade(ctx, id); err != nil || !moved {
			return nil, err
		}
	} else {
		q := &queue{now: contract.MillisOf(now)}
		if q.open, err = record.DecodeActions(open); err != nil {
			return nil, record.InPartition(partition, err)
		}
		if q.expire(&c.cfg); len(q.changes) == 0 {
			return q.open, nil
		}
	}
	q, err := c.editQueue(ctx, id, nil, func(*queue) {})
	if err != nil {
		return nil, err
	}
	return q.open, nil
}

// getRecords answers each call with the record of its key.
func (c *Queues) getRecords(ctx context.Context, partition string, calls []*batcher.Call[string, record.Record]) error {
	keys := make([]string, len(calls))
	for i, call := range calls {
		keys[i] = call.In
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	records, err := c.cfg.Store.Get(ctx, partition, keys)
	if errors.Is(err, record.ErrFormat) && len(keys) > 1 {
		// The store refuses some record. Halving the batch finds it, so that only its own node suffers.
		for half := range slices.Chunk(calls, (len(calls)+1)/2) {
			if err := c.getRecords(ctx, partition, half); err != nil {
				return err
			}
		}
		return nil
	}
	if err != nil && !errors.Is(err, record.ErrFormat) {
		return record.InPartition(partition, err)
	}
	for _, call := range calls {
		if err != nil {
			call.Answer(record.Record{}, record.InPartition(partition, err))
			continue
		}
		i, _ := slices.BinarySearch(keys, call.In)
		call.Answer(records[i], nil)
	}
	return nil
}

func (c *Queues) isUpgraded(id Node) bool {
	_, ok := c.upgraded.Load(id)
	return ok
}

// upgrade calls [record.UpgradeActions] for a sample. That read cannot be batched, so it is made once for each
// node. When every slot is taken, as when a large fleet first reaches a controller, it is left to a later sample.
func (c *Queues) upgrade(ctx context.Context, id Node) (found bool, err error) {
	if c.isUpgraded(id) {
		return false, nil
	}
	select {
	case c.queueSlots <- struct{}{}:
		defer func() { <-c.queueSlots }()
	default:
		return false, nil
	}
	if found, err = record.UpgradeActions(ctx, c.cfg.Store, id.ClusterID, id.NodeID); err == nil {
		c.upgraded.Store(id, true)
	}
	return found, err
}

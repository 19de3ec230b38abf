package queue

import (
	"context"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Pending returns a node's pending actions, oldest first. Calls for one cluster that overlap share one read.
func (c *Queues) Pending(ctx context.Context, id Node) (pending []contract.NodeAction, err error) {
	open, err := c.openActions(ctx, id)
	for _, action := range open {
		if action.Status == contract.NodeActionStatusPending {
			pending = append(pending, action.NodeAction)
		}
	}
	return pending, err
}

// openActions returns a node's unfinished actions, without their texts. It reads one record, in a batch,
// unless an action is overdue.
func (c *Queues) openActions(ctx context.Context, id Node) ([]record.Action, error) {
	partition := record.ActionPartition(id.ClusterID)
	open, err := c.cfg.Reader.Get(ctx, partition, record.OpenKey(id.NodeID))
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

func (c *Queues) isUpgraded(id Node) bool {
	_, ok := c.upgraded.Load(id)
	return ok
}

// upgrade calls [record.UpgradeActions] for a sample. That read cannot be batched, so it is made once for each
// node. When maxCalls are under way, as when a large fleet first reaches a controller, it is left to a later sample.
func (c *Queues) upgrade(ctx context.Context, id Node) (found bool, err error) {
	if c.isUpgraded(id) {
		return false, nil
	}
	select {
	case c.upgrades <- struct{}{}:
		defer func() { <-c.upgrades }()
	default:
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, batcher.Timeout)
	defer cancel()
	if found, err = record.UpgradeActions(ctx, c.cfg.Store, id.ClusterID, id.NodeID); err == nil {
		c.upgraded.Store(id, true)
	}
	return found, err
}

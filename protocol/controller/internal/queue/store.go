package queue

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// editQueue reads a node's queue with the result texts of the given actions, fails its overdue actions,
// calls edit, and commits the changes. It may call edit several times.
func (c *Queues) editQueue(ctx context.Context, id Node, textsOf []string, edit func(*queue)) (*queue, error) {
	var q *queue
	err := c.withSlot(ctx, id.ClusterID, func(ctx context.Context) (err error) {
		if q, err = c.loadQueue(ctx, id, textsOf); err != nil {
			return err
		}
		if edit(q); len(q.changes) == 0 {
			return nil
		}
		partition := record.ActionPartition(id.ClusterID)
		return record.InPartition(partition, c.cfg.Store.Commit(ctx, partition, q.transaction()))
	})
	if err != nil {
		return nil, err
	}
	for _, action := range q.changes {
		c.cfg.OnChange(id, action.NodeAction)
	}
	return q, nil
}

// editAction is editQueue for one action. It passes edit that action, or nil, and returns what edit does.
// Overdue actions are failed even when edit returns an error.
func (c *Queues) editAction(ctx context.Context, id Node, actionID string, textsOf []string,
	edit func(*queue, *record.Action) (record.Action, error),
) (_ contract.NodeAction, refused error) {
	var action record.Action
	if _, err := c.editQueue(ctx, id, textsOf, func(q *queue) { action, refused = edit(q, q.find(actionID)) }); err != nil {
		return contract.NodeAction{}, err
	}
	return action.NodeAction, refused
}

// loadQueue returns the queue with its overdue actions failed, but does not commit that.
func (c *Queues) loadQueue(ctx context.Context, id Node, textsOf []string) (*queue, error) {
	q, err := c.readQueue(ctx, id, textsOf)
	if err == nil && q.version == 0 && !c.isUpgraded(id) {
		if _, err = record.UpgradeActions(ctx, c.cfg.Store, id.ClusterID, id.NodeID); err == nil {
			q, err = c.readQueue(ctx, id, textsOf) // even if it found nothing: another call may have moved it
		}
	}
	if err != nil {
		return nil, err
	}
	now, err := c.cfg.Now()
	if err != nil {
		return nil, err
	}
	q.now = contract.MillisOf(now)
	q.expire(&c.cfg)
	return q, nil
}

func (c *Queues) readQueue(ctx context.Context, id Node, textsOf []string) (*queue, error) {
	partition, keys := record.ActionPartition(id.ClusterID), []string{record.OpenKey(id.NodeID), record.FinishedKey(id.NodeID)}
	for _, actionID := range textsOf {
		keys = append(keys, record.TextKey(id.NodeID, actionID))
	}
	records, err := c.cfg.Store.Get(ctx, partition, keys)
	if err != nil {
		return nil, record.InPartition(partition, err)
	}
	q, err := decodeQueue(id.NodeID, records[0], records[1], textsOf, records[2:])
	return q, record.InPartition(partition, err)
}

// Delete deletes all of a node's action records, whether or not they can be read.
func (c *Queues) Delete(ctx context.Context, id Node) error {
	c.upgraded.Delete(id)
	partition := record.ActionPartition(id.ClusterID)
	return c.withSlot(ctx, id.ClusterID, func(ctx context.Context) error {
		if err := record.DeleteEarlierActions(ctx, c.cfg.Store, id.ClusterID, id.NodeID); err != nil {
			return err
		}
		tx := record.Transaction{Deletes: []string{record.OpenKey(id.NodeID), record.FinishedKey(id.NodeID)}}
		switch q, err := c.readQueue(ctx, id, nil); {
		case errors.Is(err, record.ErrFormat): // only a listing can find the texts
			records, err := c.cfg.Store.List(ctx, partition)
			if err != nil && !errors.Is(err, record.ErrFormat) {
				return record.InPartition(partition, err)
			}
			for _, r := range records {
				if strings.HasPrefix(r.Key, record.TextKey(id.NodeID, "")) {
					tx.Deletes = append(tx.Deletes, r.Key)
				}
			}
		case err != nil || q.version == 0:
			return err
		default:
			tx.Conditions = []record.Condition{{Key: record.OpenKey(id.NodeID), Version: q.version}}
			for _, action := range slices.Concat(q.open, q.finished) {
				tx.Deletes = append(tx.Deletes, record.TextKey(id.NodeID, action.ID))
			}
		}
		return record.InPartition(partition, c.cfg.Store.Commit(ctx, partition, tx))
	})
}

package controller

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// maxQueueCalls is how many calls may work on action queues at once. Those calls are not batched, so
// without a bound an action for a whole fleet could take every connection to the store from the reports.
const maxQueueCalls = 8

// withQueueSlot runs attempt, and repeats it while it loses to another writer.
func (c *Controller) withQueueSlot(ctx context.Context, attempt func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.queueSlots <- struct{}{}:
		defer func() { <-c.queueSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := attempt()
	for losses := 1; errors.Is(err, ErrConflict) && losses < maxAttempts; losses++ {
		err = attempt()
	}
	return err
}

// editQueue reads a node's queue with the result texts of the given actions, fails its overdue actions,
// calls edit, and commits the changes. It may call edit several times.
func (c *Controller) editQueue(ctx context.Context, id Identity, textsOf []string, edit func(*queue)) (*queue, error) {
	var q *queue
	err := c.withQueueSlot(ctx, func() (err error) {
		if q, err = c.loadQueue(ctx, id, textsOf); err != nil {
			return err
		}
		if edit(q); len(q.changes) == 0 {
			return nil
		}
		return c.commitQueue(ctx, id, q)
	})
	if err != nil {
		return nil, err
	}
	if c.cfg.OnAction != nil {
		for _, action := range q.changes {
			c.cfg.OnAction(id, action)
		}
	}
	return q, nil
}

// editAction is editQueue for one action. It passes edit that action, or nil, and returns what edit does.
// Overdue actions are failed even when edit returns an error.
func (c *Controller) editAction(ctx context.Context, id Identity, actionID string, textsOf []string,
	edit func(*queue, *contract.NodeAction) (contract.NodeAction, error),
) (action contract.NodeAction, refused error) {
	if err := errors.Join(id.check(), checkID("action", actionID)); err != nil {
		return contract.NodeAction{}, err
	}
	if _, err := c.editQueue(ctx, id, textsOf, func(q *queue) { action, refused = edit(q, q.find(actionID)) }); err != nil {
		return contract.NodeAction{}, err
	}
	return action, refused
}

// loadQueue returns the queue with its overdue actions failed, but does not commit that.
func (c *Controller) loadQueue(ctx context.Context, id Identity, textsOf []string) (*queue, error) {
	q, err := c.readQueue(ctx, id, textsOf)
	if err == nil && q.version == 0 && c.mayHaveFormat1(id) {
		if err = c.readFormat1Queue(ctx, id, q); err == nil && !q.fromFormat1 {
			q, err = c.readQueue(ctx, id, textsOf) // another call may have moved it between the two reads
		}
	}
	if err != nil {
		return nil, err
	}
	now, err := c.now()
	if err != nil {
		return nil, err
	}
	q.now = contract.MillisOf(now)
	q.expire(&c.cfg)
	return q, nil
}

func (c *Controller) readQueue(ctx context.Context, id Identity, textsOf []string) (*queue, error) {
	partition, keys := actionPartition(id.ClusterID), []string{openKey(id.NodeID), finishedKey(id.NodeID)}
	for _, actionID := range textsOf {
		keys = append(keys, textKey(id.NodeID, actionID))
	}
	records, err := c.store.get(ctx, partition, keys...)
	if err != nil {
		return nil, inPartition(partition, err)
	}
	q, err := decodeQueue(id.NodeID, records[0], records[1], textsOf, records[2:])
	return q, inPartition(partition, err)
}

func (c *Controller) commitQueue(ctx context.Context, id Identity, q *queue) error {
	partition := actionPartition(id.ClusterID)
	if err := c.store.commit(ctx, partition, q.transaction()); err != nil {
		return inPartition(partition, err)
	}
	if q.fromFormat1 {
		_ = c.deleteFormat1Queue(ctx, id) // what is left is never read again, and Forget deletes it
	}
	return nil
}

// deleteActions deletes all of a node's action records, whether or not they can be read.
func (c *Controller) deleteActions(ctx context.Context, id Identity) error {
	partition := actionPartition(id.ClusterID)
	return c.withQueueSlot(ctx, func() error {
		if err := c.deleteFormat1Queue(ctx, id); err != nil {
			return err
		}
		tx := Transaction{Deletes: []string{openKey(id.NodeID), finishedKey(id.NodeID)}}
		switch q, err := c.readQueue(ctx, id, nil); {
		case errors.Is(err, ErrStoredFormat): // only a listing can find the texts
			records, err := c.store.list(ctx, partition)
			if err != nil && !errors.Is(err, ErrStoredFormat) {
				return inPartition(partition, err)
			}
			for _, r := range records {
				if strings.HasPrefix(r.Key, textKey(id.NodeID, "")) {
					tx.Deletes = append(tx.Deletes, r.Key)
				}
			}
		case err != nil || q.version == 0:
			return err
		default:
			tx.Conditions = []Condition{{openKey(id.NodeID), q.version}}
			for _, action := range slices.Concat(q.open, q.finished) {
				tx.Deletes = append(tx.Deletes, textKey(id.NodeID, action.ID))
			}
		}
		return inPartition(partition, c.store.commit(ctx, partition, tx))
	})
}

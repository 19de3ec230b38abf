package controller

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
)

// openActions returns a node's unfinished actions. It runs for every sample, so it reads one record
// unless something is overdue.
func (c *Controller) openActions(ctx context.Context, id Identity) ([]contract.NodeAction, error) {
	if err := id.check(); err != nil {
		return nil, err
	}
	partition := actionPartition(id)
	records, err := c.get(ctx, partition, openKey)
	if err != nil {
		return nil, inPartition(partition, err)
	}
	q, err := c.loadQueue(records[0], Record{})
	if err != nil {
		return nil, inPartition(partition, err)
	}
	if len(q.changes) > 0 {
		if q, err = c.editQueue(ctx, id, nil, func(*queue, []Record) error { return nil }); err != nil {
			return nil, err
		}
	}
	return q.open, nil
}

// editAction calls edit with the action of that id, or nil, and commits what it does to the queue. The
// edit may run several times. Overdue actions are failed even when it returns an error.
func (c *Controller) editAction(ctx context.Context, id Identity, actionID string,
	edit func(*queue, *contract.NodeAction) (contract.NodeAction, error),
) (contract.NodeAction, error) {
	if err := errors.Join(id.check(), checkID("action", actionID)); err != nil {
		return contract.NodeAction{}, err
	}
	var action contract.NodeAction
	var refused error
	_, err := c.editQueue(ctx, id, []string{finishedPrefix + actionID}, func(q *queue, extra []Record) error {
		finished, err := decodeActions(extra[0])
		if err != nil {
			return err
		}
		found := q.find(actionID)
		if len(finished) > 0 {
			found = &finished[0]
		}
		action, refused = edit(q, found)
		return nil
	})
	if err != nil {
		return contract.NodeAction{}, err
	}
	return action, refused
}

// editQueue reads a node's queue and the extra records, and commits the changes of expiry and of edit.
func (c *Controller) editQueue(ctx context.Context, id Identity, extra []string, edit func(*queue, []Record) error) (*queue, error) {
	var q *queue
	partition := actionPartition(id)
	err := retry(func() error {
		records, err := c.get(ctx, partition, append([]string{openKey, historyKey}, extra...)...)
		if err != nil {
			return err
		}
		if q, err = c.loadQueue(records[0], records[1]); err != nil {
			return err
		}
		if err := edit(q, records[2:]); err != nil || len(q.changes) == 0 {
			return err
		}
		return c.cfg.Store.Commit(ctx, partition, q.transaction(records[0].Version))
	})
	if err != nil {
		return nil, inPartition(partition, err)
	}
	if c.cfg.OnAction != nil {
		for _, action := range q.changes {
			c.cfg.OnAction(id, action)
		}
	}
	return q, nil
}

// loadQueue returns the queue with its overdue actions failed.
func (c *Controller) loadQueue(open, history Record) (*queue, error) {
	now, err := c.now()
	if err != nil {
		return nil, err
	}
	q := &queue{now: contract.MillisOf(now)}
	if q.open, err = decodeActions(open); err != nil {
		return nil, err
	}
	if q.history, err = decodeHistory(history); err != nil {
		return nil, err
	}
	q.expire(&c.cfg)
	return q, nil
}

func (c *Controller) dropActions(ctx context.Context, id Identity) error {
	partition := actionPartition(id)
	return inPartition(partition, retry(func() error {
		records, err := c.cfg.Store.List(ctx, partition)
		if err != nil || len(records) == 0 {
			return err
		}
		var tx Transaction
		for _, r := range records {
			tx.Conditions, tx.Deletes = append(tx.Conditions, Condition{r.Key, r.Version}), append(tx.Deletes, r.Key)
		}
		return c.cfg.Store.Commit(ctx, partition, tx)
	}))
}

// retry repeats an attempt for as long as it loses its commit, within bounds.
func retry(attempt func() error) error {
	err := attempt()
	for losses := 1; errors.Is(err, ErrConflict) && losses < maxAttempts; losses++ {
		err = attempt()
	}
	return err
}

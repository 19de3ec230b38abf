package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// SubmitSample passes a node's metrics sample to [Config.OnSample], even while the store is down, and
// answers with the node's pending actions. Samples of one cluster that overlap share one read of the store.
func (c *Controller) SubmitSample(ctx context.Context, id Identity, sample contract.NodeMetricsSample) (contract.MetricsSampleResponse, error) {
	if err := validate.Check(sample); err != nil {
		return contract.MetricsSampleResponse{}, invalid("sample: %w", err)
	}
	return c.sample(ctx, id, sample)
}

// sample is SubmitSample for a sample that is known to be valid.
func (c *Controller) sample(ctx context.Context, id Identity, sample contract.NodeMetricsSample) (contract.MetricsSampleResponse, error) {
	if err := id.check(); err != nil {
		return contract.MetricsSampleResponse{}, err
	}
	if c.cfg.OnSample != nil {
		c.cfg.OnSample(id, sample)
	}
	open, err := c.openActions(ctx, id)
	if err != nil {
		return contract.MetricsSampleResponse{}, err
	}
	response := contract.MetricsSampleResponse{Accepted: true}
	for _, action := range open {
		if action.Status == contract.NodeActionStatusPending {
			response.PendingActions = append(response.PendingActions, action)
		}
	}
	return response, nil
}

// openActions returns a node's unfinished actions, without their texts. It reads one record, in a batch,
// unless an action is overdue or in format 1.
func (c *Controller) openActions(ctx context.Context, id Identity) ([]contract.NodeAction, error) {
	partition := actionPartition(id.ClusterID)
	record, err := c.openRecords.do(ctx, partition, openKey(id.NodeID))
	if err != nil {
		return nil, err
	}
	now, err := c.now()
	if err != nil {
		return nil, err
	}
	if record.Version == 0 {
		if moved, err := c.moveFormat1Queue(ctx, id); err != nil || !moved {
			return nil, err
		}
	} else {
		q := &queue{now: contract.MillisOf(now)}
		if q.open, err = decodeActions(record); err != nil {
			return nil, inPartition(partition, err)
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
func (c *Controller) getRecords(ctx context.Context, partition string, calls []*call[string, Record]) error {
	keys := make([]string, len(calls))
	for i, call := range calls {
		keys[i] = call.in
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	records, err := c.store.get(ctx, partition, keys...)
	if errors.Is(err, ErrStoredFormat) && len(keys) > 1 {
		// The store refuses some record. Halving the batch finds it, so that only its own node suffers.
		for half := range slices.Chunk(calls, (len(calls)+1)/2) {
			if err := c.getRecords(ctx, partition, half); err != nil {
				return err
			}
		}
		return nil
	}
	if err != nil && !errors.Is(err, ErrStoredFormat) {
		return inPartition(partition, err)
	}
	for _, call := range calls {
		if err != nil {
			call.answer(Record{}, inPartition(partition, err))
			continue
		}
		i, _ := slices.BinarySearch(keys, call.in)
		call.answer(records[i], nil)
	}
	return nil
}

package controller

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Forget deletes a node's report, sessions and actions, even if they are damaged, and returns the target set
// without it. Forgetting an unknown node is not an error. The node keeps its enrolment and can report again;
// [Controller.Remove] is for good.
func (c *Controller) Forget(ctx context.Context, id Identity) (contract.TargetSet, error) {
	if err := id.check(); err != nil {
		return contract.TargetSet{}, err
	}
	if err := c.queues.Delete(ctx, queue.Node(id)); err != nil {
		return contract.TargetSet{}, err
	}
	forget := job{kind: forgetJob, nodeID: id.NodeID}
	result, err := c.jobs.Do(ctx, id.ClusterID, forget)
	if errors.Is(err, ErrStoredFormat) && c.deleteUnreadable(ctx, id.ClusterID, record.NodePrefix+id.NodeID) {
		result, err = c.jobs.Do(ctx, id.ClusterID, forget)
	}
	if err != nil {
		return contract.TargetSet{}, err
	}
	return cloneSet(result.derivation.set), nil
}

// deleteUnreadable deletes a record if it is so damaged that the partition cannot be read: the store refuses
// it, or it seems to be in a later format although the head is not. It reports whether it did.
//
// It also writes the refresh marker, so that a derivation which read the record earlier cannot commit.
func (c *Controller) deleteUnreadable(ctx context.Context, clusterID, key string) bool {
	partition := record.ClusterPartition(clusterID)
	parse := func(key string) error {
		records, err := c.store.Get(ctx, partition, []string{key})
		if err == nil {
			_, err = parseCluster(records)
		}
		return err
	}
	return parse(record.HeadKey) == nil && errors.Is(parse(key), ErrStoredFormat) &&
		c.store.Commit(ctx, partition, Transaction{Puts: []Record{record.Marker()}, Deletes: []string{key}}) == nil
}

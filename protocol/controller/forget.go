package controller

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
)

// Forget deletes everything that is stored for a node, including its sessions and its actions, and returns
// the target set without it. It also deletes records that are damaged. Forgetting an unknown node is not an
// error. Revoke the node's token first, or it will report again.
func (c *Controller) Forget(ctx context.Context, id Identity) (contract.TargetSet, error) {
	if err := id.check(); err != nil {
		return contract.TargetSet{}, err
	}
	if err := c.deleteActions(ctx, id); err != nil {
		return contract.TargetSet{}, err
	}
	c.mu.Lock()
	delete(c.noFormat1, id)
	c.mu.Unlock()
	forget := job{kind: forgetJob, nodeID: id.NodeID}
	result, err := c.jobs.do(ctx, id.ClusterID, forget)
	if errors.Is(err, ErrStoredFormat) && c.deleteUnreadable(ctx, id.ClusterID, nodePrefix+id.NodeID) {
		result, err = c.jobs.do(ctx, id.ClusterID, forget)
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
	partition := clusterPartition(clusterID)
	parse := func(key string) error {
		records, err := c.store.get(ctx, partition, key)
		if err == nil {
			_, err = parseCluster(records)
		}
		return err
	}
	return parse(headKey) == nil && errors.Is(parse(key), ErrStoredFormat) &&
		c.store.commit(ctx, partition, Transaction{Puts: []Record{markerRecord()}, Deletes: []string{key}}) == nil
}

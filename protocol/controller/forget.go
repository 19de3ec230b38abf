package controller

import (
	"context"
	"errors"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/tokens"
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

// Remove revokes an enrolled node's tokens and deletes all that is stored for it, even if that is damaged.
// It takes 5 seconds, because until then another controller could accept a report that brings the node back.
// Once it has begun, the node gets no new token or action. After any error but [ErrNotEnrolled], call it again.
func (c *Controller) Remove(ctx context.Context, id Identity) error {
	err := c.editEnrolled(ctx, id, func(e *record.Enrolment) error {
		e.TokenHashes, e.Removing = nil, true
		return nil
	})
	if errors.Is(err, ErrStoredFormat) { // it admits nobody, once the caches have read it again
		err = c.commitEnrolled(ctx, record.EnrolmentPartition, Transaction{})
	}
	if err != nil {
		return err
	}
	select {
	case <-time.After(tokens.RevocationDelay):
		return record.Retry(ctx, func(ctx context.Context) error { return c.finishRemove(ctx, id) })
	case <-ctx.Done():
		return ctx.Err()
	}
}

// finishRemove deletes a node's records, unless another Remove has done so: the id may be enrolled again by now.
// It reads the inventory first, because an Enroll writes there only after the old enrolment has gone.
func (c *Controller) finishRemove(ctx context.Context, id Identity) error {
	inventory, key := record.InventoryPartition(id.ClusterID), record.NodePrefix+id.NodeID
	deletion := func(read Record, readErr error) Transaction {
		if readErr != nil { // a damaged record may have no version
			return Transaction{Deletes: []string{key}}
		}
		return Transaction{Conditions: []Condition{{Key: key, Version: read.Version}}, Deletes: []string{key}}
	}
	entry, entryErr := c.reader.Get(ctx, inventory, key)
	if entryErr != nil && !errors.Is(entryErr, ErrStoredFormat) {
		return entryErr
	}
	e, enrolment, enrolmentErr := c.readEnrolment(ctx, id.NodeID)
	if !errors.Is(enrolmentErr, ErrStoredFormat) && (!e.Removing || e.ClusterID != id.ClusterID) {
		return enrolmentErr
	}
	if _, err := c.Forget(ctx, id); err != nil {
		return err
	}
	if err := c.commitEnrolled(ctx, inventory, deletion(entry, entryErr)); err != nil {
		return err
	}
	return c.commitEnrolled(ctx, record.EnrolmentPartition, deletion(enrolment, enrolmentErr))
}

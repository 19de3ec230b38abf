package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
	"github.com/swarmpact/swarmpact/validate"
)

// maxHeartbeatBytes bounds a stored heartbeat. A valid one can take many megabytes, which every call of Nodes
// and each of the node's next heartbeats would read, holding up the rest of its cluster.
const maxHeartbeatBytes = 256 << 10

// SubmitHeartbeat passes a node's heartbeat to [Config.OnHeartbeat]. If the node is enrolled, it then stores
// the heartbeat in place of the last, for [Controller.Nodes]. One of over 256 KiB is stored without its info.
func (c *Controller) SubmitHeartbeat(ctx context.Context, id Identity, metrics contract.NodeMetrics, info contract.NodeRuntimeInfo) error {
	if err := errors.Join(validate.Check(metrics), validate.Check(info)); err != nil {
		return invalid("heartbeat: %w", err)
	}
	return c.heartbeat(ctx, id, metrics, info)
}

// heartbeat is SubmitHeartbeat for a heartbeat that is known to be valid.
func (c *Controller) heartbeat(ctx context.Context, id Identity, metrics contract.NodeMetrics, info contract.NodeRuntimeInfo) error {
	now, err := c.now()
	if err := errors.Join(id.check(), err); err != nil {
		return err
	}
	if c.cfg.OnHeartbeat != nil {
		c.cfg.OnHeartbeat(id, metrics, info)
	}
	heartbeat := record.Heartbeat{ReceivedAt: contract.MillisOf(now), Metrics: &metrics, RuntimeInfo: &info}
	r := heartbeat.Record(id.NodeID)
	if len(r.Value) > maxHeartbeatBytes {
		c.cfg.Logger.WarnContext(ctx, "a heartbeat's runtime info is too large to store", "cluster", id.ClusterID, "node", id.NodeID, "bytes", len(r.Value))
		heartbeat.RuntimeInfo = nil
		r = heartbeat.Record(id.NodeID)
	}
	_, err = c.heartbeats.Do(ctx, record.InventoryPartition(id.ClusterID), r)
	return err
}

// storeHeartbeats replaces those of the calls' records that exist, so it never brings back a removed node.
func (c *Controller) storeHeartbeats(ctx context.Context, partition string, calls []*batcher.Call[Record, struct{}]) error {
	latest := map[string]Record{}
	for _, call := range calls {
		latest[call.In.Key] = call.In
	}
	return record.Retry(ctx, func(ctx context.Context) error {
		stored, refused, err := record.GetEach(ctx, c.store, partition, slices.Collect(maps.Keys(latest)))
		var tx Transaction
		for _, r := range stored {
			if r.Version != 0 {
				tx.Conditions = append(tx.Conditions, Condition{Key: r.Key, Version: r.Version})
			}
			if r.Version != 0 || refused[r.Key] != nil {
				tx.Puts = append(tx.Puts, latest[r.Key])
			}
		}
		if len(tx.Puts) == 0 {
			return err
		}
		return record.InPartition(partition, c.store.Commit(ctx, partition, tx))
	})
}

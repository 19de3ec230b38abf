package controller

import (
	"context"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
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
	pending, err := c.queues.Pending(ctx, queue.Node(id))
	if err != nil {
		return contract.MetricsSampleResponse{}, err
	}
	return contract.MetricsSampleResponse{Accepted: true, PendingActions: pending}, nil
}

package queue

import (
	"context"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// maxCalls is how many calls may work on one cluster's queues at once. Those calls are not batched, so without
// a bound an action for a whole fleet could take every connection to the store from the reports. Each cluster
// has its own, so that a partition that hangs holds up no other.
const maxCalls = 8

// slots is the semaphore of a cluster that has calls.
type slots struct {
	taken chan struct{}
	calls int // running or waiting
}

// withSlot runs attempt under [record.Retry], once the cluster has room for it.
func (c *Queues) withSlot(ctx context.Context, clusterID string, attempt func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	taken := c.countCalls(clusterID, +1)
	defer c.countCalls(clusterID, -1)
	select {
	case taken <- struct{}{}:
		defer func() { <-taken }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return record.Retry(ctx, attempt)
}

func (c *Queues) countCalls(clusterID string, change int) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.slots[clusterID]
	if s.taken == nil {
		s.taken = make(chan struct{}, maxCalls)
	}
	if s.calls += change; s.calls == 0 {
		delete(c.slots, clusterID)
	} else {
		c.slots[clusterID] = s
	}
	return s.taken
}

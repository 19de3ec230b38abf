package controller

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	defaultPendingTimeout = time.Hour
	defaultRunningTimeout = 6 * time.Hour

	// maxFirstGeneration leaves half of the wire's range for counting.
	maxFirstGeneration = 1 << 52

	// maxAttempts is how often one call may lose a commit before it gives up.
	maxAttempts = 32
)

// Config sets up a [Controller]. Every field is optional. Controllers that share a store should have the
// same spans, and clocks within 30 seconds of each other.
//
// A hook runs on the goroutine of the call that caused it, after any commit and before the answer, so it
// should be quick. Hooks may run at the same time, and may call the controller. One can be missed when a
// call fails after its commit went through.
type Config struct {
	// Store holds all state. The default is a new [MemoryStore].
	Store Store

	// FreshFor is how long a report counts. The default is 5 minutes.
	FreshFor time.Duration

	// FirstGeneration is the generation of a cluster that the store does not know, which is never-observed;
	// its first report begins the next one. When the store may
	// have been lost, as a MemoryStore is on every restart, a value above any that was handed out keeps
	// generations rising; the time in Unix milliseconds serves. It is at most 2^52.
	FirstGeneration int64

	// PendingTimeout is how long an action may wait to start. The default is 1 hour.
	PendingTimeout time.Duration

	// RunningTimeout is how long an action may run. The default is 6 hours.
	RunningTimeout time.Duration

	// Now is the clock. The default is time.Now.
	Now func() time.Time

	// Logger hears of HTTP requests that were refused or failed. With none, nothing is logged.
	Logger *slog.Logger

	// OnObservation is called for each observation that is accepted, replayed or rejected.
	OnObservation func(Identity, ObservationOutcome)

	// OnSample is called for each metrics sample. The controller keeps none.
	OnSample func(Identity, contract.NodeMetricsSample)

	// OnAction is called when an action is queued, and each time that its status changes.
	OnAction func(Identity, contract.NodeAction)
}

// Controller accepts observations, derives target sets and queues actions, for any number of clusters.
// It is safe for concurrent use. Its methods trust the [Identity] that they are given; [NewHandler] puts
// authentication in front of them.
//
// A method returns [ErrInvalid] for a bad argument. After an error of the store or the context, its change
// may or may not have been made.
type Controller struct {
	cfg Config // with the defaults filled in

	mu sync.Mutex
	// waiting has an entry for each cluster that has a worker, with the jobs that it has not yet taken.
	waiting map[string][]*job
}

// New returns a controller. It does not contact the store.
func New(cfg Config) (*Controller, error) {
	var freshErr, pendingErr, runningErr error
	cfg.FreshFor, freshErr = checkSpan("FreshFor", cfg.FreshFor, defaultFreshFor)
	cfg.PendingTimeout, pendingErr = checkSpan("PendingTimeout", cfg.PendingTimeout, defaultPendingTimeout)
	cfg.RunningTimeout, runningErr = checkSpan("RunningTimeout", cfg.RunningTimeout, defaultRunningTimeout)
	if err := cmp.Or(freshErr, pendingErr, runningErr); err != nil {
		return nil, err
	}
	if cfg.FirstGeneration < 0 || cfg.FirstGeneration > maxFirstGeneration {
		return nil, invalid("FirstGeneration must be from 0 to 2^52, not %d", cfg.FirstGeneration)
	}
	if cfg.Store == nil {
		cfg.Store = NewMemoryStore()
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	return &Controller{cfg: cfg, waiting: map[string][]*job{}}, nil
}

// TargetSet derives a cluster's target set. If that begins a new generation, it is stored before the set
// is returned. A cluster that nobody has reported to is never-observed. The call reads every node's state,
// and calls that overlap share the work.
func (c *Controller) TargetSet(ctx context.Context, clusterID string) (contract.TargetSet, error) {
	d, err := c.read(ctx, clusterID)
	if err != nil {
		return contract.TargetSet{}, err
	}
	return d.targetSet(), nil
}

// Explain is [Controller.TargetSet] with the working shown.
func (c *Controller) Explain(ctx context.Context, clusterID string) (Explanation, error) {
	d, err := c.read(ctx, clusterID)
	if err != nil {
		return Explanation{}, err
	}
	return d.explain(), nil
}

func (c *Controller) read(ctx context.Context, clusterID string) (*derivation, error) {
	if err := checkID("cluster", clusterID); err != nil {
		return nil, err
	}
	result, err := c.await(ctx, clusterID, &job{kind: readJob})
	return result.derivation, err
}

// Forget drops all that is kept of a node, its sessions and its actions included, and returns the target
// set without it. Forgetting an unknown node is not an error. Revoke the node's token first, or it will
// simply report again.
func (c *Controller) Forget(ctx context.Context, id Identity) (contract.TargetSet, error) {
	if err := id.check(); err != nil {
		return contract.TargetSet{}, err
	}
	if err := c.dropActions(ctx, id); err != nil {
		return contract.TargetSet{}, err
	}
	result, err := c.await(ctx, id.ClusterID, &job{kind: forgetJob, nodeID: id.NodeID})
	if err != nil {
		return contract.TargetSet{}, err
	}
	return result.derivation.targetSet(), nil
}

func (c *Controller) now() (time.Time, error) {
	now := c.cfg.Now()
	return now, checkClock(now)
}

func (c *Controller) get(ctx context.Context, partition string, keys ...string) ([]Record, error) {
	records, err := c.cfg.Store.Get(ctx, partition, keys)
	if err == nil && len(records) != len(keys) {
		err = fmt.Errorf("the store returned %d records for %d keys", len(records), len(keys))
	}
	return records, err
}

// inPartition says where an error of the store or of a record arose.
func inPartition(partition string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("partition %s: %w", partition, err)
}

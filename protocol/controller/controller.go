package controller

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/tokens"
)

const (
	defaultPendingTimeout = time.Hour
	defaultRunningTimeout = 6 * time.Hour
)

// Config sets up a [Controller]. Only Store is required. Controllers that share a store should have the
// same durations, and clocks within 30 seconds of each other.
//
// A hook runs on the goroutine of the call that caused it, after any commit and before the answer, so it
// should be quick. Hooks may run at the same time, and may call the controller. A hook is not called if
// the call fails after its commit succeeded, so do not use hooks as a record.
type Config struct {
	// Store holds all state. See package boltstore for a file, redisstore for Redis, and [NewMemoryStore] for tests.
	Store Store

	// FreshFor is how long a report stays fresh. Only fresh reports affect the target set. The default is
	// 5 minutes.
	FreshFor time.Duration

	// PendingTimeout is how long an action may wait to start. The default is 1 hour.
	PendingTimeout time.Duration

	// RunningTimeout is how long an action may run. The default is 6 hours.
	RunningTimeout time.Duration

	// Now is the clock. The default is time.Now.
	Now func() time.Time

	// Logger gets refused and failed HTTP requests, damaged records and panics of the store. The default
	// discards them.
	Logger *slog.Logger

	// OnObservation is called for each observation that is accepted, replayed or rejected.
	OnObservation func(Identity, ObservationOutcome)

	// OnSample is called for each metrics sample, before the store is read. Samples are not stored.
	OnSample func(Identity, contract.NodeMetricsSample)

	// OnAction is called when an action is queued, and each time that its status changes.
	OnAction func(Identity, contract.NodeAction)

	// OnHeartbeat is called for each heartbeat, before it is stored.
	OnHeartbeat func(Identity, contract.NodeMetrics, contract.NodeRuntimeInfo)

	// OnRefusal is called for each HTTP request that gets an error status. The Identity is zero unless the
	// request's token is valid.
	OnRefusal func(Identity, Refusal)
}

// Controller accepts observations, derives target sets and queues actions, for any number of clusters.
// It is safe for concurrent use. Its methods trust the [Identity] that they are given; [NewHandler] puts
// authentication in front of them.
//
// A method returns [ErrInvalid] for a bad argument. After an error of the store or the context, its change
// may or may not have been made.
type Controller struct {
	cfg   Config // with the defaults filled in
	store guardedStore

	grace, startedAt contract.Millis

	jobs       batcher.Batcher[job, jobResult]   // reports, reads and forgets, by cluster id
	heartbeats batcher.Batcher[Record, struct{}] // by partition
	reader     *record.Reader
	queues     *queue.Queues
	tokens     *tokens.Cache

	mu      sync.Mutex
	highest map[string]Generation // by cluster id; see remember
	turns   map[string]seenTurn   // by cluster id; see turnDeadline
	feeds   map[string]*feed      // by cluster id, while it is watched
}

// New returns a controller. It does not contact the store.
func New(cfg Config) (*Controller, error) {
	var freshErr, pendingErr, runningErr error
	cfg.FreshFor, freshErr = checkDuration("FreshFor", cfg.FreshFor, defaultFreshFor)
	cfg.PendingTimeout, pendingErr = checkDuration("PendingTimeout", cfg.PendingTimeout, defaultPendingTimeout)
	cfg.RunningTimeout, runningErr = checkDuration("RunningTimeout", cfg.RunningTimeout, defaultRunningTimeout)
	if err := cmp.Or(freshErr, pendingErr, runningErr); err != nil {
		return nil, err
	}
	if cfg.Store == nil {
		return nil, invalid("a Store is required: boltstore.Open keeps the state in a file, and NewMemoryStore until the process ends")
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	c := &Controller{
		cfg:       cfg,
		store:     guardedStore{cfg.Store, cfg.Logger},
		grace:     graceFor(cfg.FreshFor),
		startedAt: contract.MillisOf(cfg.Now()),
		turns:     map[string]seenTurn{},
		highest:   map[string]Generation{},
		feeds:     map[string]*feed{},
	}
	c.jobs.Run, c.jobs.Logger = c.runJobs, cfg.Logger
	c.heartbeats.Run, c.heartbeats.Logger = c.storeHeartbeats, cfg.Logger
	c.reader = record.NewReader(c.store, cfg.Logger)
	c.tokens = tokens.NewCache(c.store, cfg.Now, cfg.Logger)
	c.queues = queue.New(queue.Config{
		Store: c.store, Reader: c.reader, Now: c.now, PendingTimeout: cfg.PendingTimeout, RunningTimeout: cfg.RunningTimeout,
		OnChange: func(id queue.Node, action contract.NodeAction) {
			if cfg.OnAction != nil {
				cfg.OnAction(Identity(id), action)
			}
		},
	})
	return c, nil
}

// TargetSet derives a cluster's target set. If that begins a new generation, it is stored before the set
// is returned. If nobody has reported, the set is unavailable with the reason never-observed.
//
// The call reads every node's state, and calls that overlap share the work. To follow a set, use
// [Controller.Watch].
func (c *Controller) TargetSet(ctx context.Context, clusterID string) (contract.TargetSet, error) {
	d, err := c.read(ctx, clusterID)
	if err != nil {
		return contract.TargetSet{}, err
	}
	return cloneSet(d.set), nil
}

// Explain is like [Controller.TargetSet], but also reports why each node was included or excluded.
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
	result, err := c.jobs.Do(ctx, clusterID, job{kind: readJob})
	return result.derivation, err
}

func (c *Controller) now() (time.Time, error) {
	now := c.cfg.Now()
	return now, checkClock(now)
}

package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

const (
	pollInterval = 500 * time.Millisecond
	pollTimeout  = 5 * time.Second
)

// feed follows one cluster for all its watchers. Every set comes from the cluster's batches, which run one
// at a time, so generations arrive in order. The feed itself only decides when to ask for a derivation.
type feed struct {
	c           *Controller
	clusterID   string
	stop        context.CancelFunc
	subscribers int // guarded by c.mu

	mu    sync.Mutex
	state feedState
	keep  interval    // while it lasts, the watchers' set need not be renewed
	timer *time.Timer // fires at the end of idle

	// These describe the last derivation.
	derivedAt  contract.Millis
	generation Generation
	idle       interval // the part of keep in which the set cannot change by itself, so no derivation is needed
}

// feedState is the latest set and error of a feed. A watcher compares the counts with those that it last saw.
type feedState struct {
	set        contract.TargetSet // shared, so read-only
	err        error              // not nil if it came after the set
	sets, errs int64              // how many of each there have been
	changed    chan struct{}      // closed when the state changes
}

// startFeed keeps the values of ctx, but not its deadline.
func startFeed(ctx context.Context, c *Controller, clusterID string) *feed {
	f := &feed{c: c, clusterID: clusterID, state: feedState{changed: make(chan struct{})}, timer: time.NewTimer(pollInterval)}
	f.timer.Stop()
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	go f.run(ctx)
	return f
}

func (f *feed) run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	defer f.timer.Stop()
	for ctx.Err() == nil {
		var other <-chan time.Time
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			other = f.timer.C
		case <-f.timer.C:
			other = ticker.C
		}
		select {
		case <-other: // after a slow poll both are due, and one poll serves both
		default:
		}
		f.poll(ctx)
	}
}

// poll reads the head, and derives the set if the watchers' one may be out of date.
func (f *feed) poll(ctx context.Context) {
	h, err := f.readHead(ctx)
	if err == nil && f.needsDerivation(h) {
		_, err = f.c.read(ctx, f.clusterID) // the result arrives through update
	}
	if err != nil && ctx.Err() == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.publishError(err)
	}
}

// readHead returns the zero head for one that is absent or damaged. A derivation replaces a damaged one.
func (f *feed) readHead(ctx context.Context) (*head, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	partition := record.ClusterPartition(f.clusterID)
	records, err := f.c.store.Get(ctx, partition, []string{record.HeadKey})
	if err != nil {
		return nil, record.InPartition(partition, err)
	}
	h, err := decodeHead(records[0])
	if errors.Is(err, record.ErrDamaged) {
		return &head{}, nil
	}
	return h, record.InPartition(partition, err)
}

// needsDerivation reports whether the last read failed, the stored generation has changed, or time has passed
// a point at which the set may change or must be renewed.
func (f *feed) needsDerivation(h *head) bool {
	now := contract.MillisOf(f.c.cfg.Now())
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.generation.derivationTime(now)
	return f.state.err != nil || h.generation != f.generation || !f.idle.contains(t) ||
		f.derivedAt < h.steady.until && h.steady.until <= t // another controller may have accepted a report that expires sooner
}

// update publishes a derivation's set, unless the watchers hold one that is as good, and schedules the next.
func (f *feed) update(d *derivation) {
	now := f.c.cfg.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if d.snapshotErr != nil {
		f.publishError(record.InPartition(record.ClusterPartition(f.clusterID), d.snapshotErr))
		return
	}
	if f.state.err != nil || f.state.sets == 0 || d.generation.Number != f.generation.Number || !f.keep.contains(d.t) || d.set.FreshUntil < f.state.set.FreshUntil {
		f.keep = keepInterval(d)
		f.state.set, f.state.err = d.set, nil
		f.state.sets++
		f.wakeWatchers()
	}
	f.derivedAt, f.generation, f.idle = d.t, d.generation, d.unchanged.intersect(f.keep)
	f.timer.Reset(max(f.idle.until.Time().Sub(now), time.Millisecond))
}

// keepInterval returns how long watchers can keep a set: half of the time until it goes stale. While a
// node is silent that time halves with every renewal, so it has a lower bound. A report can still come
// at the last moment, so the set is also renewed just before it goes stale, and when it does.
func keepInterval(d *derivation) interval {
	if d.set.State != contract.TargetSetStateReady {
		return always()
	}
	shortest := max(min(millis(pollInterval), d.freshFor/16), 1)
	last := d.set.FreshUntil - shortest/10
	if last <= d.t {
		last = d.set.FreshUntil
	}
	return interval{d.t.Add(-contract.MaxFutureSkew), min(d.t+max((d.set.FreshUntil-d.t)/2, shortest), last)}
}

func (f *feed) publishError(err error) {
	f.state.err = err
	f.state.errs++
	f.wakeWatchers()
}

func (f *feed) wakeWatchers() {
	close(f.state.changed)
	f.state.changed = make(chan struct{})
}

func (f *feed) latest() feedState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

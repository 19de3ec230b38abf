package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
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
	news  news
	hold  interval    // while the watchers' set need not be renewed
	timer *time.Timer // fires at the end of quiet

	// These describe the last derivation.
	derivedAt          contract.Millis
	generation, stored Generation
	quiet              interval // the part of hold in which no report expires
}

// news is the latest that a feed has for its watchers.
type news struct {
	set        contract.TargetSet // shared, so read-only
	err        error              // not nil if it came after the set
	sets, errs int64              // how many of each there have been
	outdated   chan struct{}      // closed when there is later news
}

// startFeed keeps the values of ctx, but not its deadline.
func startFeed(ctx context.Context, c *Controller, clusterID string) *feed {
	f := &feed{c: c, clusterID: clusterID, news: news{outdated: make(chan struct{})}, timer: time.NewTimer(pollInterval)}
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
		select {
		case <-ctx.Done():
		case <-ticker.C:
			f.poll(ctx)
		case <-f.timer.C:
			f.poll(ctx)
		}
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
	partition := clusterPartition(f.clusterID)
	records, err := f.c.store.get(ctx, partition, headKey)
	if err != nil {
		return nil, inPartition(partition, err)
	}
	h, err := decodeHead(records[0])
	if errors.Is(err, errDamaged) {
		return &head{}, nil
	}
	return h, inPartition(partition, err)
}

func (f *feed) needsDerivation(h *head) bool {
	now := contract.MillisOf(f.c.cfg.Now())
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.generation.clock(now)
	return f.news.err != nil || h.generation != f.stored || !f.quiet.contains(t) ||
		f.derivedAt < h.steady.until && h.steady.until <= t // another controller may have accepted a report that expires sooner
}

func (f *feed) update(d *derivation, stored Generation) {
	unchanged, now := d.unchanged(), f.c.cfg.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if d.unreadable != nil {
		f.publishError(inPartition(clusterPartition(f.clusterID), d.unreadable))
		return
	}
	if f.news.err != nil || d.generation != f.generation || !f.hold.contains(d.t) || d.set.FreshUntil < f.news.set.FreshUntil {
		f.hold = holdInterval(d)
		f.news.set, f.news.err = d.set, nil
		f.news.sets++
		f.wakeWatchers()
	}
	f.derivedAt, f.generation, f.stored, f.quiet = d.t, d.generation, stored, unchanged.intersect(f.hold)
	f.timer.Reset(max(f.quiet.until.Time().Sub(now), time.Millisecond))
}

// holdInterval returns how long watchers can keep a set: half of the time until it goes stale. That halves
// again and again while a node is silent, so it has a lower bound.
func holdInterval(d *derivation) interval {
	if d.set.State != contract.TargetSetStateReady {
		return always()
	}
	shortest := max(min(millis(pollInterval), d.freshFor/16), 1)
	return interval{d.t.Add(-contract.MaxFutureSkew), d.t + max((d.set.FreshUntil-d.t)/2, shortest)}
}

func (f *feed) publishError(err error) {
	f.news.err = err
	f.news.errs++
	f.wakeWatchers()
}

func (f *feed) wakeWatchers() {
	close(f.news.outdated)
	f.news.outdated = make(chan struct{})
}

func (f *feed) latest() news {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.news
}

package controller

import (
	"context"
	"iter"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
)

// Watch yields a cluster's current target set, and then each new generation. A change arrives at once if this
// controller made it or a report expired, and within a second if another controller on the same store made it.
// About halfway to a ready set's FreshUntil, Watch yields the same generation again with its current FreshUntil,
// so a watcher of a healthy cluster always holds a fresh set.
//
// A slow watcher skips to the latest set and delays nobody. Each set is the watcher's own copy. All watchers
// of a cluster share one small read of the store every half second.
//
// An error of the store is yielded with a zero set, once for each read that fails. The watch goes on, and
// yields the current set when the store answers again. It ends when the loop or the context does, or after
// yielding [ErrInvalid] for a bad cluster id.
func (c *Controller) Watch(ctx context.Context, clusterID string) iter.Seq2[contract.TargetSet, error] {
	return func(yield func(contract.TargetSet, error) bool) {
		if err := checkID("cluster", clusterID); err != nil {
			yield(contract.TargetSet{}, err)
			return
		}
		f, unsubscribe := c.subscribe(ctx, clusterID)
		defer unsubscribe()
		defer context.AfterFunc(ctx, unsubscribe)() // the loop's body may be blocked

		f.poll(ctx) // so that the first set is current, not half a second old
		var last feedState
		if first := f.latest(); first.err != nil {
			last.sets = first.sets // a set from before the error is not the current one
		}
		for ctx.Err() == nil {
			switch n := f.latest(); {
			case n.sets != last.sets:
				if last.sets = n.sets; !yield(cloneSet(n.set), nil) {
					return
				}
			case n.errs != last.errs && n.err != nil:
				if last.errs = n.errs; !yield(contract.TargetSet{}, n.err) {
					return
				}
			default:
				select {
				case <-n.changed:
				case <-ctx.Done():
				}
			}
		}
	}
}

// subscribe returns a cluster's feed, which runs from its first subscriber until its last one leaves.
func (c *Controller) subscribe(ctx context.Context, clusterID string) (f *feed, unsubscribe func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f = c.feeds[clusterID]; f == nil {
		f = startFeed(ctx, c, clusterID)
		c.feeds[clusterID] = f
	}
	f.subscribers++
	return f, sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if f.subscribers--; f.subscribers == 0 {
			delete(c.feeds, clusterID)
			f.stop()
		}
	})
}

// notifyWatchers gives a finished derivation to the cluster's feed, if there is one.
func (c *Controller) notifyWatchers(d *derivation) {
	c.mu.Lock()
	f := c.feeds[d.clusterID]
	c.mu.Unlock()
	if f != nil {
		f.update(d)
	}
}

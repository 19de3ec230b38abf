package registry

import (
	"context"
	"errors"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// Sweep cleans up now. There is no need to call it: the processes that have
// sessions take turns to sweep, about once a lease between them.
//
// A sweep deletes the workers that expired at least three leases ago, corrupt
// records, and bindings that nothing refers to. If every bucket answered, it also
// deletes the metadata of clients that had no worker, and drains that ended over
// a day ago. It works in slices, so that other calls are not kept waiting.
func (r *Registry) Sweep(ctx context.Context) error {
	first, cancel := r.forOneCall(ctx)
	defer cancel()
	stored, err := r.refresh(first)
	if err != nil {
		return err
	}
	s := sweep{reg: r, now: r.now(), lease: r.longestLease(), clients: map[string]bool{}}
	for bucket := range r.Buckets() {
		err = errors.Join(err, s.cleanBucket(ctx, bucket))
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(s.forgetDrains(ctx, stored), s.forgetMetadata(ctx))
}

// sweepIfDue sweeps in the background if no process has for a lease. It returns a
// channel that is closed when that is over, or nil if it started nothing.
func (r *Registry) sweepIfDue() <-chan struct{} {
	if !r.isSweepDue(r.settings.Load()) || !r.sweeps.claim(r.clock.local(), r.timeout()) || r.sweeping.Swap(true) {
		return nil
	}
	return r.background(func(ctx context.Context) {
		defer r.sweeping.Store(false)
		won, err := r.takeTurn(ctx)
		if won {
			err = r.Sweep(ctx)
		}
		if err != nil {
			r.log.WarnContext(ctx, "registry: sweep failed", "error", err)
		}
	})
}

func inBackground(job func(context.Context)) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		job(context.Background())
	}()
	return done
}

// isSweepDue is also true if a wrong clock has put the last sweep in the future.
func (r *Registry) isSweepDue(s *format.Settings) bool {
	next := s.SweptAt + max(r.lease, s.Lease, s.LastLease)
	_, wrong := r.rewind(next)
	return wrong || r.now() >= next
}

// takeTurn reports whether this process is the one to sweep.
//
// Turns also time the filling of new buckets. A lease that is live at the end of
// a turn began during it, so its session has written the buckets that there were
// at the start.
func (r *Registry) takeTurn(ctx context.Context) (bool, error) {
	ctx, cancel := r.forOneCall(ctx)
	defer cancel()
	stored, err := r.refresh(ctx)
	if err != nil {
		return false, err
	}
	return r.changeSettings(ctx, stored, func(s *format.Settings) {
		if s.Buckets == 0 || !r.isSweepDue(s) {
			return
		}
		_, latest := r.clock.now()
		if s.SweptAt < latest.UnixMilli() {
			s.Filled = max(s.Filled, s.Filling)
		}
		s.Filling, s.LastLease, s.Lease, s.SweptAt = s.Buckets, s.Lease, r.lease, latest.UnixMilli()
	})
}

// sweep is one run of [Registry.Sweep]. It reads a hash with scan, decides here
// what looks stale, and hands that to prune or swap. The bucket changes meanwhile,
// so both check each item again, and what the scan missed waits for the next sweep.
type sweep struct {
	reg        *Registry
	now, lease int64
	clients    map[string]bool // that have a record on some bucket, deleted or not
}

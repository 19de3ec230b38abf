package registry

import (
	"context"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// Buckets returns the bucket count, as far as this process knows it.
func (r *Registry) Buckets() int { return int(r.buckets.Load()) }

// RaiseBuckets raises the bucket count of the whole registry to n, as starting a
// worker with a higher [Config.Buckets] does. It refuses a count below
// [Registry.Buckets], and waits at most a third of a lease for the backend.
//
// Every session fills the new buckets at its next heartbeat. Look-ups start to
// read them a lease or two later, when they have every live worker.
func (r *Registry) RaiseBuckets(n int) error {
	if n < r.Buckets() || n > format.MaxBuckets {
		return invalidf("buckets must be from %d to %d, not %d", r.Buckets(), format.MaxBuckets, n)
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout())
	defer cancel()
	stored, err := r.refresh(ctx)
	if err == nil {
		_, err = r.changeSettings(ctx, stored, func(s *format.Settings) { s.Buckets = max(s.Buckets, n) })
	}
	return err
}

// follow takes in settings that bucket 0 has.
func (r *Registry) follow(s format.Settings) {
	for n := r.buckets.Load(); n < int64(s.Buckets) && !r.buckets.CompareAndSwap(n, int64(s.Buckets)); {
		n = r.buckets.Load()
	}
	r.settings.Store(&s)
}

// longestLease is the longest lease that a running session may have.
func (r *Registry) longestLease() int64 {
	if s := r.settings.Load(); s != nil {
		return max(r.lease, s.Lease, s.LastLease)
	}
	return r.lease
}

var readSettings = onHash(ScriptClient, 0, format.SettingsHash, format.Current)

// refresh reads the settings and the time, however recent the last reading is.
func (r *Registry) refresh(ctx context.Context) (stored string, err error) {
	results, err := r.runAndAskTime(ctx, 0, readSettings)
	if stored = valueOf(results[0].Reply); err == nil {
		r.follow(format.ParseSettings(stored))
	}
	return stored, err
}

// changeSettings applies a change to the settings, which were last read as stored,
// and starts again if another process was quicker. It reports whether it wrote.
func (r *Registry) changeSettings(ctx context.Context, stored string, change func(*format.Settings)) (bool, error) {
	for {
		current := format.ParseSettings(stored)
		next := current
		if change(&next); next == current {
			r.follow(current)
			return false, nil
		}
		reply, err := r.run(ctx, onHash(ScriptSwap, 0, format.SettingsHash, format.Current, stored, next.String()))
		if err != nil {
			return false, err
		}
		if valueOf(reply) == stored {
			r.follow(next)
			return true, nil
		}
		stored = valueOf(reply)
	}
}

// join makes the settings cover this process's bucket count and lease. A session
// does so before each write, so it also puts back settings that Redis has lost.
func (r *Registry) join(ctx context.Context, stored string, hasWorkers bool) error {
	_, err := r.changeSettings(ctx, stored, func(s *format.Settings) {
		if s.Buckets == 0 {
			if last := r.settings.Load(); last != nil {
				*s = *last
			}
			if !hasWorkers { // there is nothing to copy or to sweep
				s.Filled, s.SweptAt = r.Buckets(), r.now()
			}
		}
		s.Buckets, s.Lease = max(s.Buckets, r.Buckets()), max(s.Lease, r.lease)
	})
	return err
}

// valueOf returns the one string of a reply, or "".
func valueOf(reply []string) string {
	if len(reply) == 0 {
		return ""
	}
	return reply[0]
}

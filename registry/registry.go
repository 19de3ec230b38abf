package registry

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const (
	defaultPrefix   = "swarmpact"
	defaultLeaseTTL = 30 * time.Second
	minLeaseTTL     = 10 * time.Millisecond
	maxLeaseTTL     = 24 * time.Hour
)

// Config sets up a [Registry]. Every field is optional.
type Config struct {
	// Backend holds the data. The default is a new [NewMemoryBackend].
	Backend Backend

	// Prefix begins every key, and keeps registries on one backend apart. It must
	// be a name, as [Registration] defines one, without braces. The default is
	// "swarmpact".
	Prefix string

	// Buckets is the least number of copies of the registry, at most 1,024. The
	// registry stores the highest count that a worker has asked for, and every
	// process follows that. The default is 1.
	Buckets int

	// LeaseTTL is how long a worker stays live after a heartbeat: whole
	// milliseconds, from 10 ms to 24 h. The default is 30 s.
	LeaseTTL time.Duration

	// HeartbeatInterval is the real time between a session's heartbeats, from
	// 1 ms to half of LeaseTTL. The default is a third of LeaseTTL.
	HeartbeatInterval time.Duration

	// Now is the clock for leases, quarantines and deadlines. It must be safe
	// for concurrent use. The default is the backend's clock, which on Redis is
	// that of the server that holds bucket 0, so that all processes agree. If
	// that server refuses TIME, the registry logs a warning and uses [time.Now].
	Now func() time.Time

	// Logger receives failures that no call returns, such as a missed heartbeat,
	// a failed sweep or a corrupt record. When nil, nothing is logged.
	Logger *slog.Logger
}

// Registry is one process's handle on the registry, as a worker, a gateway or
// both. It is safe for concurrent use, and needs no closing.
type Registry struct {
	backend  Backend
	prefix   string
	lease    int64 // milliseconds
	interval time.Duration
	clock    clock
	log      *slog.Logger
	buckets  atomic.Int64                    // that this process writes; it only rises
	settings atomic.Pointer[format.Settings] // as last read; nil before that
	verified atomic.Bool                     // the backend has run the scripts that sweeps need

	refreshes pacer    // of the settings and the time, by look-ups
	avoided   sync.Map // for a bucket, the local time until which look-ups do not start there

	sweeps     pacer
	sweeping   atomic.Bool
	background func(func(context.Context)) <-chan struct{} // starts a sweep
}

// New checks the settings and returns a registry. It does not call the backend.
func New(cfg Config) (*Registry, error) {
	lease := cmp.Or(cfg.LeaseTTL, defaultLeaseTTL)
	r := &Registry{
		backend:  cfg.Backend,
		prefix:   cmp.Or(cfg.Prefix, defaultPrefix),
		lease:    lease.Milliseconds(),
		interval: cmp.Or(cfg.HeartbeatInterval, lease/3),
		clock:    clock{local: cfg.Now, injected: cfg.Now != nil},
		log:      cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),

		background: inBackground,
	}
	if err := format.CheckName(r.prefix); err != nil {
		return nil, invalidf("prefix %v", err)
	}
	if strings.ContainsAny(r.prefix, "{}") {
		return nil, invalidf("prefix must not contain braces, because they choose the Redis Cluster slot")
	}
	if lease < minLeaseTTL || lease > maxLeaseTTL || lease%time.Millisecond != 0 {
		return nil, invalidf("lease TTL must be whole milliseconds from %v to %v, not %v", minLeaseTTL, maxLeaseTTL, lease)
	}
	if r.interval < time.Millisecond || r.interval > lease/2 {
		return nil, invalidf("heartbeat interval must be from 1ms to half the lease TTL, not %v", r.interval)
	}
	if cfg.Buckets < 0 || cfg.Buckets > format.MaxBuckets {
		return nil, invalidf("buckets must be from 1 to %d, not %d", format.MaxBuckets, cfg.Buckets)
	}
	r.buckets.Store(int64(max(cfg.Buckets, 1)))
	if r.backend == nil {
		r.backend = NewMemoryBackend()
	}
	if cfg.Now == nil {
		r.clock.local = time.Now
	}
	return r, nil
}

// timeout bounds a call that the registry makes by itself, so that a bucket that
// hangs leaves time for the others.
func (r *Registry) timeout() time.Duration { return time.Duration(r.lease) * time.Millisecond / 3 }

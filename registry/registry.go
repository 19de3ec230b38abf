package registry

import (
	"cmp"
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
	maxBuckets      = 1024
)

// Config sets up a [Registry]. Every field is optional.
type Config struct {
	// Backend holds the data. The default is a new [NewMemoryBackend].
	Backend Backend

	// Prefix begins every key, and keeps registries on one backend apart. It must
	// be a name, as [Registration] defines one, without braces. The default is
	// "swarmpact".
	Prefix string

	// Buckets is the number of copies of the registry that this process writes
	// and reads, at most 1,024. The default is 1. See [Registry.RaiseBuckets]
	// before changing it in a running system.
	Buckets int

	// LeaseTTL is how long a worker stays live after a heartbeat: whole
	// milliseconds, from 10 ms to 24 h. Give every process the same value. The
	// default is 30 s.
	LeaseTTL time.Duration

	// HeartbeatInterval is the real time between a session's heartbeats, from
	// 1 ms to half of LeaseTTL. The default is a third of LeaseTTL.
	HeartbeatInterval time.Duration

	// Now is the clock for leases, quarantines and deadlines. It must be safe
	// for concurrent use. The default is the backend's clock, which on Redis is
	// that of the server that holds bucket 0, so that all processes agree. If
	// that cannot be read, the registry logs a warning and uses [time.Now].
	Now func() time.Time

	// Logger receives failures that no call returns, such as a missed heartbeat,
	// a corrupt record or a worker with too few buckets. When nil, nothing is logged.
	Logger *slog.Logger
}

// Registry is one process's handle on the registry, as a worker, a gateway, a
// sweeper or all three. It is safe for concurrent use, and needs no closing.
type Registry struct {
	backend  Backend
	prefix   string
	lease    int64 // milliseconds
	interval time.Duration
	clock    clock
	log      *slog.Logger
	buckets  atomic.Int64
	avoided  sync.Map    // for a bucket, the local time until which look-ups do not start there
	hasSize  atomic.Bool // the backend is known to have ScriptSize
}

// New checks the settings and returns a registry. It does not call the backend.
func New(cfg Config) (*Registry, error) {
	lease := cmp.Or(cfg.LeaseTTL, defaultLeaseTTL)
	r := &Registry{
		backend:  cfg.Backend,
		prefix:   cmp.Or(cfg.Prefix, defaultPrefix),
		lease:    lease.Milliseconds(),
		interval: cmp.Or(cfg.HeartbeatInterval, lease/3),
		clock:    clock{local: cfg.Now, injected: cfg.Now != nil, maxAge: lease / 3},
		log:      cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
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
	r.buckets.Store(1)
	if err := r.RaiseBuckets(cmp.Or(cfg.Buckets, 1)); err != nil {
		return nil, err
	}
	if r.backend == nil {
		r.backend = NewMemoryBackend()
	}
	if cfg.Now == nil {
		r.clock.local = time.Now
	}
	return r, nil
}

// Buckets returns the number of buckets that this process uses.
func (r *Registry) Buckets() int { return int(r.buckets.Load()) }

// RaiseBuckets makes this process use n buckets. It refuses to use fewer than
// before. Sessions fill the new buckets at their next heartbeat.
//
// Look-ups use the new buckets at once, and find nothing in one that is not yet
// filled. So raise the count on workers and sweepers, wait one lease, and then
// raise it on gateways. A process that is both needs a Registry for each role.
func (r *Registry) RaiseBuckets(n int) error {
	for {
		current := r.buckets.Load()
		if int64(n) < current || n > maxBuckets {
			return invalidf("buckets must be from %d to %d, not %d", current, maxBuckets, n)
		}
		if r.buckets.CompareAndSwap(current, int64(n)) {
			return nil
		}
	}
}

func (r *Registry) now() int64 { return r.clock.now().UnixMilli() }

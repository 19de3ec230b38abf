package registry

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// LookupOptions adjusts [Registry.Lookup].
type LookupOptions struct {
	// IncludeDraining also returns workers that want no new work.
	IncludeDraining bool

	// Bucket is the one bucket to ask. When nil, a random bucket is asked, and
	// a second one if the first fails.
	Bucket *int
}

// Lookup returns the live workers that serve a namespace on a hostname, ordered
// by session ID. They all have the same env. It takes one round trip.
//
// Finding none is not an error. While the namespace is changing env, the error
// is a [*QuarantineError]. A corrupt record is left out and logged.
func (r *Registry) Lookup(ctx context.Context, hostname, namespace string, opts LookupOptions) ([]Worker, error) {
	hostname = lowerASCII(hostname)
	if err := format.CheckHostname(hostname); err != nil {
		return nil, invalidf("hostname %v", err)
	}
	if err := format.CheckNamespace(namespace); err != nil {
		return nil, invalidf("namespace %v", err)
	}
	field := hostname + namespace
	reply, err := r.readField(ctx, field, opts.Bucket)
	if err != nil || len(reply) < 2 {
		return nil, err
	}

	// The clock is read after the reply, so a slow one cannot revive a lease.
	now, env := r.now(), reply[0]
	if entry, _ := format.ParseEntry(reply[1]); now < entry.QuarantinedUntil {
		return nil, &QuarantineError{bindingOf(field, env, entry.Epoch), time.UnixMilli(entry.QuarantinedUntil)}
	}
	return r.workers(ctx, reply[2:], func(record format.Record) bool {
		return now < record.ExpiresAt && record.Env == env && record.Has(field) &&
			(opts.IncludeDraining || !record.Draining)
	}), nil
}

func (r *Registry) readField(ctx context.Context, field string, only *int) ([]string, error) {
	buckets := r.Buckets()
	if only != nil {
		if *only < 0 || *only >= buckets {
			return nil, invalidf("bucket must be from 0 to %d, not %d", buckets-1, *only)
		}
		return r.run(ctx, onBucket(ScriptLookup, *only, field))
	}
	first := rand.IntN(buckets)
	reply, err := r.run(ctx, onBucket(ScriptLookup, first, field))
	if err == nil || buckets == 1 || ctx.Err() != nil {
		return reply, err
	}
	r.log.WarnContext(ctx, "registry: look-up failed, asking another bucket", "error", err)
	second := (first + 1 + rand.IntN(buckets-1)) % buckets
	return r.run(ctx, onBucket(ScriptLookup, second, field))
}

// ListOptions adjusts [Registry.List].
type ListOptions struct {
	// IncludeExpired also returns workers whose lease has run out and that no
	// sweep has removed yet.
	IncludeExpired bool
}

// List returns every live worker on bucket 0, ordered by session ID, whether or
// not a look-up would route to it. It reads the whole bucket in one call, so
// keep it off the path of requests. A corrupt record is left out and logged.
func (r *Registry) List(ctx context.Context, opts ListOptions) ([]Worker, error) {
	reply, err := r.run(ctx, request{ScriptList, 0, []string{format.Workers}, nil})
	if err != nil {
		return nil, err
	}
	now := r.now()
	return r.workers(ctx, reply, func(record format.Record) bool {
		return opts.IncludeExpired || now < record.ExpiresAt
	}), nil
}

func (r *Registry) workers(ctx context.Context, texts []string, keep func(format.Record) bool) []Worker {
	workers := make([]Worker, 0, len(texts))
	for _, text := range texts {
		record, fault := format.ParseRecord(text)
		if fault != nil {
			r.log.WarnContext(ctx, "registry: skipped a corrupt record", "error", fault)
		} else if keep(record) {
			workers = append(workers, workerOf(record))
		}
	}
	return workers
}

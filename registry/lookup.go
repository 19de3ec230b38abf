package registry

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// LookupOptions adjusts [Registry.Lookup].
type LookupOptions struct {
	// IncludeDraining also returns workers that want no new work.
	IncludeDraining bool

	// Bucket is the one bucket to ask; bucket 0 answers for one that is not filled
	// yet. When nil, a random bucket is asked, and then others if it fails or is slow.
	Bucket *int
}

// Lookup returns the live workers that serve a namespace on a hostname, ordered
// by session ID. They all have the same env. It takes one round trip.
//
// The hostname and namespace must match a registration exactly, apart from the
// hostname's case. No port or final slash is removed, and a namespace does not
// match longer paths.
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

// ListOptions adjusts [Registry.List].
type ListOptions struct {
	// IncludeExpired also returns workers whose lease has run out and that no
	// sweep has removed yet.
	IncludeExpired bool
}

// List returns every live worker on bucket 0, ordered by session ID, whether or
// not a look-up would route to it. It reads the whole bucket in one call, which
// blocks Redis, so do not call it for each request. A corrupt record is left out
// and logged.
func (r *Registry) List(ctx context.Context, opts ListOptions) ([]Worker, error) {
	results, err := r.readWithTime(ctx, onHash(ScriptList, 0, format.Workers))
	if err != nil {
		return nil, err
	}
	now := r.now()
	return r.workers(ctx, results[0].Reply, func(record format.Record) bool {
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
	// Between sweeps a long list is in no order, and may have a session twice.
	slices.SortFunc(workers, func(a, b Worker) int { return strings.Compare(a.SessionID, b.SessionID) })
	return slices.CompactFunc(workers, func(a, b Worker) bool { return a.SessionID == b.SessionID })
}

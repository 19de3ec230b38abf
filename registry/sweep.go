package registry

import (
	"context"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// Sweep cleans every bucket of workers that expired three leases ago or more,
// of corrupt records, and of bindings that nothing refers to. If every bucket
// answered, it then deletes the metadata and drain of each client that had no
// worker, unless that drain is less than three leases old.
//
// Some process should sweep about once a lease; it is safe if several do. A
// sweep blocks each bucket for a time that grows with the number of workers.
func (r *Registry) Sweep(ctx context.Context) error {
	clock := []string{format.Digits(r.now()), format.Digits(r.lease)}
	requests := make([]request, r.Buckets())
	for bucket := range requests {
		requests[bucket] = onBucket(ScriptGC, bucket, clock...)
	}
	results, err := r.runAll(ctx, requests)
	if err != nil {
		return err
	}
	var seen []string
	for _, result := range results {
		seen = append(seen, result.Reply...)
	}
	slices.Sort(seen)
	hashes := []string{format.Workers, format.ClientConfig, format.ClientMetadata}
	_, err = r.run(ctx, request{ScriptForget, 0, hashes, slices.Concat(clock, slices.Compact(seen))})
	return err
}

package registry

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// maxWholeSweep is the size, in members of all its hashes, up to which a bucket
// is swept in one call.
const maxWholeSweep = 500

// Sweep deletes from every bucket the workers that expired at least three leases
// ago, corrupt records, and bindings that nothing refers to. If every bucket
// answered, it then deletes the metadata and drain of each client that had no
// worker, unless that drain is less than three leases old.
//
// It also logs a warning if a live worker is missing from the last bucket, or is
// on a bucket past it. Either means that some process has too few buckets.
//
// Some process should sweep about once a lease; it is safe if several do. A large
// bucket is swept in slices, so that other calls are not kept waiting.
func (r *Registry) Sweep(ctx context.Context) error {
	buckets := r.Buckets()
	sizes, err := r.measure(ctx, buckets)
	if len(sizes) == 0 {
		return err
	}
	s := sweep{reg: r, now: r.now(), clients: map[string]bool{}}
	if err := errors.Join(err, s.cleanBuckets(ctx, sizes)); err != nil {
		return err
	}
	if !r.hasSize.Load() {
		return s.forgetAtOnce(ctx)
	}
	if max(sizes[0], int64(len(s.clients))) <= maxWholeSweep {
		err = s.forgetAtOnce(ctx)
	} else {
		err = s.forgetInSlices(ctx)
	}
	if r.log.Enabled(ctx, slog.LevelWarn) {
		s.checkBucketCounts(ctx, buckets)
	}
	return err
}

// measure returns the size of each bucket that answered. On a backend that
// lacks the size script, all are 0.
func (r *Registry) measure(ctx context.Context, buckets int) (map[int]int64, error) {
	if deadline, ok := ctx.Deadline(); ok { // a bucket that hangs must leave time for the others
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	// Every backend has the first script, so its reply tells an outage from a missing script.
	requests := []request{readClient(format.ClientConfig, "-")}
	for bucket := range buckets {
		requests = append(requests, onAllHashes(ScriptSize, bucket))
	}
	results, err := r.readWithTime(ctx, requests...)
	if !r.clock.isKnown() {
		return nil, err
	}
	sizes := map[int]int64{}
	for bucket, result := range results[1:] {
		if result.Err == nil && len(result.Reply) == 1 {
			sizes[bucket], _ = format.ParseInteger(result.Reply[0])
			r.hasSize.Store(true)
		} else if result.Err == nil {
			results[1+bucket].Err = errBadReply
		}
	}
	if r.hasSize.Load() || results[0].Err != nil {
		return sizes, failures(requests, results)
	}
	for bucket := range buckets {
		sizes[bucket] = 0
	}
	return sizes, nil
}

// sweep is one run of [Registry.Sweep].
type sweep struct {
	reg     *Registry
	now     int64
	clients map[string]bool // that have a record on some bucket, deleted or not
}

// args puts now and leaseTtlMs before a script's other arguments.
func (s sweep) args(others ...string) []string {
	return append([]string{format.Digits(s.now), format.Digits(s.reg.lease)}, others...)
}

// cleanBuckets sweeps the small buckets in one batch, and then each large one.
func (s sweep) cleanBuckets(ctx context.Context, sizes map[int]int64) error {
	var small []request
	var large []int
	for _, bucket := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[bucket] <= maxWholeSweep {
			small = append(small, onBucket(ScriptGC, bucket, s.args()...))
		} else {
			large = append(large, bucket)
		}
	}
	results, err := s.reg.runAll(ctx, small)
	for _, result := range results {
		for _, client := range result.Reply {
			s.clients[client] = true
		}
	}
	for _, bucket := range large {
		err = errors.Join(err, s.cleanInSlices(ctx, bucket))
	}
	return err
}

func (s sweep) forgetAtOnce(ctx context.Context) error {
	hashes := []string{format.Workers, format.ClientConfig, format.ClientMetadata}
	_, err := s.reg.run(ctx, request{ScriptForget, 0, hashes, s.args(slices.Sorted(maps.Keys(s.clients))...)})
	return err
}

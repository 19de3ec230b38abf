package registry

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const (
	maxLookupBuckets = 16                     // how many buckets one look-up may ask
	maxHedgeDelay    = 100 * time.Millisecond // how long it waits for one before asking the next
)

// errUnfilled reports an answer that cannot be trusted until bucket 0 has given the bucket count.
var errUnfilled = errors.New("no binding there, and bucket 0 has not said whether that bucket is in use")

// attempt is one try of a look-up.
type attempt struct {
	bucket  int
	refresh bool // it also reads the settings and the time from bucket 0
}

// readField returns the lookup script's reply from the given bucket, or from
// the first to answer.
func (r *Registry) readField(ctx context.Context, field string, only *int) ([]string, error) {
	// Without the settings, the other buckets serve only while bucket 0 does not.
	buckets, settings := r.Buckets(), r.settings.Load()
	isFirst := settings == nil && !r.isAvoided(0)
	if settings != nil && only == nil {
		buckets = max(settings.Filled, 1)
	}
	first, count := 0, min(buckets, maxLookupBuckets)
	if only != nil {
		if first, count = *only, 1; first < 0 || first >= buckets {
			return nil, invalidf("bucket must be from 0 to %d, not %d", buckets-1, first)
		}
	} else if !isFirst {
		first = r.randomBucket(buckets)
	}
	attempts := make([]attempt, count, count+1)
	for i := range attempts {
		attempts[i].bucket = (first + i) % buckets
	}
	attempts[0].refresh = r.refreshes.claim(r.clock.local(), r.timeout()) || isFirst
	if attempts[0].refresh && first != 0 {
		// That batch also waits for bucket 0, so its own bucket gets another try.
		attempts = append(attempts, attempt{bucket: first})
	}
	if len(attempts) == 1 {
		result := r.try(ctx, field, attempts[0])
		return result.Reply, result.Err
	}
	return r.hedge(ctx, field, attempts)
}

func (r *Registry) try(ctx context.Context, field string, a attempt) Result {
	q := onBucket(ScriptLookup, a.bucket, field)
	var results []Result
	switch {
	case a.refresh || a.bucket == 0 && r.settings.Load() == nil:
		if results, _ = r.runAndAskTime(ctx, 0, q, readSettings); results[1].Err == nil {
			r.follow(format.ParseSettings(valueOf(results[1].Reply)))
		}
	case !r.clock.isKnown(): // another server's clock is better than this machine's
		results, _ = r.runAndAskTime(ctx, a.bucket, q)
	default:
		results, _ = r.runAll(ctx, []request{q})
	}
	switch settings := r.settings.Load(); {
	case a.bucket == 0:
	case settings != nil && a.bucket >= settings.Filled:
		return r.try(ctx, field, attempt{})
	case settings == nil && results[0].Err == nil && len(results[0].Reply) == 0:
		return Result{Err: q.failure(errUnfilled)}
	}
	return results[0]
}

// hedge starts the attempts one after another, and returns the first reply. The
// next starts when one fails, or has had its share of the deadline. Earlier ones
// go on meanwhile, so a backend that is slow everywhere still answers.
func (r *Registry) hedge(ctx context.Context, field string, attempts []attempt) ([]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	delay := maxHedgeDelay
	if deadline, ok := ctx.Deadline(); ok {
		delay = min(delay, time.Until(deadline)/time.Duration(len(attempts)+1))
	}
	timer := time.NewTimer(delay)
	defer timer.Stop()

	results := make(chan Result, len(attempts))
	for started, failed := 0, 0; ; {
		if started < len(attempts) {
			if started > 0 {
				r.avoid(attempts[started-1])
			}
			go func(a attempt) { results <- r.try(ctx, field, a) }(attempts[started])
			started++
			timer.Reset(delay)
		}
		select {
		case result := <-results:
			if failed++; result.Err == nil || failed == len(attempts) || ctx.Err() != nil {
				return result.Reply, result.Err
			}
			r.log.WarnContext(ctx, "registry: look-up failed on one bucket", "error", result.Err)
		case <-timer.C:
		case <-ctx.Done():
			return nil, onBucket(ScriptLookup, attempts[0].bucket).failure(ctx.Err())
		}
	}
}

// avoid keeps look-ups from starting at a bucket that failed or was slow, for as
// long as heartbeats take to refill one.
func (r *Registry) avoid(a attempt) {
	if !a.refresh || a.bucket == 0 {
		r.avoided.Store(a.bucket, time.Now().Add(r.interval))
	} else if r.settings.Load() == nil { // otherwise it may have been either bucket's fault
		r.avoided.Store(0, time.Now().Add(r.interval))
	}
}

func (r *Registry) isAvoided(bucket int) bool {
	until, ok := r.avoided.Load(bucket)
	return ok && time.Now().Before(until.(time.Time))
}

// randomBucket prefers buckets that are not avoided.
func (r *Registry) randomBucket(buckets int) (bucket int) {
	for range maxLookupBuckets {
		if bucket = rand.IntN(buckets); !r.isAvoided(bucket) {
			break
		}
	}
	return bucket
}

package registry

import (
	"context"
	"math/rand/v2"
	"runtime"
	"time"
)

const (
	maxLookupBuckets = 16                     // how many buckets one look-up may ask
	maxHedgeDelay    = 100 * time.Millisecond // how long it waits for one before asking the next
)

// attempt is one try of a look-up.
type attempt struct {
	bucket  int
	askTime bool
}

// readField returns the lookup script's reply from the given bucket, or from
// the first to answer.
func (r *Registry) readField(ctx context.Context, field string, only *int) ([]string, error) {
	buckets := r.Buckets()
	first, count := 0, min(buckets, maxLookupBuckets)
	if only == nil {
		first = r.randomBucket(buckets)
	} else if first, count = *only, 1; first < 0 || first >= buckets {
		return nil, invalidf("bucket must be from 0 to %d, not %d", buckets-1, first)
	}
	attempts := make([]attempt, count, count+1)
	for i := range attempts {
		attempts[i].bucket = (first + i) % buckets
	}
	if attempts[0].askTime = r.clock.claimForLookup(); attempts[0].askTime && first != 0 {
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
	result := r.runAndAskTime(ctx, a.askTime, q)[0]
	if result.Err != nil {
		result.Err = q.failure(result.Err)
	}
	return result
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
			go func(a attempt) {
				growStack()
				results <- r.try(ctx, field, a)
			}(attempts[started])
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

// growStack takes a new goroutine's stack to the size that a call of go-redis
// needs. Doing that at once, while the stack is nearly empty, saves the runtime
// from copying it several times in each look-up.
//
//go:noinline
func growStack() {
	var frame [12 << 10]byte
	runtime.KeepAlive(&frame)
}

// avoid keeps look-ups from starting at a bucket that failed or was slow, for as
// long as heartbeats take to refill one.
func (r *Registry) avoid(a attempt) {
	if !a.askTime || a.bucket == 0 { // otherwise it may have been bucket 0's fault
		r.avoided.Store(a.bucket, time.Now().Add(r.interval))
	}
}

// randomBucket prefers buckets that are not avoided.
func (r *Registry) randomBucket(buckets int) (bucket int) {
	for range maxLookupBuckets {
		bucket = rand.IntN(buckets)
		if until, ok := r.avoided.Load(bucket); !ok || !time.Now().Before(until.(time.Time)) {
			break
		}
	}
	return bucket
}

package agent

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = time.Second
	longestPause = 15 * time.Second

	// longestRetryAfter keeps one wrong header from silencing a node until its report is stale.
	longestRetryAfter = time.Minute
)

// backoff gives the pauses between attempts. Their ceiling doubles up to a limit, and each is drawn from
// the upper half below it, so that agents which failed together do not return together.
type backoff struct {
	first, limit, ceiling time.Duration
	random                *rand.Rand
}

// newBackoff returns a backoff whose ceiling goes from first to limit.
func newBackoff(first, limit time.Duration) *backoff {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // it never fails
	return &backoff{first: first, limit: limit, random: rand.New(rand.NewChaCha8(seed))}
}

// next returns the pause after one more failure.
func (b *backoff) next() time.Duration {
	b.ceiling = min(max(2*b.ceiling, b.first), b.limit)
	return b.ceiling - time.Duration(b.random.Int64N(int64(b.ceiling/2)))
}

func (b *backoff) reset() { b.ceiling = 0 }

// spread returns from a tenth of interval to all of it. A loop waits that long after its first request, so
// that agents which started together do not stay in step.
func (b *backoff) spread(interval time.Duration) time.Duration {
	return interval - time.Duration(b.random.Int64N(int64(interval-interval/10)))
}

// retryAfter returns the wait that err asks for, up to the cap.
func retryAfter(err error) time.Duration {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return min(status.RetryAfter, longestRetryAfter)
	}
	return 0
}

// sleep reports whether ctx is still live after d.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err() == nil
}

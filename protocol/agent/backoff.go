package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"math/big"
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
type backoff struct{ first, limit, ceiling time.Duration }

// newBackoff returns a backoff whose ceiling goes from first to limit.
func newBackoff(first, limit time.Duration) *backoff { return &backoff{first: first, limit: limit} }

// next returns the pause after one more failure.
func (b *backoff) next() time.Duration {
	b.ceiling = min(max(2*b.ceiling, b.first), b.limit)
	return b.ceiling - below(b.ceiling/2)
}

func (b *backoff) reset() { b.ceiling = 0 }

// spread returns from a tenth of interval to all of it. A loop waits that long after its first request, so
// that agents which started together do not stay in step.
func spread(interval time.Duration) time.Duration { return interval - below(interval-interval/10) }

// below returns a random duration. It uses crypto/rand, which a test can seed.
func below(limit time.Duration) time.Duration {
	n, _ := rand.Int(rand.Reader, big.NewInt(int64(limit))) // it never fails
	return time.Duration(n.Int64())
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
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

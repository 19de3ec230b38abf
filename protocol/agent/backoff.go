package agent

import (
	"context"
	cryptorand "crypto/rand"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = time.Second
	longestPause = 15 * time.Second
)

// backoff gives the pauses between attempts. Their ceiling doubles up to a limit, and each is drawn from
// the upper half below it, so that agents which failed together do not return together.
type backoff struct {
	limit, ceiling time.Duration
	random         *rand.Rand
}

// newBackoff keeps the pauses of a loop within its interval.
func newBackoff(interval time.Duration) *backoff {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // it never fails
	return &backoff{limit: min(interval, longestPause), random: rand.New(rand.NewChaCha8(seed))}
}

func (b *backoff) next() time.Duration {
	b.ceiling = min(max(2*b.ceiling, firstPause), b.limit)
	return b.ceiling - time.Duration(b.random.Int64N(int64(b.ceiling/2)))
}

func (b *backoff) reset() { b.ceiling = 0 }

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

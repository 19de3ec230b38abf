package body

import (
	"sync"
	"time"
)

// maxParses is how many small bodies, and how many large ones, are parsed at once for anonymous senders.
const maxParses = 4

// Limits bounds the size and the time of each body, and the memory that all of them take together. A body
// that does not fit is refused; it never waits.
type Limits struct {
	maxBytes int64
	timeout  time.Duration

	smallParses, largeParses chan struct{}

	mu               sync.Mutex
	free             int64
	freeForAnonymous int64 // an anonymous sender's bytes count against both
}

// NewLimits allows each body maxBytes and timeout. Large bodies share maxInFlight bytes, and those of
// anonymous senders only maxBytes of that.
func NewLimits(maxBytes, maxInFlight int64, timeout time.Duration) *Limits {
	return &Limits{
		maxBytes: maxBytes, timeout: timeout, free: maxInFlight, freeForAnonymous: maxBytes,
		smallParses: make(chan struct{}, maxParses), largeParses: make(chan struct{}, maxParses),
	}
}

// ParseSlots returns the semaphore to hold while parsing the body, or nil if it needs none. Counting bytes is
// not enough, because 60 KB of empty array elements decode to megabytes. A parse needs only CPU, so waiting
// for a slot is no slower than sharing the CPU.
func (b *Body) ParseSlots(anonymous bool) chan struct{} {
	switch {
	case len(b.data) <= prefixBytes || !anonymous:
		return nil
	case len(b.data) <= smallBytes:
		return b.limits.smallParses
	}
	return b.limits.largeParses
}

// reserve enlarges the body's share of the memory to size bytes, or reports that they are not free.
func (b *Body) reserve(size int64, anonymous bool) bool {
	l := b.limits
	l.mu.Lock()
	defer l.mu.Unlock()
	more := size - b.reserved
	if more > l.free || anonymous && more > l.freeForAnonymous {
		return false
	}
	l.free, b.reserved = l.free-more, size
	if anonymous {
		l.freeForAnonymous, b.reservedAnonymously = l.freeForAnonymous-more, b.reservedAnonymously+more
	}
	return true
}

// Release gives back the body's share of the memory. Call it once, when the request has been answered.
func (b *Body) Release() {
	if b.reserved == 0 {
		return
	}
	b.limits.mu.Lock()
	defer b.limits.mu.Unlock()
	b.limits.free += b.reserved
	b.limits.freeForAnonymous += b.reservedAnonymously
}

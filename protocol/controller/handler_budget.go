package controller

import "sync"

// maxParses is how many small bodies, and how many large ones, are parsed at once for unauthenticated senders.
const maxParses = 4

// budget bounds the memory that request bodies take. A request that does not fit is refused; it never waits.
type budget struct {
	smallParses, largeParses chan struct{}

	mu               sync.Mutex
	free             int64
	freeForAnonymous int64 // an unauthenticated sender's bytes count against both
}

func newBudget(total, forAnonymous int64) *budget {
	return &budget{
		smallParses: make(chan struct{}, maxParses), largeParses: make(chan struct{}, maxParses),
		free: total, freeForAnonymous: forAnonymous,
	}
}

// parseSlots returns the semaphore to hold while parsing a body, or nil if it needs none. Counting bytes is
// not enough, because 60 KB of empty array elements decode to megabytes. A parse needs only CPU, so waiting
// for a slot is no slower than sharing the CPU.
func (b *budget) parseSlots(size int, anonymous bool) chan struct{} {
	switch {
	case size <= prefixBytes || !anonymous:
		return nil
	case size <= smallBodyBytes:
		return b.smallParses
	}
	return b.largeParses
}

// share is what one request has taken from a budget.
type share struct{ bytes, anonymousBytes int64 }

// grow enlarges a share to size bytes, or reports that they are not free.
func (b *budget) grow(s *share, size int64, anonymous bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	more := size - s.bytes
	if more > b.free || anonymous && more > b.freeForAnonymous {
		return false
	}
	b.free, s.bytes = b.free-more, size
	if anonymous {
		b.freeForAnonymous, s.anonymousBytes = b.freeForAnonymous-more, s.anonymousBytes+more
	}
	return true
}

func (b *budget) release(s *share) {
	if s.bytes == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free += s.bytes
	b.freeForAnonymous += s.anonymousBytes
}

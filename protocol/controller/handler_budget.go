package controller

import "sync"

// budget counts the bytes that large request bodies may still take. Nobody waits for it.
type budget struct {
	mu               sync.Mutex
	free             int64
	freeForStrangers int64 // a stranger's bytes count against both
}

// share is what one request has taken from a budget.
type share struct{ bytes, asStranger int64 }

// grow enlarges a share to size bytes, or reports that they are not free.
func (b *budget) grow(s *share, size int64, stranger bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	more := size - s.bytes
	if more > b.free || stranger && more > b.freeForStrangers {
		return false
	}
	b.free, s.bytes = b.free-more, size
	if stranger {
		b.freeForStrangers, s.asStranger = b.freeForStrangers-more, s.asStranger+more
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
	b.freeForStrangers += s.asStranger
}

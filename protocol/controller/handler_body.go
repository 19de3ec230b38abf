package controller

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const (
	// smallBodyBytes is the size of the largest body that does not count against the budget.
	smallBodyBytes = 64 << 10

	// prefixBytes is how much of a large body is read to learn its sender, before it gets more memory.
	prefixBytes = 4 << 10

	// prefixTimeout is how long a request that is refused unread has to send its first prefixBytes.
	prefixTimeout = 100 * time.Millisecond
)

var (
	errBusy    = &statusError{http.StatusServiceUnavailable, errors.New("too many large bodies are in flight; see MaxBytesInFlight")}
	errTooSlow = &statusError{http.StatusRequestTimeout, errors.New("the body did not arrive in time")}

	// errBrokenBody replaces the transport's own error, which can quote the bytes that it failed on.
	errBrokenBody = &statusError{http.StatusBadRequest, errors.New("the body broke off or is badly framed")}
)

func errTooLarge(limit int64) error {
	return &statusError{http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over %d bytes", limit)}
}

// limitTime bounds the wait for the body. The deadline is the connection's, so it goes by the real clock.
// The server lifts it when the body ends.
func (q *request) limitTime(timeout time.Duration) {
	server, _ := q.r.Context().Value(http.ServerContextKey).(*http.Server)
	if server == nil || server.ReadTimeout <= 0 || server.ReadTimeout > timeout {
		_ = http.NewResponseController(q.w).SetReadDeadline(time.Now().Add(timeout)) // not every writer can
	}
}

// readBody reads the whole body into q.body. A large one is first read up to prefixBytes, and then gets
// its declared length from the budget in one piece. One of unknown length gets twice as much at each step.
func (q *request) readBody() error {
	declared, limit := q.r.ContentLength, q.cfg.MaxBodyBytes
	if declared > limit {
		return errTooLarge(limit)
	}
	size := declared
	if declared < 0 || declared > smallBodyBytes {
		size = min(prefixBytes, limit)
	}
	for {
		if size > smallBodyBytes && !q.inFlight.grow(&q.share, size, q.sender() == Identity{}) {
			return errBusy
		}
		if ended, err := q.readPast(size); ended || err != nil {
			return err
		}
		switch {
		case size == limit:
			return errTooLarge(limit)
		case size < declared:
			size = declared
		default: // the length is unknown, or middleware has replaced the body with a longer one
			size = min(max(2*size, prefixBytes), limit)
		}
	}
}

// readPast reads on until the body ends, or q.body holds one byte more than size.
func (q *request) readPast(size int64) (ended bool, err error) {
	q.body = append(make([]byte, 0, size+1), q.body...)
	if q.r.Body == nil {
		return true, nil
	}
	for err == nil && len(q.body) < cap(q.body) {
		var n int
		n, err = q.r.Body.Read(q.body[len(q.body):cap(q.body)])
		q.body = q.body[:len(q.body)+n]
	}
	if err == nil || errors.Is(err, io.EOF) {
		return int64(len(q.body)) <= size, nil
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok { // from middleware
		return false, errTooLarge(tooLarge.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return false, errTooSlow
	}
	return false, errBrokenBody
}

// readPrefix reads the start of a body that is refused unread, unless the client is waiting for permission to
// send it.
func (q *request) readPrefix() {
	if q.r.ContentLength != 0 && q.r.Header.Get("Expect") == "" {
		q.limitTime(prefixTimeout)
		_, _ = q.readPast(prefixBytes) // whatever arrived will do
	}
}

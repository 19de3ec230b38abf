// Package body reads HTTP request bodies within limits on their size, their time and their total memory.
// The token is in the body, so the limits must hold for senders that are not known yet.
package body

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const (
	// smallBytes is the size of the largest body that does not count against the shared memory.
	smallBytes = 64 << 10

	// prefixBytes is how much of a large body is read to learn its sender, before it gets more memory.
	prefixBytes = 4 << 10

	// prefixTimeout is how long a request that is refused unread has to send its first prefixBytes.
	prefixTimeout = 100 * time.Millisecond
)

// The errors of [Body.Read].
var (
	ErrBusy     = errors.New("too many large bodies are in flight; see MaxBytesInFlight")
	ErrTooLarge = errors.New("the body is too large")
	ErrTooSlow  = errors.New("the body did not arrive in time")

	// ErrBroken replaces the transport's own error, which can quote the bytes that it failed on.
	ErrBroken = errors.New("the body broke off or is badly framed")
)

func tooLarge(limit int64) error { return fmt.Errorf("%w: it is over %d bytes", ErrTooLarge, limit) }

// Body is the body of one request. Call [Body.Read] or [Body.Skip] before answering.
type Body struct {
	limits *Limits
	w      http.ResponseWriter
	r      *http.Request

	data     []byte    // as much as has been read
	deadline time.Time // the one that was set on the connection, if any

	reserved, reservedAnonymously int64
}

// Open returns a request's body, unread.
func (l *Limits) Open(w http.ResponseWriter, r *http.Request) Body {
	return Body{limits: l, w: w, r: r}
}

// Bytes returns as much of the body as has been read.
func (b *Body) Bytes() []byte { return b.data }

// Read reads the whole body. Before a large one gets memory, anonymous is asked whether its start fails to
// identify the sender. After an error, that start is there too if it arrived.
func (b *Body) Read(anonymous func() bool) error {
	if b.r.ContentLength > b.limits.maxBytes {
		b.Skip()
		b.finish(false)
		return tooLarge(b.limits.maxBytes)
	}
	b.limitTime(b.limits.timeout)
	err := b.readAll(anonymous)
	b.finish(err == nil)
	return err
}

// Skip reads only the start of a body, and not even that if the client is waiting for permission to send it.
func (b *Body) Skip() {
	b.limitTime(prefixTimeout)
	var ended bool
	if b.r.Header.Get("Expect") == "" {
		ended, _ = b.readPast(prefixBytes) // whatever arrived will do
	}
	b.finish(ended)
}

// limitTime bounds the wait for the body. The deadline is the connection's, so it goes by the real clock.
func (b *Body) limitTime(timeout time.Duration) {
	server, _ := b.r.Context().Value(http.ServerContextKey).(*http.Server)
	if server == nil || server.ReadTimeout <= 0 || server.ReadTimeout > timeout {
		b.deadline = time.Now().Add(timeout)
		_ = http.NewResponseController(b.w).SetReadDeadline(b.deadline) // not every writer can
	}
}

// finish lifts the deadline if the body has ended, and otherwise closes the connection after the answer.
//
// If middleware has read the body, net/http is already watching the connection for a hang-up. A deadline that
// passes then cancels the context of this request and of every later one on the connection.
func (b *Body) finish(ended bool) {
	if ended && !b.deadline.IsZero() {
		_ = http.NewResponseController(b.w).SetReadDeadline(time.Time{})
		ended = time.Until(b.deadline) > 0
	}
	if !ended {
		b.w.Header().Set("Connection", "close")
	}
}

// readAll first reads a large body up to prefixBytes, and then reserves its declared length in one piece.
// One of unknown length gets twice as much at each step.
func (b *Body) readAll(anonymous func() bool) error {
	declared, limit := b.r.ContentLength, b.limits.maxBytes
	size := declared
	if declared < 0 || declared > smallBytes {
		size = min(prefixBytes, limit)
	}
	for {
		if size > smallBytes && !b.reserve(size, anonymous()) {
			return ErrBusy
		}
		if ended, err := b.readPast(size); ended || err != nil {
			return err
		}
		switch {
		case size == limit:
			return tooLarge(limit)
		case size < declared:
			size = declared
		default: // the length is unknown, or middleware has replaced the body with a longer one
			size = min(max(2*size, prefixBytes), limit)
		}
	}
}

// readPast reads on until the body ends, or one byte more than size has been read.
func (b *Body) readPast(size int64) (ended bool, err error) {
	b.data = append(make([]byte, 0, size+1), b.data...)
	if b.r.Body == nil {
		return true, nil
	}
	for err == nil && len(b.data) < cap(b.data) {
		var n int
		n, err = b.r.Body.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
	}
	if err == nil || errors.Is(err, io.EOF) {
		return int64(len(b.data)) <= size, nil
	}
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok { // from middleware
		return false, tooLarge(over.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return false, ErrTooSlow
	}
	return false, ErrBroken
}

// Package batcher lets calls that overlap share one piece of work.
package batcher

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Timeout ends a batch that hangs in the store, so that one caller without a deadline cannot hold up
// the calls behind it forever.
const Timeout = 30 * time.Second

// Batcher runs the calls that share a key one batch at a time. Calls that arrive while a batch runs form
// the next one. A call that finds the key idle is a batch of its own and runs on its caller's goroutine,
// so batching adds no delay, and an idle batcher has no goroutine.
type Batcher[In, Out any] struct {
	// Run handles one batch. Its error goes to every call that it has not answered.
	Run func(ctx context.Context, key string, calls []*Call[In, Out]) error

	// Logger gets the panics of Run.
	Logger *slog.Logger

	mu      sync.Mutex
	waiting map[string]*list.List // has an entry, possibly nil, for each key whose batch is running
}

// Call is one caller's part of a batch.
type Call[In, Out any] struct {
	In In

	ctx  context.Context
	done chan struct{} // closed when its batch has ended; nil if the caller runs the batch

	answered bool
	out      Out
	err      error
}

// Answer sets the call's result. The caller gets it when the batch ends.
func (c *Call[In, Out]) Answer(out Out, err error) { c.answered, c.out, c.err = true, out, err }

// Done reports whether the call has an answer, or its caller has given up.
func (c *Call[In, Out]) Done() bool {
	if err := c.ctx.Err(); err != nil && !c.answered {
		c.answered, c.err = true, err
	}
	return c.answered
}

// Do returns the call's result, or the context's error as soon as the context ends.
func (b *Batcher[In, Out]) Do(ctx context.Context, key string, in In) (out Out, err error) {
	if err := ctx.Err(); err != nil {
		return out, err
	}
	c := &Call[In, Out]{ctx: ctx, In: in}
	queue, place := b.join(key, c)
	if queue == nil {
		b.runBatch(key, []*Call[In, Out]{c})
		return c.out, c.err
	}
	select {
	case <-c.done:
		return c.out, c.err
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		queue.Remove(place) // or abandoned calls would pile up behind a stuck batch
		return out, ctx.Err()
	}
}

// join queues a call behind the running batch. If there is none, it returns nil and the caller must run one.
func (b *Batcher[In, Out]) join(key string, c *Call[In, Out]) (*list.List, *list.Element) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue, running := b.waiting[key]
	if !running {
		if b.waiting == nil {
			b.waiting = map[string]*list.List{}
		}
		b.waiting[key] = nil
		return nil, nil
	}
	if queue == nil {
		queue = list.New()
		b.waiting[key] = queue
	}
	c.done = make(chan struct{})
	return queue, queue.PushBack(c)
}

// takeWaiting returns the next batch. If that is empty, the key becomes idle.
func (b *Batcher[In, Out]) takeWaiting(key string) (calls []*Call[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.waiting[key]
	if queue == nil || queue.Len() == 0 {
		delete(b.waiting, key)
		return nil
	}
	b.waiting[key] = nil
	for e := queue.Front(); e != nil; e = e.Next() {
		calls = append(calls, e.Value.(*Call[In, Out]))
	}
	return calls
}

// runBatch is the one place where calls finish. It finishes them and starts the next batch however Run ends.
func (b *Batcher[In, Out]) runBatch(key string, calls []*Call[In, Out]) {
	err := errGoexit
	defer func() {
		for _, c := range calls {
			if !c.answered {
				c.err = err
			}
			if c.err != nil && c.ctx.Err() != nil {
				c.err = c.ctx.Err()
			}
			if c.done != nil {
				close(c.done)
			}
		}
		if next := b.takeWaiting(key); len(next) > 0 {
			go b.runBatch(key, next)
		}
	}()
	defer Recover(b.Logger, &err)
	ctx, cancel := batchContext(calls)
	defer cancel()
	err = b.Run(ctx, key, calls)
}

var errGoexit = errors.New("the store ended its goroutine")

// batchContext returns a context that ends when those of all calls have, or after Timeout. It has the
// first call's values.
func batchContext[In, Out any](calls []*Call[In, Out]) (context.Context, context.CancelFunc) {
	if len(calls) == 1 {
		return context.WithTimeout(calls[0].ctx, Timeout)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(calls[0].ctx), Timeout)
	var left atomic.Int64
	left.Store(int64(len(calls)))
	leave := func() {
		if left.Add(-1) == 0 {
			cancel()
		}
	}
	stops := make([]func() bool, len(calls))
	for i, c := range calls {
		stops[i] = context.AfterFunc(c.ctx, leave)
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// Recover stops a panic, logs it with its stack and stores it in err. It must be deferred.
func Recover(logger *slog.Logger, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
		logger.Error("recovered from a panic", "error", (*err).Error(), "stack", string(debug.Stack()))
	}
}

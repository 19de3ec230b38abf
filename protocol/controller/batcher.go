package controller

import (
	"container/list"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// batchTimeout ends a batch that hangs in the store, so that one caller without a deadline cannot hold up
// the calls behind it forever.
const batchTimeout = 30 * time.Second

// batcher runs the calls that share a key one batch at a time. Calls that arrive while a batch runs form
// the next one. A call that finds the key idle is a batch of its own and runs on its caller's goroutine,
// so batching adds no delay, and an idle batcher has no goroutine.
type batcher[In, Out any] struct {
	// run handles one batch. Its error goes to every call that it has not answered.
	run    func(ctx context.Context, key string, calls []*call[In, Out]) error
	logger *slog.Logger

	mu      sync.Mutex
	waiting map[string]*list.List // has an entry, possibly nil, for each key whose batch is running
}

// call is one caller's part of a batch.
type call[In, Out any] struct {
	ctx  context.Context
	in   In
	done chan struct{} // closed when its batch has ended; nil if the caller runs the batch

	answered bool
	out      Out
	err      error
}

// answer sets the call's result. The caller gets it when the batch ends.
func (c *call[In, Out]) answer(out Out, err error) { c.answered, c.out, c.err = true, out, err }

// do returns the call's result, or the context's error as soon as the context ends.
func (b *batcher[In, Out]) do(ctx context.Context, key string, in In) (out Out, err error) {
	if err := ctx.Err(); err != nil {
		return out, err
	}
	c := &call[In, Out]{ctx: ctx, in: in}
	queue, place := b.join(key, c)
	if queue == nil {
		b.runBatch(key, []*call[In, Out]{c})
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
func (b *batcher[In, Out]) join(key string, c *call[In, Out]) (*list.List, *list.Element) {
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
func (b *batcher[In, Out]) takeWaiting(key string) (calls []*call[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.waiting[key]
	if queue == nil || queue.Len() == 0 {
		delete(b.waiting, key)
		return nil
	}
	b.waiting[key] = nil
	for e := queue.Front(); e != nil; e = e.Next() {
		calls = append(calls, e.Value.(*call[In, Out]))
	}
	return calls
}

// runBatch is the one place where calls finish. It finishes them and starts the next batch however run ends.
func (b *batcher[In, Out]) runBatch(key string, calls []*call[In, Out]) {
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
	defer recoverAsError(b.logger, &err)
	ctx, cancel := batchContext(calls)
	defer cancel()
	err = b.run(ctx, key, calls)
}

var errGoexit = errors.New("the store ended its goroutine")

// batchContext returns a context that ends when those of all calls have, or after batchTimeout. It has the
// first call's values.
func batchContext[In, Out any](calls []*call[In, Out]) (context.Context, context.CancelFunc) {
	if len(calls) == 1 {
		return context.WithTimeout(calls[0].ctx, batchTimeout)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(calls[0].ctx), batchTimeout)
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

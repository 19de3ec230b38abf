package registry

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const (
	// sliceMembers and sliceBytes bound the work of one call to a few milliseconds.
	sliceMembers = 250
	sliceBytes   = 256 << 10
)

// forOneCall bounds a call of a sweep, so that a bucket that hangs leaves time
// for the others.
func (r *Registry) forOneCall(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := max(r.timeout(), time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, timeout)
}

func (s sweep) run(ctx context.Context, q request) ([]string, error) {
	ctx, cancel := s.reg.forOneCall(ctx)
	defer cancel()
	return s.reg.run(ctx, q)
}

// scan calls visit for each member of a hash, and for some perhaps twice. Then
// it flushes the writers, in their order.
func (s sweep) scan(ctx context.Context, bucket int, hash string, visit func(name, value string), writers ...*writer) error {
	for cursor, count := "", 16; cursor != "0"; {
		q := onHash(ScriptScan, bucket, hash, cmp.Or(cursor, "0"), strconv.Itoa(count))
		reply, err := s.run(ctx, q)
		if err != nil {
			return err
		}
		if len(reply)%2 == 0 {
			return q.failure(errBadReply)
		}
		bytes := 1
		for pair := range slices.Chunk(reply[1:], 2) {
			visit(pair[0], pair[1])
			bytes += len(pair[1])
		}
		cursor, count = reply[0], max(1, min(count*sliceBytes/bytes, 4*count, sliceMembers))
	}
	for _, w := range writers {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// writer sends items to prune or swap, a slice at a time.
type writer struct {
	sweep
	head  request // with the arguments before the items
	items []string
	bytes int // that the script will read for the items
	err   error
}

func pruneRequest(bucket int, args ...string) request {
	q := onBucket(ScriptPrune, bucket, args...)
	q.hashes = append(q.hashes, format.ClientMetadata)
	return q
}

func (s sweep) pruner(bucket int, step string) *writer {
	return &writer{sweep: s, head: pruneRequest(bucket, format.Digits(s.now), format.Digits(s.lease), step)}
}

func (s sweep) swapper(bucket int, hash string) *writer {
	return &writer{sweep: s, head: onHash(ScriptSwap, bucket, hash)}
}

// add queues an item that makes the script read about so many bytes.
func (w *writer) add(ctx context.Context, bytes int, item ...string) {
	w.items = append(w.items, item...)
	if w.bytes += max(bytes, sliceBytes/sliceMembers); w.bytes >= sliceBytes {
		w.err = w.flush(ctx)
	}
}

// flush sends what is queued, and returns the writer's first error.
func (w *writer) flush(ctx context.Context) error {
	if w.err == nil && len(w.items) > 0 {
		q := w.head
		q.args = slices.Concat(q.args, w.items)
		_, w.err = w.run(ctx, q)
	}
	w.items, w.bytes = nil, 0
	return w.err
}

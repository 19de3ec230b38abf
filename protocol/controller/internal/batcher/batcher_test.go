package batcher_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
)

type call = batcher.Call[int, int]

func newBatcher(run func(ctx context.Context, key string, calls []*call) error) *batcher.Batcher[int, int] {
	return &batcher.Batcher[int, int]{Run: run, Logger: slog.New(slog.DiscardHandler)}
}

func TestCallsThatOverlapShareABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		b := newBatcher(func(_ context.Context, _ string, calls []*call) error {
			time.Sleep(time.Second)
			var batch []int
			for _, c := range calls {
				batch = append(batch, c.In)
				c.Answer(-c.In, nil)
			}
			batches = append(batches, batch)
			return nil
		})
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		for in := range 3 {
			go func() {
				out, err := b.Do(t.Context(), "key", in)
				assert.NoError(t, err)
				assert.Equal(t, -in, out)
			}()
			synctest.Wait()
		}
		_, err := b.Do(impatient, "key", 3)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.Sleep(time.Minute)
		synctest.Wait()
		require.Equal(t, [][]int{{0}, {1, 2}}, batches)
	})
}

func TestABatchThatHangsHoldsUpOnlyItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBatcher(func(ctx context.Context, key string, _ []*call) error {
			if key == "hung" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		began := time.Now()
		go func() {
			_, err := b.Do(t.Context(), "hung", 0)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, batcher.Timeout, time.Since(began))
		}()
		synctest.Wait()
		_, err := b.Do(t.Context(), "other", 0)
		require.NoError(t, err)
		require.Zero(t, time.Since(began))
		time.Sleep(time.Minute)
	})
}

func TestAPanicFailsOnlyItsBatch(t *testing.T) {
	b := newBatcher(func(_ context.Context, _ string, calls []*call) error {
		calls[0].Answer(6/calls[0].In, nil)
		return nil
	})
	_, err := b.Do(t.Context(), "key", 0)
	require.ErrorContains(t, err, "divide by zero")
	out, err := b.Do(t.Context(), "key", 2)
	require.NoError(t, err)
	require.Equal(t, 3, out)
}

package controller_test

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Each test is in a bubble, which fails it if the controller leaves a goroutine blocked.

func now() contract.Millis { return contract.MillisOf(time.Now()) }

func TestWaitingCallsShareOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := distant(controller.NewMemoryStore(), 10*time.Millisecond)
		c := newController(t, controller.Config{Store: store})
		var group sync.WaitGroup
		inLine := func(f func()) {
			group.Go(f)
			synctest.Wait()
		}
		var receipts [5]contract.ObservationV2Response
		var sets [2]contract.TargetSet
		seen, at := manager(t, "m1", listed("m1"), listed("w1")), now()
		for i, next := range []struct {
			nodeID      string
			observation contract.ObservationV2
		}{
			{"n0", worker("w0").Stamped("s", 1, at)}, // is a batch of its own, which the others wait for
			{"n1", seen.Stamped("s", 1, at)},
			{"n1", seen.Stamped("s", 1, at)},
			{"n1", worker("m1").Stamped("s", 1, at)},
			{"n2", worker("w1").Stamped("s", 1, at)},
		} {
			inLine(func() { receipts[i], _ = c.SubmitObservationV2(t.Context(), node(next.nodeID), next.observation) })
		}
		inLine(func() { sets[0], _ = c.Forget(t.Context(), node("n0")) })
		inLine(func() { sets[1], _ = c.TargetSet(t.Context(), "prod") })
		group.Wait()

		require.EqualValues(t, 2, store.commits.Load())
		require.Greater(t, receipts[1].TargetGenerationAtAcceptance, receipts[0].TargetGenerationAtAcceptance)
		require.Equal(t, receipts[1], receipts[2])
		require.Equal(t, contract.RejectionCodeSequenceConflict, receipts[3].Code)
		require.Equal(t, receipts[1].TargetGenerationAtAcceptance, receipts[4].TargetGenerationAtAcceptance)
		require.Equal(t, receipts[1], accept(t, c, node("n1"), seen.Stamped("s", 1, at)), "the stored receipt")

		require.Len(t, sets[0].Targets, 2)
		require.Equal(t, sets[0], sets[1])
		require.NotSame(t, &sets[0].Targets[0], &sets[1].Targets[0])
	})
}

func TestCancellingOneCallSparesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController(t, controller.Config{Store: distant(controller.NewMemoryStore(), 10*time.Millisecond)})
		var group sync.WaitGroup
		// The first is a batch of its own, and the other two are in the store when the second gives up.
		for _, patience := range []time.Duration{time.Hour, 15 * time.Millisecond, time.Hour} {
			group.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := c.TargetSet(ctx, "prod")
				assert.Equal(t, ctx.Err(), err)
				assert.Equal(t, patience == time.Hour, err == nil)
			})
			synctest.Wait()
		}
		group.Wait()
	})
}

func TestHungStoreHoldsUpOnlyItsCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		store.before = func(ctx context.Context, _ string) error {
			if store.lists.Load() == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		}
		c := newController(t, controller.Config{Store: store})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { assert.ErrorIs(t, errorOf(c.TargetSet(ctx, "prod")), context.DeadlineExceeded) }()
		synctest.Wait()

		require.NoError(t, errorOf(c.TargetSet(t.Context(), "other")))
		require.NoError(t, ctx.Err(), "another cluster does not wait")
		read(t, c)
		require.Error(t, ctx.Err(), "the same cluster goes on once the first call has given up")
	})
}

func TestBatchThatHangsTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		store.before = func(ctx context.Context, _ string) error {
			if store.calls() == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		}
		c := newController(t, controller.Config{Store: store})
		go func() { assert.ErrorIs(t, errorOf(c.TargetSet(t.Context(), "prod")), context.DeadlineExceeded) }()
		synctest.Wait()
		accept(t, c, node("n1"), worker("w1").Stamped("s", 1, now()))
	})
}

// everyCall returns one call of each kind that reaches the store.
func everyCall(c *controller.Controller) []func(context.Context) error {
	return []func(context.Context) error{
		func(ctx context.Context) error { return errorOf(c.TargetSet(ctx, "prod")) },
		func(ctx context.Context) error { return errorOf(c.Forget(ctx, node("n2"))) },
		func(ctx context.Context) error { return errorOf(c.Actions(ctx, node("n1"))) },
		func(ctx context.Context) error {
			return errorOf(c.SubmitObservationV2(ctx, node("n1"), worker("w1").Stamped("s", 1, now())))
		},
		func(ctx context.Context) error {
			return errorOf(c.SubmitSample(ctx, node("n1"), contract.NodeMetricsSample{}))
		},
		func(ctx context.Context) error {
			return errorOf(c.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{}))
		},
	}
}

func TestStorePanicFailsOnlyItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		store := newSpy()
		c := newController(t, controller.Config{Store: store, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		store.before = func(context.Context, string) error {
			time.Sleep(time.Millisecond) // so that the calls overlap
			panic("a bug in the store")
		}
		var group sync.WaitGroup
		for _, call := range slices.Repeat(everyCall(c), 3) {
			group.Go(func() { assert.ErrorContains(t, call(t.Context()), "a bug in the store") })
		}
		group.Wait()
		require.Contains(t, log.String(), "batch_test.go", "the stack is logged")

		store.before = nil
		for _, call := range everyCall(c) {
			require.NoError(t, call(t.Context()))
		}
	})
}

func TestStoreThatEndsItsGoroutineFailsOnlyItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		c := newController(t, controller.Config{Store: store})
		store.before = func(context.Context, string) error {
			if time.Sleep(time.Millisecond); store.calls() == 2 {
				runtime.Goexit()
			}
			return nil
		}
		go func() { assert.NoError(t, errorOf(c.TargetSet(t.Context(), "prod"))) }()
		synctest.Wait()
		require.Error(t, errorOf(c.TargetSet(t.Context(), "prod")))
		read(t, c)
	})
}

func TestAbandonedCallsAreNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, stuck := newSpy(), make(chan struct{})
		defer close(stuck)
		store.before = func(context.Context, string) error { <-stuck; return nil } // it ignores the context
		c := newController(t, controller.Config{Store: store})
		for _, call := range slices.Repeat(everyCall(c), 4) {
			go func() { _ = call(t.Context()) }()
		}
		synctest.Wait()
		inStore := store.calls()

		type key struct{}
		var values []weak.Pointer[[64]byte] // each is reachable for as long as its call is
		for _, call := range everyCall(c) {
			value := new([64]byte)
			values = append(values, weak.Make(value))
			ctx, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, value))
			go func() { assert.ErrorIs(t, call(ctx), context.Canceled) }()
			synctest.Wait()
			cancel()
			synctest.Wait()
		}
		require.Equal(t, inStore, store.calls())
		runtime.GC()
		for i, value := range values {
			require.Nil(t, value.Value(), "call %d", i)
		}
	})
}

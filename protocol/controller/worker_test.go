package controller_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Each test is in a bubble, which fails it if the controller leaves a goroutine blocked.

// slow returns a view of the store in which each List and Commit takes 10 ms.
func slow(store controller.Store) *spy {
	return &spy{Store: store, before: func(ctx context.Context, call string) error {
		if call == "get" {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

func now() contract.Millis { return contract.MillisOf(time.Now()) }

func TestWaitingCallsShareOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := slow(controller.NewMemoryStore())
		c := newController(t, controller.Config{Store: store})
		var group sync.WaitGroup
		inLine := func(f func()) {
			group.Go(f)
			synctest.Wait()
		}
		var receipts [5]contract.ObservationV2Response
		var sets [2]contract.TargetSet
		sight, at := manager(t, "m1", listed("m1"), listed("w1")), now()
		for i, next := range []struct {
			nodeID      string
			observation contract.ObservationV2
		}{
			{"n0", worker("w0").Stamped("s", 1, at)}, // keeps the worker busy
			{"n1", sight.Stamped("s", 1, at)},
			{"n1", sight.Stamped("s", 1, at)},
			{"n1", worker("m1").Stamped("s", 1, at)},
			{"n2", worker("w1").Stamped("s", 1, at)},
		} {
			inLine(func() { receipts[i], _ = c.SubmitObservationV2(t.Context(), node(next.nodeID), next.observation) })
		}
		inLine(func() { sets[0], _ = c.Forget(t.Context(), node("n0")) })
		inLine(func() { sets[1], _ = c.TargetSet(t.Context(), "prod") })
		group.Wait()

		require.EqualValues(t, 2, store.commits.Load())
		require.EqualValues(t, 2, receipts[1].TargetGenerationAtAcceptance)
		require.Equal(t, receipts[1], receipts[2])
		require.Equal(t, contract.RejectionCodeSequenceConflict, receipts[3].Code)
		require.EqualValues(t, 2, receipts[4].TargetGenerationAtAcceptance)
		require.Equal(t, receipts[1], accept(t, c, node("n1"), sight.Stamped("s", 1, at)), "the stored receipt")

		require.Len(t, sets[0].Targets, 2)
		require.Equal(t, sets[0], sets[1])
		require.NotSame(t, &sets[0].Targets[0], &sets[1].Targets[0])
	})
}

func TestCancellingOneCallSparesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController(t, controller.Config{Store: slow(controller.NewMemoryStore())})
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

func TestBusyControllerLetsAnotherCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := controller.NewMemoryStore()
		taking := func(d time.Duration) *controller.Controller {
			return newController(t, controller.Config{Store: &spy{Store: shared, before: func(_ context.Context, call string) error {
				if call == "commit" {
					time.Sleep(d)
				}
				return nil
			}}})
		}
		// The second is a little slower, so none of its batches fits between two commits made back to back.
		busy, other := taking(20*time.Millisecond), taking(22*time.Millisecond)
		var group sync.WaitGroup
		var races atomic.Int64
		join := func(c *controller.Controller, id string) {
			group.Go(func() {
				receipt, err := c.SubmitObservationV2(t.Context(), node(id), worker(id).Stamped("s", 1, now()))
				if assert.NoError(t, err) && receipt.State != contract.ReceiptStateAccepted {
					races.Add(1)
				}
			})
		}
		for i := range 300 {
			join(busy, fmt.Sprint("a", i))
			join(other, fmt.Sprint("b", i))
			time.Sleep(7 * time.Millisecond)
		}
		group.Wait()
		require.Zero(t, races.Load())
	})
}

func TestStorePanicDoesNotJamTheCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		c := newController(t, controller.Config{Store: store})
		store.before = func(context.Context, string) error { panic("a bug in the store") }
		require.Panics(t, func() { read(t, c) })
		store.before = nil
		read(t, c)
	})
}

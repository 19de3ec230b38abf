package controller_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// reportWithoutPause has a node report each of the observations in turn until the returned function is called.
func reportWithoutPause(t testing.TB, c *controller.Controller, nodeID string, observations ...contract.ObservationV2) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		for i := int64(0); ctx.Err() == nil; i++ {
			receipt, err := c.SubmitObservationV2(t.Context(), node(nodeID), observations[i%int64(len(observations))].Stamped("s", i+1, now()))
			if !assert.NoError(t, err) || !assert.Empty(t, receipt.Code, nodeID) {
				return
			}
		}
	})
	return func() {
		cancel()
		group.Wait()
	}
}

func TestBusyControllersStarveNoOther(t *testing.T) {
	flapping := []contract.ObservationV2{worker("w"), contract.NewObservationV2NotMember()}
	const ms = time.Millisecond
	for name, tc := range map[string]struct {
		busy         []time.Duration // each busy controller's round trip
		observations []contract.ObservationV2
		own, within  time.Duration
	}{
		"a flapping node, 5 ms nearer":   {[]time.Duration{ms}, flapping, 6 * ms, 100 * ms},
		"a flapping node, 100 ms nearer": {[]time.Duration{10 * ms}, flapping, 110 * ms, 2000 * ms},
		"unchanged reports":              {[]time.Duration{ms}, flapping[:1], 6 * ms, 100 * ms},
		"three flapping nodes, nearer":   {[]time.Duration{ms, ms, 2 * ms}, flapping, 10 * ms, 3000 * ms},
		"three flapping nodes, further":  {[]time.Duration{20 * ms, 21 * ms, 23 * ms}, flapping, ms, 3000 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shared := controller.NewMemoryStore()
				for i, roundTrip := range tc.busy {
					busy := newController(t, controller.Config{Store: distant(shared, roundTrip)})
					defer reportWithoutPause(t, busy, fmt.Sprint("busy", i), tc.observations...)()
				}
				c := newController(t, controller.Config{Store: distant(shared, tc.own)})
				for i := range 10 {
					id := fmt.Sprint("n", i)
					for _, call := range []func(){
						func() { accept(t, c, node(id), worker(id).Stamped("s", 1, now())) },
						func() { accept(t, c, node(id), worker(id).Stamped("s", 2, now())) },
						func() { require.NoError(t, errorOf(c.Forget(t.Context(), node(id)))) },
					} {
						began := time.Now()
						call()
						require.Less(t, time.Since(began), tc.within)
					}
				}
			})
		})
	}
}

func TestTurnsEndWhenTheContentionDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := controller.NewMemoryStore()
		var stores []*spy
		for i := range 2 {
			stores = append(stores, distant(shared, time.Duration(2+i)*time.Millisecond))
			defer reportWithoutPause(t, newController(t, controller.Config{Store: stores[i]}), fmt.Sprint("n", i), worker(fmt.Sprint("w", i)))()
		}
		time.Sleep(200 * time.Millisecond) // the two joins race
		for range 100 {
			time.Sleep(time.Millisecond)
			require.NotContains(t, storedKeys(t, shared, "cluster/prod"), "turn")
		}
	})
}

func TestDeadControllersTurnEndsForImpatientCallers(t *testing.T) {
	for age, failures := range map[time.Duration]int{0: 5, time.Hour: 0} {
		synctest.Test(t, func(t *testing.T) {
			store := controller.NewMemoryStore()
			c := newController(t, controller.Config{Store: store})
			accept(t, c, node("n1"), worker("w1").Stamped("s", 1, now()))
			time.Sleep(10 * time.Minute) // so that a read has a generation to commit
			require.NoError(t, store.Commit(t.Context(), "cluster/prod", controller.Transaction{Puts: []controller.Record{record.Turn(5*time.Second, now())}}))
			time.Sleep(age)
			for i := range 10 {
				ctx, cancel := context.WithTimeout(t.Context(), 900*time.Millisecond)
				_, err := c.TargetSet(ctx, "prod")
				cancel()
				require.Equal(t, i < failures, err != nil, "read %d of a turn that is %v old: %v", i, age, err)
			}
		})
	}
}

func TestTurnThatEndsWithoutACommit(t *testing.T) {
	for name, tc := range map[string]struct {
		failedCalls int64 // after it has taken the turn
		wait        time.Duration
	}{"is given back": {1, 0}, "is taken over from a dead controller": {100, time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store, down := newSpy(), errors.New("down")
				other := newController(t, controller.Config{Store: store.Store})
				accept(t, other, node("n1"), worker("w1").Stamped("s", 1, now()))
				store.before = func(_ context.Context, call string) error {
					if call == "commit" && store.commits.Load() == 1 {
						return controller.ErrConflict
					}
					if store.lists.Load() == 2 && tc.failedCalls > 0 {
						tc.failedCalls--
						return down
					}
					return nil
				}
				c := newController(t, controller.Config{Store: store})
				require.ErrorIs(t, errorOf(c.SubmitObservationV2(t.Context(), node("n2"), worker("w2").Stamped("s", 1, now()))), down)

				began := time.Now()
				read(t, other)
				require.Zero(t, time.Since(began), "a read does not wait")
				accept(t, other, node("n1"), worker("w1").Stamped("s", 2, now()+1))
				require.InDelta(t, tc.wait, time.Since(began), float64(20*time.Millisecond))
				require.NotContains(t, storedKeys(t, store.Store, "cluster/prod"), "turn")
			})
		})
	}
}

package controller_test

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// Each test is in a bubble, which fails it if a goroutine outlives it.

// watcher keeps what a watch has yielded.
type watcher struct {
	mu   sync.Mutex
	sets []contract.TargetSet
	errs []error
}

func watch(t *testing.T, c *controller.Controller) *watcher {
	w := new(watcher)
	go func() {
		for set, err := range c.Watch(t.Context(), "prod") {
			w.mu.Lock()
			if err != nil {
				w.errs = append(w.errs, err)
			} else {
				w.sets = append(w.sets, set)
			}
			w.mu.Unlock()
		}
	}()
	synctest.Wait()
	return w
}

// yielded returns all yields up to this instant.
func (w *watcher) yielded() ([]contract.TargetSet, []error) {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sets, w.errs
}

func (w *watcher) holds() contract.TargetSet {
	sets, _ := w.yielded()
	return sets[len(sets)-1]
}

func readyCluster(t *testing.T, cfg controller.Config) (*controller.Controller, *controllertest.Fleet) {
	c, fleet := newController(t, cfg), controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 2, Now: cfg.Now})
	require.NoError(t, fleet.Report(t.Context(), c))
	return c, fleet
}

func TestWatchYieldsThisControllersChangesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController(t, controller.Config{})
		w := watch(t, c)
		require.Equal(t, contract.UnavailableReasonNeverObserved, w.holds().Reason)
		time.Sleep(123 * time.Millisecond) // so that the expiry falls between two polls

		accept(t, c, node("n1"), manager(t, "m1", listed("m1"), listed("w1")).Stamped("s", 1, now()))
		require.Equal(t, contract.UnavailableReasonStale, w.holds().Reason)
		accept(t, c, node("n2"), worker("w1").Stamped("s", 1, now()))
		require.Len(t, w.holds().Targets, 2)
		set, err := c.Forget(t.Context(), node("n2"))
		require.NoError(t, err)
		require.Equal(t, set, w.holds())
		read(t, c)
		accept(t, c, node("n3"), worker("unlisted").Stamped("s", 1, now()))
		sets, _ := w.yielded()
		require.Len(t, sets, 4, "a derivation that changes nothing is not yielded")

		time.Sleep(5*time.Minute - time.Millisecond)
		require.Equal(t, set.Generation, w.holds().Generation)
		time.Sleep(time.Millisecond)
		require.Equal(t, contract.NewUnavailableTargetSet("prod", int64(now()), now(), "stale"), w.holds())
	})
}

func TestWatchYieldsAnotherControllersChangesWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		other, fleet := readyCluster(t, controller.Config{Store: store})
		c := newController(t, controller.Config{Store: distant(store, 10*time.Millisecond)})
		w := watch(t, c)
		time.Sleep(time.Second)
		require.Equal(t, read(t, other), w.holds())

		fleet.Nodes()[1].Drain()
		require.NoError(t, fleet.Report(t.Context(), other))
		late := watch(t, c)
		time.Sleep(time.Second)
		require.Len(t, w.holds().Targets, 2)
		sets, _ := late.yielded()
		require.Equal(t, []contract.TargetSet{w.holds()}, sets, "a new watcher starts with the current set")
	})
}

func TestWatchSeesAnEarlierExpiryThatAnotherControllerAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, seen := controller.NewMemoryStore(), manager(t, "m1", listed("m1"))
		other := newController(t, controller.Config{Store: store})
		accept(t, other, node("n1"), seen.Stamped("s", 1, now()))
		accept(t, other, node("n2"), worker("m1").Stamped("s", 1, now()))
		w := watch(t, newController(t, controller.Config{Store: store}))
		require.NoError(t, errorOf(other.Forget(t.Context(), node("n3"))))
		accept(t, other, node("n3"), worker("m1").Stamped("s", 1, now()-290_000))
		require.NoError(t, errorOf(other.Forget(t.Context(), node("n2"))))
		time.Sleep(9 * time.Second)
		require.Equal(t, contract.UnavailableReasonIdentityConflict, w.holds().Reason)
		time.Sleep(2 * time.Second)
		require.Len(t, w.holds().Targets, 1)
	})
}

func TestWatcherOfAHealthyClusterAlwaysHoldsAFreshSet(t *testing.T) {
	for _, tc := range []struct{ freshFor, interval time.Duration }{
		{5 * time.Minute, 15 * time.Second}, {20 * time.Second, 15 * time.Second}, {300 * time.Millisecond, 200 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			cfg := controller.Config{Store: controller.NewMemoryStore(), FreshFor: tc.freshFor}
			other, fleet := readyCluster(t, cfg)
			w := watch(t, newController(t, cfg))
			generation := w.holds().Generation
			for range 50 {
				for range 10 {
					time.Sleep(tc.interval/10 - time.Millisecond)
					require.True(t, w.holds().Fresh(time.Now()), "with FreshFor %v", tc.freshFor)
					time.Sleep(time.Millisecond)
				}
				require.NoError(t, fleet.Report(t.Context(), other))
			}
			require.Equal(t, generation, w.holds().Generation)
		})
	}
}

func TestWatcherGetsAReportThatComesJustInTime(t *testing.T) {
	for early := time.Millisecond; early < time.Second; early += 37 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			c, seen := newController(t, controller.Config{FreshFor: 20 * time.Second}), manager(t, "m1", listed("m1"), listed("w1"))
			other := worker("w1")
			accept(t, c, node("n2"), other.Stamped("s", 1, now()))
			time.Sleep(10 * time.Second)
			accept(t, c, node("n1"), seen.Stamped("s", 1, now()))
			w := watch(t, c)
			time.Sleep(10*time.Second - early)
			accept(t, c, node("n2"), other.Stamped("s", 2, now()))
			for range 100 {
				time.Sleep(10 * time.Millisecond)
				require.True(t, w.holds().Fresh(time.Now()), "the report came %v before the expiry", early)
			}
		})
	}
}

func TestWatchFollowsAnInjectedClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var at controllertest.Clock
		c, _ := readyCluster(t, controller.Config{Now: at.Now})
		w := watch(t, c)
		at.Advance(time.Hour)
		time.Sleep(time.Second)
		require.Equal(t, contract.UnavailableReasonStale, w.holds().Reason)
	})
}

func TestWatchersShareOneSmallReadEachPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		metered := &meteredStore{Store: controller.NewMemoryStore()}
		store := &spy{Store: metered}
		c, _ := readyCluster(t, controller.Config{Store: store})
		lists := store.lists.Load()
		for range 20 {
			watch(t, c)
		}
		require.Equal(t, lists+1, store.lists.Load())
		calls, bytes := store.calls(), metered.bytes.Load()
		time.Sleep(time.Minute + time.Millisecond)
		require.EqualValues(t, 120, store.calls()-calls)
		require.Less(t, metered.bytes.Load()-bytes, int64(120*128))
	})
}

func TestSlowWatcherSkipsToTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, fleet := readyCluster(t, controller.Config{})
		quick := watch(t, c)
		next, stop := iter.Pull2(c.Watch(t.Context(), "prod"))
		defer stop()
		first, _, _ := next()
		first.Targets[0].NodeName = "changed"
		require.Equal(t, "host-00000", watch(t, c).holds().Targets[0].NodeName, "each watcher has its own copy")

		for i, n := range fleet.Nodes()[1:] {
			require.NoError(t, errorOf(c.Forget(t.Context(), n.Identity)))
			require.Len(t, quick.holds().Targets, 2-i)
		}
		latest, _, _ := next()
		require.Equal(t, quick.holds(), latest)
	})
}

func TestWatchYieldsStoreErrorsAndGoesOn(t *testing.T) {
	down := errors.New("down")
	for want, fail := range map[error]func(context.Context) error{
		down:                     func(context.Context) error { return down },
		context.DeadlineExceeded: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			var failing atomic.Bool
			store := newSpy()
			store.before = func(ctx context.Context, _ string) error {
				if failing.Load() {
					return fail(ctx)
				}
				return nil
			}
			c, _ := readyCluster(t, controller.Config{Store: store})
			w := watch(t, c)
			failing.Store(true)
			late := watch(t, c)
			time.Sleep(6 * time.Second)
			_, errs := w.yielded()
			require.ErrorIs(t, errs[0], want)
			sets, errs := late.yielded()
			require.ErrorIs(t, errs[0], want)
			require.Empty(t, sets, "nothing says that the last set is still current")

			failing.Store(false)
			time.Sleep(6 * time.Second)
			sets, _ = w.yielded()
			require.Equal(t, []contract.TargetSet{read(t, c), read(t, c)}, sets)
			require.Equal(t, read(t, c), late.holds())
		})
	}
}

func TestWatchRisesWhenTheStoreIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := controller.NewMemoryStore()
		c, _ := readyCluster(t, controller.Config{Store: store})
		w := watch(t, c)
		before := w.holds()
		require.NoError(t, store.Commit(t.Context(), "cluster/prod", controller.Transaction{Deletes: storedKeys(t, store, "cluster/prod")}))
		time.Sleep(time.Second)
		require.Greater(t, w.holds().Generation, before.Generation)
		require.Equal(t, contract.UnavailableReasonNeverObserved, w.holds().Reason)
	})
}

func TestWatchEnds(t *testing.T) {
	for name, use := range map[string]func(*testing.T, *controller.Controller){
		"with the loop": func(t *testing.T, c *controller.Controller) {
			for _, err := range c.Watch(context.Background(), "prod") {
				require.NoError(t, err)
				break
			}
		},
		"with the context": func(t *testing.T, c *controller.Controller) {
			ctx, cancel := context.WithTimeout(t.Context(), 1200*time.Millisecond)
			defer cancel()
			for _, err := range c.Watch(ctx, "prod") {
				require.NoError(t, err)
			}
		},
		"with the context, while the body is blocked": func(t *testing.T, c *controller.Controller) {
			ctx, cancel := context.WithCancel(t.Context())
			next, stop := iter.Pull2(c.Watch(ctx, "prod"))
			t.Cleanup(stop)
			_, _, _ = next()
			cancel()
		},
		"after a bad id": func(t *testing.T, c *controller.Controller) {
			var errs []error
			for _, err := range c.Watch(t.Context(), "a b") {
				errs = append(errs, err)
			}
			require.Len(t, errs, 1)
			require.ErrorIs(t, errs[0], controller.ErrInvalid)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := newSpy()
				use(t, newController(t, controller.Config{Store: store}))
				calls := store.calls()
				time.Sleep(time.Minute)
				require.Equal(t, calls, store.calls())
			})
		})
	}
}

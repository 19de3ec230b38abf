package controller_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// backUp returns a store with the same cluster records as another has.
func backUp(t *testing.T, store controller.Store) controller.Store {
	records, err := store.List(t.Context(), "cluster/prod")
	require.NoError(t, err)
	backup := controller.NewMemoryStore()
	require.NoError(t, backup.Commit(t.Context(), "cluster/prod", controller.Transaction{Puts: records}))
	return backup
}

func TestGenerationsRiseWhenTheStoreGoesBack(t *testing.T) {
	for loss, replace := range map[string]func(backup controller.Store, f *controllertest.Fleet, at *controllertest.Clock) controller.Store{
		"emptied": func(controller.Store, *controllertest.Fleet, *controllertest.Clock) controller.Store {
			return controller.NewMemoryStore()
		},
		"restored": func(backup controller.Store, _ *controllertest.Fleet, _ *controllertest.Clock) controller.Store {
			return backup
		},
		"restored, and counted up to the same number by another controller": func(backup controller.Store, f *controllertest.Fleet, at *controllertest.Clock) controller.Store {
			other := newController(t, controller.Config{Store: backup, Now: at.Now})
			require.NoError(t, errorOf(other.Forget(t.Context(), f.Nodes()[2].Identity)))
			return backup
		},
	} {
		for first, use := range map[string]func(*controller.Controller, *controllertest.Fleet) int64{
			"read": func(c *controller.Controller, _ *controllertest.Fleet) int64 { return read(t, c).Generation },
			"report": func(c *controller.Controller, f *controllertest.Fleet) int64 {
				n := f.Nodes()[3] // its report is unchanged
				return accept(t, c, n.Identity, n.Next().Stamped("new", 1, epoch+2000)).TargetGenerationAtAcceptance
			},
		} {
			for _, later := range []time.Duration{0, 2 * time.Second} {
				var at controllertest.Clock
				store, fleet := newSpy(), controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 3, Now: at.Now})
				cfg := controller.Config{Store: store, Now: at.Now}
				c := newController(t, cfg)
				require.NoError(t, fleet.Report(t.Context(), c))
				backup := backUp(t, store)
				set, err := c.Forget(t.Context(), fleet.Nodes()[1].Identity)
				require.NoError(t, err)

				store.Store = replace(backup, fleet, &at)
				at.Advance(later)
				want := max(set.Generation+1, int64(epoch.Add(later)))
				require.Equal(t, want, use(c, fleet), "%s, then a %s", loss, first)
				require.Equal(t, want, read(t, c).Generation, "it rises only once")
				require.Equal(t, want, read(t, newController(t, cfg)).Generation, "it is stored")
			}
		}
	}
}

func TestGenerationInAReplayIsRemembered(t *testing.T) {
	var at clock
	store, o := newSpy(), worker("w1").Stamped("s", 1, epoch)
	accept(t, newController(t, controller.Config{Store: store, Now: at.Now}), node("n1"), o)
	c := newController(t, controller.Config{Store: store, Now: at.Now})
	require.EqualValues(t, epoch, accept(t, c, node("n1"), o).TargetGenerationAtAcceptance)
	store.Store = controller.NewMemoryStore()
	require.EqualValues(t, epoch+1, read(t, c).Generation)
}

func TestReadingAnUnknownClusterLeavesNothing(t *testing.T) {
	var at clock
	store := newSpy()
	c := newController(t, controller.Config{Store: store, Now: at.Now})
	want := contract.NewUnavailableTargetSet("prod", 0, 0, contract.UnavailableReasonNeverObserved)
	require.Equal(t, want, read(t, c))
	at.Advance(time.Minute)
	require.Equal(t, want, read(t, c))
	require.NoError(t, errorOf(c.Forget(t.Context(), node("n1"))))
	require.Zero(t, store.commits.Load())
	require.Zero(t, c.RememberedClusters())
}

// Each controller is new, and knows nothing of the numbers that the one before it handed out.
func TestNoGenerationNamesTwoSetsAcrossRestarts(t *testing.T) {
	for loss, lose := range map[string]func(backup controller.Store) controller.Store{
		"emptied":  func(controller.Store) controller.Store { return controller.NewMemoryStore() },
		"restored": func(backup controller.Store) controller.Store { return backUp(t, backup) },
	} {
		var at controllertest.Clock
		fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 3, Now: at.Now})
		backup := controller.NewMemoryStore()
		first := newController(t, controller.Config{Store: backup, Now: at.Now})
		require.NoError(t, fleet.Report(t.Context(), first))
		last := read(t, first)
		for _, n := range fleet.Nodes()[1:] {
			at.Advance(time.Second)
			c := newController(t, controller.Config{Store: lose(backup), Now: at.Now})
			n.Drain()
			require.NoError(t, fleet.Report(t.Context(), c))
			set := read(t, c)
			require.Len(t, set.Targets, len(last.Targets)-1)
			require.Greater(t, set.Generation, last.Generation, loss)
			last = set
		}
	}
}

// The idle controller last saw a cluster without nodes, and cannot know how far the other one has counted since.
func TestIdleControllerStoresNoOldGenerationInAnEmptiedStore(t *testing.T) {
	for name, tc := range map[string]struct {
		before func(*testing.T, *controller.Controller, *controllertest.Node)
		after  func(*testing.T, *controller.Controller)
	}{
		"it saw the last node forgotten, and reads": {
			before: func(t *testing.T, c *controller.Controller, n *controllertest.Node) {
				require.NoError(t, n.Report(t.Context(), c))
				require.NoError(t, errorOf(c.Forget(t.Context(), n.Identity)))
			},
			after: func(t *testing.T, c *controller.Controller) { read(t, c) },
		},
		"it saw no report, and one batch accepts and forgets a node": {
			before: func(t *testing.T, c *controller.Controller, _ *controllertest.Node) { read(t, c) },
			after: func(t *testing.T, c *controller.Controller) {
				var group sync.WaitGroup
				group.Go(func() { read(t, c) }) // the other two wait for it
				synctest.Wait()
				group.Go(func() { accept(t, c, node("brief"), worker("w9").Stamped("s", 1, now())) })
				synctest.Wait()
				group.Go(func() { assert.NoError(t, errorOf(c.Forget(t.Context(), node("brief")))) })
				group.Wait()
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store, fleet := newSpy(), controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: 2})
				var holdNextList atomic.Bool
				slow := &spy{Store: store, before: func(_ context.Context, call string) error {
					if call == "list" && holdNextList.Swap(false) {
						time.Sleep(time.Second)
					}
					return nil
				}}
				idle := newController(t, controller.Config{Store: slow})
				busy := newController(t, controller.Config{Store: store})
				tc.before(t, idle, fleet.Nodes()[0])
				time.Sleep(time.Minute)
				require.NoError(t, fleet.Report(t.Context(), busy))
				lost := read(t, busy).Generation

				time.Sleep(time.Minute)
				store.Store = controller.NewMemoryStore()
				holdNextList.Store(true)
				tc.after(t, idle)
				receipt := accept(t, idle, node("n1"), worker("w1").Stamped("s", 1, now()))
				require.Greater(t, receipt.TargetGenerationAtAcceptance, lost)
			})
		})
	}
}

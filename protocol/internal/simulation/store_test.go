package simulation

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	clusterPartition = "cluster/" + clusterID
	actionPartition  = "actions/" + clusterID
)

// sharedStore is the server that both controllers use. Its content can be replaced.
type sharedStore struct {
	wrap    func(controller.Store) controller.Store
	content atomic.Pointer[controller.MemoryStore]
}

func newSharedStore(wrap func(controller.Store) controller.Store) *sharedStore {
	s := &sharedStore{wrap: wrap}
	s.content.Store(controller.NewMemoryStore())
	return s
}

func (s *sharedStore) current() controller.Store {
	if s.wrap != nil {
		return s.wrap(s.content.Load())
	}
	return s.content.Load()
}

// backup is the store's content at one instant.
type backup struct {
	content *controller.MemoryStore
	takenAt time.Time
}

func (w *world) backUp(ctx context.Context) backup {
	return backup{w.store.content.Load(), time.Now()}.clone(ctx)
}

func (b backup) clone(ctx context.Context) backup {
	content := controller.NewMemoryStore()
	for _, partition := range []string{clusterPartition, actionPartition} {
		must(0, content.Commit(ctx, partition, controller.Transaction{Puts: must(b.content.List(ctx, partition))}))
	}
	return backup{content, b.takenAt}
}

func (w *world) restore(event string, b backup) {
	w.note(event, b.takenAt.Sub(w.began))
	w.judge.storeLost(b.takenAt)
	w.store.content.Store(b.content)
}

// harmStore does each kind of harm once, in a random order, spread over the storm.
func (w *world) harmStore(ctx context.Context) {
	d := w.dice("harm")
	old := backup{controller.NewMemoryStore(), w.began}
	failOver := func() {
		replica := w.backUp(ctx)
		time.Sleep(d.upTo(20 * time.Second))
		w.restore("store failed over", replica)
	}
	harms := []func(){
		func() { w.restore("store emptied", backup{controller.NewMemoryStore(), w.began}) },
		func() { w.restore("store restored", old) },
		failOver, failOver, failOver,
		func() { w.damage(ctx, d, "damaged head", clusterPartition, "head") },
		func() { w.damage(ctx, d, "damaged snapshot", clusterPartition, "snapshot/") },
		func() { w.damage(ctx, d, "damaged node", clusterPartition, "node/") },
		func() { w.damage(ctx, d, "damaged actions", actionPartition, "") },
	}
	d.Shuffle(len(harms), func(a, b int) { harms[a], harms[b] = harms[b], harms[a] })
	for _, harm := range harms {
		old = w.backUp(ctx)
		time.Sleep(30*time.Second + d.upTo(40*time.Second))
		harm()
	}
}

// damage flips a bit in one record. If that belongs to a node, an operator forgets the node a little later.
func (w *world) damage(ctx context.Context, d dice, event, partition, keyPrefix string) {
	records := slices.DeleteFunc(must(w.store.current().List(ctx, partition)), func(r controller.Record) bool {
		return !strings.HasPrefix(r.Key, keyPrefix)
	})
	if len(records) == 0 {
		return
	}
	slices.SortFunc(records, func(a, b controller.Record) int { return strings.Compare(a.Key, b.Key) })
	r := pick(d, records...)
	r.Value = slices.Clone(r.Value)
	r.Value[1+d.IntN(len(r.Value)-1)] ^= 1 << d.IntN(8) // the first byte names the format
	w.note(event, r.Key)
	must(0, w.store.current().Commit(ctx, partition, controller.Transaction{Puts: []controller.Record{r}}))
	if r.Key == "head" {
		w.judge.storeLost(time.Now()) // the generation is lost, but no acceptance
	}
	for _, n := range w.nodes {
		for forgotten := !strings.Contains(r.Key, n.id.NodeID); !forgotten && sleep(ctx, d.upTo(10*time.Second)) == nil; {
			p := w.anyServer(d).process.Load()
			w.judge.storeLost(w.began)
			_, err := p.Forget(p.ctx, n.id)
			synctest.Wait() // a read in the same batch ends at the same instant; let the judge see it first
			w.judge.storeLost(w.began)
			forgotten = err == nil
		}
	}
}

func TestActionEndsAsItDidAfterAFailoverLosesItsClaimAndResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		w := startWorld(ctx, 1, scenario{lossy: true}, 0)
		defer w.tasks.Wait()
		defer stop()
		c, id := w.servers[0].process.Load(), w.nodes[0].id
		status := func() contract.NodeActionStatus { return must(c.Actions(ctx, id))[0].Status }

		must(c.Enqueue(ctx, id, contract.NodeActionNameSystemUpgrade, controller.EnqueueOptions{ID: "upgrade"}))
		replica := w.backUp(ctx)
		time.Sleep(time.Minute)
		require.Equal(t, contract.NodeActionStatusSucceeded, status())

		w.restore("store failed over", replica)
		require.Equal(t, contract.NodeActionStatusPending, status())
		time.Sleep(time.Minute)
		require.Equal(t, contract.NodeActionStatusSucceeded, status())
		stop()
		w.tasks.Wait()
		require.Empty(t, w.judge.violations)
		require.Equal(t, 1, w.counts["action ran"])
	})
}

package simulation

import (
	"context"
	"fmt"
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

// troubles is what the judge knows of a run without random faults, in which it can tell who is healthy.
type troubles struct {
	excused atomic.Pointer[node] // the one node that a ready set may leave out
	settled atomic.Bool          // the set may not be unavailable
	named   map[int64]string     // the set of each generation, whatever the store has lost since
}

// sawInTrouble checks that no healthy node is dropped, and that nothing waits without cause.
func (j *judge) sawInTrouble(set contract.TargetSet, content string) {
	tr := j.world.troubles
	if known, seen := tr.named[set.Generation]; seen && known != content {
		j.failLocked(twoTargetSets, "%d is %s and %s", set.Generation, known, content)
	}
	tr.named[set.Generation] = content
	if set.State != contract.TargetSetStateReady {
		if tr.settled.Load() {
			j.failLocked(needlessWait, "%s", content)
		}
		return
	}
	for _, n := range j.world.nodes {
		if n != tr.excused.Load() && !slices.ContainsFunc(set.Targets, func(t contract.Target) bool { return t.CloudlyNodeID == n.id.NodeID }) {
			j.failLocked(nodeDropped, "%s, after %v", n.id.NodeID, time.Since(j.world.began))
		}
	}
}

func (w *world) outage(length time.Duration) {
	for _, n := range w.nodes {
		w.hold(&n.cutOff, 1, length)
	}
	time.Sleep(length)
}

func (w *world) restartAll(ctx context.Context, downFor time.Duration) {
	for _, s := range w.servers {
		s.restart(ctx, downFor)
	}
}

// crashLoop lets the controllers run for a few seconds between outages, so that they hear only some nodes.
func (w *world) crashLoop(ctx context.Context, d dice) {
	for _, downFor := range []time.Duration{6 * time.Minute, 70 * time.Second, 90 * time.Second} {
		w.restartAll(ctx, downFor)
		time.Sleep(downFor + d.upTo(10*time.Second))
	}
}

// restartOn replaces both controllers and the store's content, so that nobody knows the lost generations.
func (w *world) restartOn(ctx context.Context, b backup) {
	w.restartAll(ctx, time.Second)
	w.restore("store restored", b)
	time.Sleep(time.Second)
}

// elect plays what Docker does when the leader's daemon restarts: no manager answers until there is a new leader,
// who lists each node as unknown until it has registered.
func (w *world) elect(d dice) {
	leaderless := 5*time.Second + d.upTo(20*time.Second)
	w.hold(&w.leaderless, 1, leaderless)
	time.Sleep(leaderless)
	for _, n := range w.nodes {
		w.hold(&n.unconfirmed, 1, d.upTo(25*time.Second))
	}
	time.Sleep(25 * time.Second)
}

func TestTroublesDropNoHealthyNode(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/3, 1); seed++ {
		seedCryptoRand(t, seed)
		synctest.Test(t, func(t *testing.T) { playTroubles(t, seed) })
	}
}

func playTroubles(t *testing.T, seed uint64) {
	ctx, stop := context.WithCancel(t.Context())
	tr := &troubles{named: map[int64]string{}}
	w := startWorld(ctx, seed, scenario{troubles: tr}, 0)
	defer func() {
		if w.tasks.Wait(); *showTrace {
			t.Log("\n" + strings.Join(slices.Sorted(slices.Values(w.trace)), "\n"))
		}
	}()
	defer stop()
	d, worker := w.dice("troubles"), w.nodes[managers]
	requireTargets := func(after string, count int) {
		w.judge.mu.Lock()
		violations := slices.Clone(w.judge.violations)
		w.judge.mu.Unlock()
		require.Empty(t, violations, "seed %d, %s", seed, after)
		require.Len(t, w.servers[0].watched.Load().Targets, count, "seed %d, %s", seed, after)
	}
	for _, trouble := range []struct {
		name string
		play func()
	}{
		{"a first start", func() {}},
		{"a long outage", func() { w.outage(6 * time.Minute) }},
		{"an outage that ends as reports expire", func() { w.outage(270*time.Second + d.upTo(30*time.Second)) }},
		{"a crash loop", func() { w.crashLoop(ctx, d) }},
		{"a lost store", func() { w.restartOn(ctx, backup{controller.NewMemoryStore(), w.began}) }},
		{"an election", func() { w.elect(d) }},
		{"another election", func() { w.elect(d) }},
		{"a backup from before a drain", func() {
			old := w.backUp(ctx)
			for _, n := range w.nodes[managers : managers+2] {
				tr.excused.Store(n)
				w.hold(&n.drained, 1, 20*time.Second)
				time.Sleep(40 * time.Second)
				w.restartOn(ctx, old.clone(ctx))
			}
			tr.excused.Store(nil)
		}},
	} {
		trouble.play()
		time.Sleep(45 * time.Second) // a time-out, a back-off and an interval have passed, so the set must not wait out the grace
		requireTargets(trouble.name, len(w.nodes))
		time.Sleep(d.upTo(time.Minute))
	}

	tr.settled.Store(true)
	tr.excused.Store(worker)
	for _, cause := range []*atomic.Int64{&worker.drained, &worker.cutOff} {
		w.hold(cause, 1, 6*time.Minute)
		time.Sleep(340 * time.Second)
		requireTargets(fmt.Sprint("drained: ", cause == &worker.drained), len(w.nodes)-1)
		time.Sleep(time.Minute)
	}
}

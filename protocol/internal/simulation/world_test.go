package simulation

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	clusterID = "cluster"
	managers  = 3
	workers   = 2

	stormLength   = 15 * time.Minute
	recoveryBound = 6 * time.Minute
	day           = 24 * time.Hour
)

// world is one run. It lives in a synctest bubble, whose clock is the true time.
type world struct {
	scenario
	seed        uint64
	began, calm time.Time // no fault lasts beyond calm
	tasks       sync.WaitGroup

	store   *sharedStore
	tokens  *controller.TokenAuthenticator
	servers [2]*server
	nodes   []*node
	judge   *judge

	leaderless atomic.Int64 // not 0 while the swarm elects a leader

	mu     sync.Mutex
	counts map[string]int // how often each fault and each answer occurred
	trace  []string
}

// scenario is what a run is given besides its seed.
type scenario struct {
	wrap  func(controller.Store) controller.Store // may be nil
	lossy bool                                    // the store also loses writes and damages records

	troubles *troubles // set if the run plays those instead of a storm
}

// simulate runs one seed to its end.
func simulate(seed uint64, sc scenario) *world {
	ctx, stop := context.WithCancel(context.Background())
	w := startWorld(ctx, seed, sc, stormLength)
	w.tasks.Go(func() { w.operate(ctx) })
	if sc.lossy {
		w.tasks.Go(func() { w.harmStore(ctx) })
	}
	w.storm(ctx)

	time.Sleep(time.Until(w.calm.Add(recoveryBound)))
	w.judge.checkRecovery(ctx)
	stop()
	w.tasks.Wait()
	w.judge.checkAcceptances()
	slices.Sort(w.trace)
	return w
}

// startWorld starts the controllers, the agents and the applications that read the target set.
func startWorld(ctx context.Context, seed uint64, sc scenario, stormy time.Duration) *world {
	w := &world{seed: seed, scenario: sc, began: time.Now(), store: newSharedStore(sc.wrap), tokens: controller.NewTokenAuthenticator(), counts: map[string]int{}}
	w.calm, w.judge = w.began.Add(stormy), newJudge(w)
	skew := []time.Duration{30 * time.Second, 3 * time.Second, 16 * time.Second}[seed/2%3]
	for i := range w.servers {
		w.servers[i] = newServer(ctx, w, fmt.Sprint("controller-", i), time.Duration(i)*skew)
	}
	for i := range managers + workers {
		w.nodes = append(w.nodes, newNode(w, fmt.Sprint("node-", i), i < managers))
	}
	for _, n := range w.nodes {
		w.tasks.Go(func() { n.run(ctx) })
	}
	for _, s := range w.servers {
		w.tasks.Go(func() { s.readTargets(ctx) })
	}
	w.tasks.Go(func() { w.servers[0].watchTargets(ctx) })
	return w
}

func (w *world) stormy() bool { return time.Now().Before(w.calm) }

// note counts an event and adds it to the trace.
func (w *world) note(event string, details ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[event]++
	w.trace = append(w.trace, fmt.Sprintf("%014.9f %s %v", time.Since(w.began).Seconds(), event, details))
}

// dice depend on the seed, the time and who asks, and not on the order in which goroutines run.
type dice struct {
	*rand.Rand
	world *world
	who   string
}

func (w *world) dice(who string) dice {
	h := fnv.New64a()
	fmt.Fprint(h, w.seed, who, time.Since(w.began))
	return dice{rand.New(rand.NewPCG(w.seed, h.Sum64())), w, who}
}

// fault reports whether a fault strikes, which it does only during the storm.
func (d dice) fault(name string, percent float64) bool {
	strikes := d.Float64()*100 < percent && d.world.stormy()
	if strikes {
		d.world.note(name, d.who)
	}
	return strikes
}

// upTo returns a duration in nanoseconds, so that no two events fall on one instant.
func (d dice) upTo(limit time.Duration) time.Duration {
	return 1 + time.Duration(d.Int64N(int64(limit)))
}

// faultLength is upTo for a fault, which must be over by calm.
func (d dice) faultLength(limit time.Duration) time.Duration {
	return d.upTo(max(1, min(limit, time.Until(d.world.calm))))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// clock is a machine's wall clock.
type clock struct {
	skew time.Duration
	step atomic.Int64
}

func (c *clock) now() time.Time { return time.Now().Add(c.skew + time.Duration(c.step.Load())) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// must is for errors that only a mistake in the simulation can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) anyServer(d dice) *server { return pick(d, w.servers[:]...) }

// operate queues actions, and cancels some just as their node may be claiming them.
func (w *world) operate(ctx context.Context) {
	d := w.dice("operator")
	for i := 0; sleep(ctx, d.upTo(20*time.Second)) == nil && w.stormy(); i++ {
		n, id := pick(d, w.nodes...), fmt.Sprint("action-", i)
		p := w.anyServer(d).process.Load()
		_, err := p.Enqueue(p.ctx, n.id, pick(d, contract.NodeActionName("").Values()...), controller.EnqueueOptions{ID: id})
		if err != nil || d.IntN(3) > 0 || sleep(ctx, d.upTo(sampleInterval)) != nil {
			continue
		}
		p = w.anyServer(d).process.Load()
		if _, err := p.Cancel(p.ctx, n.id, id); err == nil {
			w.judge.decide(id, "cancelled", nil)
		}
	}
}

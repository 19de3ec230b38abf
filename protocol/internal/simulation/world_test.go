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
	seed        uint64
	began, calm time.Time // no fault lasts beyond calm
	tasks       sync.WaitGroup

	store   controller.Store
	tokens  *controller.TokenAuthenticator
	servers [2]*server
	nodes   []*node
	judge   *judge

	mu     sync.Mutex
	counts map[string]int // how often each fault and each answer occurred
	trace  []string
}

// simulate runs one seed to its end.
func simulate(seed uint64, store controller.Store) *world {
	w := &world{seed: seed, began: time.Now(), store: store, tokens: controller.NewTokenAuthenticator(), counts: map[string]int{}}
	w.calm, w.judge = w.began.Add(stormLength), newJudge(w)
	ctx, stop := context.WithCancel(context.Background())
	for i := range w.servers {
		w.servers[i] = newServer(ctx, w, fmt.Sprint("controller-", i), time.Duration(i)*3*time.Second)
	}
	for i := range managers + workers {
		w.nodes = append(w.nodes, newNode(w, fmt.Sprint("node-", i), i < managers))
	}
	for _, n := range w.nodes {
		w.tasks.Go(func() { n.run(ctx) })
	}
	for _, s := range w.servers {
		w.tasks.Go(func() { s.watchTargets(ctx) })
	}
	w.tasks.Go(func() { w.operate(ctx) })
	w.storm(ctx)

	time.Sleep(time.Until(w.calm.Add(recoveryBound)))
	w.judge.checkRecovery(ctx)
	stop()
	w.tasks.Wait()
	w.judge.checkAcceptances()
	slices.Sort(w.trace)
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

// upTo returns a span in nanoseconds, so that no two events fall on one instant.
func (d dice) upTo(limit time.Duration) time.Duration {
	return 1 + time.Duration(d.Int64N(int64(limit)))
}

// hitch is upTo for a fault, which must be over by calm.
func (d dice) hitch(limit time.Duration) time.Duration {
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
			w.judge.decide(id, "cancelled")
		}
	}
}

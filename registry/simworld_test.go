package registry_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/registry"
)

const (
	simBuckets    = 4 // at most
	simSteps      = 250
	simTick       = 100 * time.Millisecond // every lease and deadline ends on a tick
	ticksPerLease = 6
	simLease      = ticksPerLease * simTick
)

var (
	simNamespaces = []string{"/a", "/b"}
	everyBucket   = [simBuckets]int{0, 1, 2, 3}

	errSplit    = errors.New("two buckets route one field to different envs")
	errDiverged = errors.New("the buckets did not settle")
)

// tally counts what happened, to show that the histories are not idle.
type tally map[string]int

// process is a worker, or an operator if it never registers.
type process struct {
	registry *registry.Registry
	session  *registry.Session
	task     *task // the call in progress
}

type route struct {
	bucket    int
	namespace string
}

// world is one random history of the real session code.
type world struct {
	rand      *rand.Rand
	now       time.Time
	network   *network
	observer  *registry.Registry // reads every bucket, past the network
	buckets   int
	epoch     int64
	sessions  int
	processes []*process
	tally     tally
	routes    map[route][]registry.Worker // the latest look-ups
	violation error
}

func newWorld(seed uint64, server registry.Backend, counts tally) *world {
	w := &world{rand: rand.New(rand.NewPCG(seed, 0)), now: time.UnixMilli(1_700_000_000_000), tally: counts}
	w.network = &network{rand: w.rand, server: server, tally: counts, afterCall: func(bucket int) { w.checkRoutes(bucket) }}
	w.routes = map[route][]registry.Worker{}
	w.observer = w.newRegistry(server, simBuckets)
	w.buckets = 1 + w.rand.IntN(simBuckets)
	w.changeWeather()
	return w
}

func (w *world) newRegistry(backend registry.Backend, buckets int) *registry.Registry {
	return must(registry.New(registry.Config{
		Backend: backend, Buckets: buckets, LeaseTTL: simLease, Now: func() time.Time { return w.now },
	}))
}

// run plays the history, and returns the first guarantee that it broke.
func (w *world) run() error {
	// Each history has its own mix, so that some are all clock and some all delay.
	var actions []func()
	for _, a := range []struct {
		weight int
		action func()
	}{
		{40, w.resume}, {8, w.startWorker}, {12, w.useSession}, {2, w.operate}, {6, w.tick},
		{8, w.network.deliverDelayed}, {1, w.crash}, {1, w.addBucket}, {2, w.changeWeather},
	} {
		actions = append(actions, slices.Repeat([]func(){a.action}, 1+w.rand.IntN(a.weight*2))...)
	}
	for i := 0; i < simSteps && w.violation == nil; i++ {
		actions[w.rand.IntN(len(actions))]()
	}
	w.heal()
	return w.violation
}

// start begins a call. Most run on at once, and the rest pause somewhere.
func (w *world) start(p *process, call func(context.Context)) {
	p.task = newTask(call)
	for p.task != nil && w.rand.IntN(12) > 0 {
		w.step(p)
	}
}

func (w *world) step(p *process) {
	if _, more := p.task.step(); more {
		return
	}
	p.task = nil
	if p.session == nil || p.session.Err() != nil {
		w.remove(p)
	}
}

func (w *world) remove(p *process) {
	w.processes = slices.DeleteFunc(w.processes, func(other *process) bool { return other == p })
}

func (w *world) spawn() *process {
	p := &process{registry: w.newRegistry(w.network, w.buckets)}
	w.processes = append(w.processes, p)
	return p
}

func (w *world) anyProcess() *process {
	if len(w.processes) == 0 {
		return &process{}
	}
	return w.processes[w.rand.IntN(len(w.processes))]
}

func (w *world) resume() {
	if p := w.anyProcess(); p.task != nil {
		w.step(p)
	}
}

func (w *world) crash() {
	p := w.anyProcess()
	if p.task != nil {
		w.tally["crash during a call"]++
		p.task.crash()
	}
	w.remove(p)
}

func (w *world) anyClient() string { return fmt.Sprint("client-", w.rand.IntN(3)) }

func (w *world) anyNamespaces() []string {
	return [][]string{simNamespaces, simNamespaces[:1], simNamespaces[1:]}[w.rand.IntN(3)]
}

func (w *world) startWorker() {
	w.sessions++
	w.epoch += w.rand.Int64N(3)
	p, reg := w.spawn(), registry.Registration{
		SessionID: fmt.Sprint("s", w.sessions), ClientID: w.anyClient(), Hostname: "h", Namespaces: w.anyNamespaces(),
		Env: []string{"blue", "green", "blue", "green", "red"}[w.rand.IntN(5)], Epoch: max(0, w.epoch-w.rand.Int64N(2)),
	}
	w.start(p, func(ctx context.Context) {
		var err error
		p.session, err = p.registry.Register(ctx, reg)
		w.count("register", err)
	})
}

func (w *world) useSession() {
	p := w.anyProcess()
	if p.session == nil || p.task != nil {
		return
	}
	if w.rand.IntN(2) == 0 { // processes learn of a new bucket at different times
		check(p.registry.RaiseBuckets(w.buckets))
	}
	w.start(p, func(ctx context.Context) {
		switch w.rand.IntN(10) {
		case 0:
			w.count("close", p.session.Close(ctx))
		case 1:
			w.count("self-drain", p.session.SetDraining(ctx, w.rand.IntN(2) == 0))
		case 2, 3:
			w.count("namespaces", p.session.SetNamespaces(ctx, w.anyNamespaces()))
		default:
			w.count("heartbeat", p.session.Heartbeat(ctx))
		}
	})
}

func (w *world) operate() {
	p := w.spawn()
	w.start(p, func(ctx context.Context) {
		switch w.rand.IntN(6) {
		case 0:
			w.count("drain", p.registry.Drain(ctx, w.anyClient(), simTick*time.Duration(w.rand.IntN(2*ticksPerLease))))
		case 1:
			w.count("undrain", p.registry.Undrain(ctx, w.anyClient()))
		default:
			w.count("sweep", p.registry.Sweep(ctx))
		}
	})
}

func (w *world) tick() {
	w.now = w.now.Add(simTick)
	w.checkRoutes(everyBucket[:w.buckets]...)
}

func (w *world) addBucket() {
	if w.buckets < simBuckets {
		w.buckets++
		w.tally["bucket added"]++
	}
}

func (w *world) changeWeather() {
	for bucket := range w.network.trouble {
		w.network.trouble[bucket] = []float64{0, 0.2, 0.5, 1}[w.rand.IntN(4)]
	}
	w.network.trouble[0] /= 2
}

func (w *world) count(call string, err error) {
	for _, known := range []error{nil, registry.ErrConflict, registry.ErrDisplaced, registry.ErrDrained, errLost} {
		if errors.Is(err, known) {
			w.tally[fmt.Sprint(call, ": ", known)]++
			return
		}
	}
	w.fail(fmt.Errorf("%s: %w", call, err))
}

func (w *world) fail(err error) {
	if w.violation == nil {
		w.violation = err
	}
}

func (w *world) lookup(namespace string, bucket int) ([]registry.Worker, error) {
	return w.observer.Lookup(context.Background(), "h", namespace, registry.LookupOptions{IncludeDraining: true, Bucket: &bucket})
}

// checkRoutes is the first guarantee. It runs after every script, for the bucket
// that the script may have changed, and after every tick, for all of them.
func (w *world) checkRoutes(changed ...int) {
	for _, namespace := range simNamespaces {
		for _, bucket := range changed {
			workers, err := w.lookup(namespace, bucket)
			if errors.Is(err, registry.ErrQuarantined) {
				w.tally["quarantine seen"]++
			} else {
				check(err)
			}
			w.routes[route{bucket, namespace}] = workers
		}
		env := ""
		for bucket := range w.buckets {
			for _, worker := range w.routes[route{bucket, namespace}] {
				if env != "" && env != worker.Env {
					w.fail(fmt.Errorf("%w: %s goes to %s and %s", errSplit, namespace, env, worker.Env))
				}
				env = worker.Env
			}
		}
	}
}

// heal lets every call through for eight leases, with three heartbeats and one
// sweep in each, and then checks the second guarantee.
func (w *world) heal() {
	w.network.trouble = [simBuckets]float64{}
	finish := func(p *process) {
		for p.task != nil {
			w.step(p)
		}
	}
	for _, p := range slices.Clone(w.processes) {
		finish(p)
	}
	for len(w.network.delayed) > 0 {
		w.network.deliverDelayed()
	}
	sweeper, phase := w.newRegistry(w.network.server, w.buckets), w.rand.IntN(ticksPerLease)
	for tick := range 8 * ticksPerLease {
		w.tick()
		if tick%ticksPerLease == phase {
			check(sweeper.Sweep(context.Background()))
			w.checkRoutes(everyBucket[:w.buckets]...)
		}
		for _, p := range slices.Clone(w.processes) {
			if tick%(ticksPerLease/3) == 0 {
				check(p.registry.RaiseBuckets(w.buckets))
				p.task = newTask(func(ctx context.Context) { w.count("heartbeat", p.session.Heartbeat(ctx)) })
				finish(p)
			}
		}
	}
	w.checkSettled()
}

// checkSettled wants more than agreement, which empty buckets would give too:
// each must return exactly the sessions that are still running.
func (w *world) checkSettled() {
	for _, namespace := range simNamespaces {
		var running []registry.Worker
		for _, p := range w.processes {
			if worker := p.session.Worker(); slices.Contains(worker.Namespaces, namespace) {
				running = append(running, worker)
				w.tally["served at the end"]++
			}
		}
		slices.SortFunc(running, func(a, b registry.Worker) int { return strings.Compare(a.SessionID, b.SessionID) })
		for bucket := range w.buckets {
			if workers, err := w.lookup(namespace, bucket); err != nil || fmt.Sprint(workers) != fmt.Sprint(running) {
				w.fail(errors.Join(fmt.Errorf("%w: bucket %d has %v for %s, not %v", errDiverged, bucket, workers, namespace, running), err))
			}
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

package registry_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const (
	simBuckets        = 4 // at most
	simSteps          = 250
	simTick           = 100 * time.Millisecond // every lease and deadline ends on a tick
	ticksPerLease     = 6
	ticksPerHeartbeat = ticksPerLease / 3
	simLease          = ticksPerLease * simTick
)

var (
	simNamespaces = []string{"/a", "/b"}
	everyBucket   = [simBuckets]int{0, 1, 2, 3}

	errSplit      = errors.New("two buckets route one field to different envs")
	errDiverged   = errors.New("the buckets did not converge")
	errOutranked  = errors.New("a lower epoch ended a session")
	errUndrained  = errors.New("a drained session serves")
	errMissed     = errors.New("a look-up misses a running worker")
	errQuarantine = errors.New("a quarantine outlasts the clock error by two leases")
	errMetadata   = errors.New("a running worker's client has no metadata")
	errLeak       = errors.New("the registry keeps what is long gone")

	// clockErrors are how wrong the clock of a process may be.
	clockErrors = []time.Duration{0, simTick, -simTick, 4 * simLease, -simLease, 24 * time.Hour, -24 * time.Hour}
)

// tally counts what happened, to show that the histories are not idle.
type tally map[string]int

// process is a worker, or an operator if it never registers.
type process struct {
	registry *registry.Registry
	session  *registry.Session
	epoch    int64
	client   string
	drained  bool  // it has had the chance to read a drain that was not cancelled since
	task     *task // the call in progress
}

type route struct {
	bucket    int
	namespace string
}

// setting is what a history is played on.
type setting struct {
	storage   storage
	prefix    string
	failovers bool // whether buckets lose writes
}

// world is one random history of the real session code.
type world struct {
	setting
	serverAhead     time.Duration      // how wrong the backend's clock is
	drained         map[string]bool    // the clients whose drain bucket 0 has
	upsets          int                // undrains, losses of bucket 0 and leaps, any of which may hide a drain
	replicas        [simBuckets]func() // each takes its bucket back to an earlier state
	empty           [simBuckets]func()
	mayOverlapUntil time.Time // one lease after bucket 0 last lost writes
	rand            *rand.Rand
	now             time.Time
	network         *network
	observer        *registry.Registry // reads every bucket, past the network
	buckets         int
	epoch           int64
	sessions        int
	processes       []*process
	tally           tally
	routes          map[route][]registry.Worker // the latest look-ups
	violation       error
}

func newWorld(seed uint64, on setting, counts tally) *world {
	w := &world{setting: on, rand: rand.New(rand.NewPCG(seed, 0)), now: start, tally: counts}
	w.network = &network{rand: w.rand, tally: counts, afterCall: w.afterCall}
	w.routes, w.drained = map[route][]registry.Worker{}, map[string]bool{}
	w.observer = must(registry.New(registry.Config{
		Prefix: w.prefix, Buckets: simBuckets, LeaseTTL: simLease, Now: func() time.Time { return w.now },
		Backend: backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
			if call.Script == registry.ScriptClient { // it takes every bucket for filled
				return registry.Result{Reply: []string{format.Settings{Buckets: simBuckets, Filled: simBuckets}.String()}}
			}
			return runOne(ctx, on.storage, call)
		}),
	}))
	w.buckets = 1 + w.rand.IntN(simBuckets)
	for bucket := range w.empty {
		w.empty[bucket] = on.storage.snapshot(on.prefix, bucket)
	}
	w.replicas = w.empty
	w.changeFaultRates()
	return w
}

// server is the storage, with the world's time as its own.
func (w *world) server() registry.Backend {
	return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
		result := runOne(ctx, w.storage, call)
		if now := w.now.Add(w.serverAhead); call.Script == registry.ScriptTime && len(result.Reply) > 0 {
			result.Reply = []string{fmt.Sprint(now.Unix()), fmt.Sprint(now.Nanosecond() / 1000)}
		}
		return result
	})
}

func (w *world) afterCall(call registry.Call) {
	switch call.Script {
	case registry.ScriptClient, registry.ScriptCheckIn, registry.ScriptScan, registry.ScriptTime:
	case registry.ScriptDrain:
		// A drain that was delayed for a day is one that a sweep may delete.
		deadline, _ := format.ParseInteger(call.Args[2])
		if w.drained[call.Args[0]] = deadline > w.now.UnixMilli()-format.Day; !w.drained[call.Args[0]] {
			w.upsets++
		}
		if call.Args[2] == "" {
			for _, p := range w.processes {
				p.drained = p.drained && p.client != call.Args[0]
			}
		}
	default:
		w.checkRoutes(bucketOf(call))
	}
}

// withOwnClock returns a registry on a machine whose clock is probably wrong, and
// which may ask for too few buckets. Its sweeps are processes of the world.
func (w *world) withOwnClock(backend registry.Backend) *registry.Registry {
	buckets := max(1, w.buckets-w.rand.IntN(2)*w.rand.IntN(simBuckets))
	r := must(registry.New(registry.Config{Backend: backend, Prefix: w.prefix, Buckets: buckets, LeaseTTL: simLease}))
	wrongBy := clockErrors[w.rand.IntN(len(clockErrors))]
	registry.SetLocalClock(r, func() time.Time { return w.now.Add(wrongBy) })
	registry.SetBackground(r, func(job func(context.Context)) {
		p := &process{task: newTask(job)}
		w.processes = append(w.processes, p)
		w.tally["sweep started"]++
		w.step(p)
	})
	return r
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
		{8, w.network.deliverDelayed}, {1, w.crash}, {1, w.addBucket}, {2, w.changeFaultRates},
		{3, w.replicate}, {2, w.failOver}, {1, w.leap},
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
	if p.session != nil {
		if displaced, ok := errors.AsType[*registry.DisplacedError](p.session.Err()); ok && displaced.Epoch < p.epoch {
			w.fail(fmt.Errorf("%w: %w, and the session has epoch %d", errOutranked, displaced, p.epoch))
		}
	}
	if p.session == nil || p.session.Err() != nil {
		w.remove(p)
	}
}

func (w *world) remove(p *process) {
	w.processes = slices.DeleteFunc(w.processes, func(other *process) bool { return other == p })
}

func (w *world) spawn() *process {
	p := &process{registry: w.withOwnClock(link{w.network, w.server()})}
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
		Metadata: []byte(`1`),
	}
	p.epoch, p.client = reg.Epoch, reg.ClientID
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
	w.start(p, func(ctx context.Context) {
		switch w.rand.IntN(10) {
		case 0:
			w.count("close", p.session.Close(ctx))
		case 1:
			w.count("self-drain", p.session.SetDraining(ctx, w.rand.IntN(2) == 0))
		case 2, 3:
			w.count("namespaces", p.session.SetNamespaces(ctx, w.anyNamespaces()))
		default:
			w.heartbeat(ctx, p)
		}
	})
}

func (w *world) operate() {
	p := w.spawn()
	w.start(p, func(ctx context.Context) {
		switch w.rand.IntN(6) {
		case 0, 2:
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

// leap lets so much time pass without a heartbeat that a sweep finds every worker
// long-dead, and now and then so much that it forgets every drain.
func (w *world) leap() {
	if w.rand.IntN(2) == 0 {
		return
	}
	w.now = w.now.Add(5 * simLease)
	if w.rand.IntN(6) == 0 {
		w.now = w.now.Add(25 * time.Hour)
		for _, p := range w.processes {
			p.drained = p.drained || p.session != nil && p.task == nil && w.drained[p.client]
		}
		clear(w.drained)
		w.upsets++
	}
	w.checkRoutes(everyBucket[:]...)
	sweeper := w.withOwnClock(w.server())
	check(errors.Join(sweeper.Sweep(context.Background()), sweeper.Sweep(context.Background())))
	w.checkRoutes(everyBucket[:]...)
}

func (w *world) addBucket() {
	if w.buckets < simBuckets {
		w.buckets++
		w.tally["bucket added"]++
		w.count("raise", w.withOwnClock(link{w.network, w.server()}).RaiseBuckets(w.buckets))
	}
}

// replicate brings the replica of one bucket up to date.
func (w *world) replicate() {
	if bucket := w.rand.IntN(w.buckets); w.failovers {
		w.replicas[bucket] = w.storage.snapshot(w.prefix, bucket)
	}
}

// failOver makes one bucket lose its latest writes, or all of them.
func (w *world) failOver() {
	if w.failovers {
		w.loseWrites(w.rand.IntN(w.buckets))
	}
}

func (w *world) loseWrites(bucket int) {
	if w.rand.IntN(4) == 0 {
		w.replicas[bucket] = w.empty[bucket]
	}
	w.replicas[bucket]()
	if bucket == 0 {
		w.mayOverlapUntil = w.now.Add(simLease)
		w.tally["bucket 0 lost writes"]++
		clear(w.drained)
		w.upsets++
	} else {
		w.tally["a mirror lost writes"]++
	}
	w.checkRoutes(bucket)
}

func (w *world) changeFaultRates() {
	for bucket := range w.network.faultRate {
		w.network.faultRate[bucket] = []float64{0, 0.2, 0.5, 1}[w.rand.IntN(4)]
	}
	w.network.faultRate[0] /= 2
}

func (w *world) count(call string, err error) {
	for _, known := range []error{nil, registry.ErrConflict, registry.ErrDisplaced, registry.ErrDrained, registry.ErrExpired, errLost} {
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

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

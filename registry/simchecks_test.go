package registry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func lookupAll(r *registry.Registry, namespace string, bucket int) ([]registry.Worker, error) {
	return r.Lookup(context.Background(), "h", namespace, registry.LookupOptions{IncludeDraining: true, Bucket: &bucket})
}

// checkRoutes is the first guarantee. It runs after every script, for the bucket
// that the script may have changed, and after every tick, for all of them.
func (w *world) checkRoutes(changed ...int) {
	for _, namespace := range simNamespaces {
		for _, bucket := range changed {
			workers, err := lookupAll(w.observer, namespace, bucket)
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
				if env != "" && env != worker.Env && w.now.Before(w.mayOverlapUntil) {
					w.tally["overlap after bucket 0 lost writes"]++
				} else if env != "" && env != worker.Env {
					w.fail(fmt.Errorf("%w: %s goes to %s and %s", errSplit, namespace, env, worker.Env))
				}
				env = worker.Env
			}
		}
	}
}

// heartbeat sends one, and checks that a session which was drained does not serve.
func (w *world) heartbeat(ctx context.Context, p *process) {
	stored, upsets := w.drained[p.client], w.upsets
	err := p.session.Heartbeat(ctx)
	if w.count("heartbeat", err); err != nil {
		return
	}
	if p.drained = p.drained || stored && upsets == w.upsets; p.drained {
		w.tally["heartbeat of a drained session"]++
		if !p.session.Worker().Draining {
			w.fail(fmt.Errorf("%w: %s", errUndrained, p.session.Worker().SessionID))
		}
	}
}

// heal lets every call through for eight leases, and checks that the buckets then
// agree. After that it tries one mishap at a time. Nothing here calls Sweep.
func (w *world) heal() {
	w.network.faultRate = [simBuckets]float64{}
	w.finishAll()
	for len(w.network.delayed) > 0 {
		w.network.deliverDelayed()
	}
	w.join("/other", "blue", 0) // so that some process runs
	w.runSmoothly(8*ticksPerLease, nil)
	w.checkConverged()
	w.raiseSmoothly()
	if w.failovers {
		w.failOverSmoothly()
	}
	w.returnsFromAnAbsence()
	w.survivesAClockError()
	w.leavesNothingBehind()
}

// join starts a worker of a client of its own, and waits for the result.
func (w *world) join(namespace, env string, epoch int64) *process {
	w.sessions++
	p := w.spawn()
	p.epoch, p.client = epoch, fmt.Sprint("own-", w.sessions)
	p.task = newTask(func(ctx context.Context) {
		var err error
		p.session, err = p.registry.Register(ctx, registry.Registration{
			SessionID: fmt.Sprint("s", w.sessions), ClientID: p.client, Hostname: "h", Namespaces: []string{namespace},
			Env: env, Epoch: epoch, Metadata: []byte(`1`),
		})
		w.count("register", err)
	})
	w.finishAll()
	return p
}

// raiseSmoothly checks that no look-up misses a worker while the count is raised,
// whichever count that worker and the gateway began with.
func (w *world) raiseSmoothly() {
	w.buckets = min(w.buckets+1, simBuckets)
	gateway := w.withOwnClock(w.server())
	check(w.withOwnClock(w.server()).RaiseBuckets(w.buckets))
	w.join("/other", "blue", 0)
	w.runSmoothly(3*ticksPerLease, func() {
		for bucket := range gateway.Buckets() {
			if workers, err := lookupAll(gateway, "/other", bucket); len(workers) != 2 {
				w.fail(errors.Join(fmt.Errorf("%w on bucket %d", errMissed, bucket), err))
			}
		}
	})
	if filled := format.ParseSettings(w.hash(0, "settings")["current"]).Filled; filled != w.buckets {
		w.fail(fmt.Errorf("%w: look-ups read %d of %d", errDiverged, filled, w.buckets))
	}
}

// A mirror is repaired by the next heartbeats. Bucket 0 may also have to quarantine
// a field after them.
func (w *world) failOverSmoothly() {
	ticks, bucket := ticksPerHeartbeat, w.rand.IntN(w.buckets)
	if bucket == 0 {
		ticks += ticksPerLease
	}
	w.loseWrites(bucket)
	running := slices.Clone(w.processes)
	w.runSmoothly(ticks, nil)
	w.checkConverged()
	for _, p := range running {
		if err := p.session.Err(); err != nil && !errors.Is(err, registry.ErrDrained) {
			w.fail(fmt.Errorf("a failover ended a session that had no rival: %w", err))
		}
	}
}

// returnsFromAnAbsence cuts two workers off until the sweeps have forgotten them.
// One is drained meanwhile.
func (w *world) returnsFromAnAbsence() {
	running := slices.Clone(w.processes)
	away := []*process{w.join("/other", "blue", 0), w.join("/other", "blue", 0)}
	w.processes = running
	p := w.spawn()
	p.task = newTask(func(ctx context.Context) { check(p.registry.Drain(ctx, away[0].client, simLease)) })
	w.finishAll()
	w.runSmoothly(6*ticksPerLease, nil)
	w.processes = append(w.processes, away...)
	w.runSmoothly(ticksPerHeartbeat, nil)
	w.checkConverged()
}

// survivesAClockError puts the backend's clock an hour ahead for a lease. A worker
// crashes meanwhile, and another env takes /a then or later.
func (w *world) survivesAClockError() {
	w.join("/a", "old", w.epoch+1)
	w.runSmoothly(2*ticksPerLease, nil)
	crashing := w.join("/b", "old", w.epoch+1)
	w.serverAhead, w.mayOverlapUntil = time.Hour, w.now.Add(4*simLease)
	takeover, tick := 1+w.rand.IntN(3*ticksPerLease), 0
	w.runSmoothly(max(takeover, ticksPerLease)+2*ticksPerLease, func() {
		if tick++; tick == ticksPerLease {
			w.serverAhead = 0
			w.remove(crashing)
		}
		if tick == takeover {
			w.join("/a", "new", w.epoch+2)
		}
	})
	for bucket := range w.buckets {
		if workers, err := lookupAll(w.observer, "/a", bucket); len(workers) != 1 {
			w.fail(errors.Join(errQuarantine, err))
		}
	}
	w.runSmoothly(ticksPerLease, nil)
	w.checkConverged()
}

// leavesNothingBehind crashes every process, and starts one two days later.
func (w *world) leavesNothingBehind() {
	w.processes, w.now = nil, w.now.Add(48*time.Hour)
	w.checkRoutes(everyBucket[:]...)
	w.join("/other", "blue", 0)
	w.runSmoothly(2*ticksPerLease, nil)
	for bucket := range w.buckets {
		for name, want := range map[string]int{"workers": 1, "ns_workers": 1, "bindings": 1, "client_metadata": 1, "client_config": 0} {
			if hash := w.hash(bucket, name); len(hash) > want {
				w.fail(fmt.Errorf("%w: %s of bucket %d has %v", errLeak, name, bucket, hash))
			}
		}
	}
}

func (w *world) hash(bucket int, name string) map[string]string {
	return w.storage.get(format.Keys(w.prefix, bucket, name)[0])
}

// finishAll runs every call to its end, and the sweeps that those start.
func (w *world) finishAll() {
	for {
		i := slices.IndexFunc(w.processes, func(p *process) bool { return p.task != nil })
		if i < 0 {
			return
		}
		w.step(w.processes[i])
	}
}

// runSmoothly sends heartbeats on time. It calls each, if set, after those of every tick.
func (w *world) runSmoothly(ticks int, each func()) {
	for range ticks {
		w.tick()
		for _, p := range slices.Clone(w.processes) {
			if w.now.Sub(start)/simTick%ticksPerHeartbeat == 0 {
				p.task = newTask(func(ctx context.Context) { w.heartbeat(ctx, p) })
				w.finishAll()
			}
		}
		if each != nil {
			each()
		}
	}
}

// checkConverged wants more than agreement, which empty buckets would give too:
// each must return exactly the sessions that are still running.
func (w *world) checkConverged() {
	gateway := w.withOwnClock(w.server())
	for _, p := range w.processes {
		if must(gateway.ClientInfo(context.Background(), p.client)).Metadata == nil {
			w.fail(fmt.Errorf("%w: %s", errMetadata, p.client))
		}
	}
	for _, namespace := range simNamespaces {
		var running []registry.Worker
		for _, p := range w.processes {
			if worker := p.session.Worker(); slices.Contains(worker.Namespaces, namespace) {
				running = append(running, worker)
				w.tally["served at the end"]++
			}
		}
		slices.SortFunc(running, func(a, b registry.Worker) int { return strings.Compare(a.SessionID, b.SessionID) })
		for bucket := 0; bucket < gateway.Buckets(); bucket++ { // its first look-up tells it the count
			if workers, err := lookupAll(gateway, namespace, bucket); err != nil || fmt.Sprint(workers) != fmt.Sprint(running) {
				w.fail(errors.Join(fmt.Errorf("%w: bucket %d has %v for %s, not %v", errDiverged, bucket, workers, namespace, running), err))
			}
		}
	}
}

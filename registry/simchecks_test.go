package registry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry"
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

// heal lets every call through for eight leases, with three heartbeats and one
// sweep in each, and then checks the second guarantee.
func (w *world) heal() {
	w.network.faultRate = [simBuckets]float64{}
	for _, p := range slices.Clone(w.processes) {
		w.finish(p)
	}
	for len(w.network.delayed) > 0 {
		w.network.deliverDelayed()
	}
	w.runSmoothly(8*ticksPerLease, w.withOwnClock(w.server()))
	w.checkConverged()
	if !w.failovers {
		return
	}

	// With no sweep, a mirror is repaired by the next heartbeats. Bucket 0 may
	// also have to quarantine a field after them.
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

func (w *world) finish(p *process) {
	for p.task != nil {
		w.step(p)
	}
}

// runSmoothly sends heartbeats on time, and sweeps once a lease if there is a sweeper.
func (w *world) runSmoothly(ticks int, sweeper *registry.Registry) {
	phase := w.rand.IntN(ticksPerLease)
	for tick := 1; tick <= ticks; tick++ {
		w.tick()
		if sweeper != nil && tick%ticksPerLease == phase {
			check(sweeper.Sweep(context.Background()))
			w.checkRoutes(everyBucket[:w.buckets]...)
		}
		for _, p := range slices.Clone(w.processes) {
			if tick%ticksPerHeartbeat == 0 {
				check(p.registry.RaiseBuckets(w.buckets))
				p.task = newTask(func(ctx context.Context) { w.count("heartbeat", p.session.Heartbeat(ctx)) })
				w.finish(p)
			}
		}
	}
}

// checkConverged wants more than agreement, which empty buckets would give too:
// each must return exactly the sessions that are still running.
func (w *world) checkConverged() {
	gateway := w.withOwnClock(w.server())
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
			if workers, err := lookupAll(gateway, namespace, bucket); err != nil || fmt.Sprint(workers) != fmt.Sprint(running) {
				w.fail(errors.Join(fmt.Errorf("%w: bucket %d has %v for %s, not %v", errDiverged, bucket, workers, namespace, running), err))
			}
		}
	}
}

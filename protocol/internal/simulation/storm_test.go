package simulation

import (
	"context"
	"sync/atomic"
	"time"
)

// storm starts the faults that last a while, until calm. The network and the store have their own.
func (w *world) storm(ctx context.Context) {
	d := w.dice("storm")
	for time.Sleep(d.faultLength(20 * time.Second)); w.stormy(); time.Sleep(d.faultLength(20 * time.Second)) {
		n, s := pick(d, w.nodes...), w.anyServer(d)
		switch roll := d.IntN(100); {
		case roll < 35:
			w.note("agent restart", n.id.NodeID)
			n.crash()
		case roll < 37: // more sessions than a controller remembers
			w.note("agent crash loop", n.id.NodeID)
			w.tasks.Go(func() { n.crashLoop(60) })
		case roll < 50:
			w.note("controller restart", s.name)
			s.restart(ctx, d.faultLength(30*time.Second))
		case roll < 55: // long enough for a report to expire and a session to be given up
			w.note("partition", n.id.NodeID)
			w.hold(&n.cutOff, 1, d.faultLength(8*time.Minute))
		case roll < 65:
			step := pick(d, day, -day, 20*time.Second, -2*time.Minute)
			w.note("agent clock step", n.id.NodeID, step)
			w.hold(&n.clock.step, int64(step), d.faultLength(2*time.Minute))
		case roll < 70:
			step := pick(d, day, -day)
			w.note("controller clock step", s.name, step)
			w.hold(&s.clock.step, int64(step), d.faultLength(time.Minute))
		case roll < 73: // a bad time server, so that observations from the wrong time are accepted
			step, length := pick(d, day, -day, 4*time.Minute), d.faultLength(time.Minute)
			w.note("step of all clocks", step)
			for _, n := range w.nodes {
				w.hold(&n.clock.step, int64(step), length)
			}
			for _, s := range w.servers {
				w.hold(&s.clock.step, int64(step), length)
			}
		case roll < 77:
			w.note("contention", s.name)
			w.hold(&s.outrun, 1, d.faultLength(time.Minute))
		case roll < 82:
			w.note("election")
			w.tasks.Go(func() { w.elect(w.dice("election")) })
		default:
			w.note("node drained", n.id.NodeID)
			w.hold(&n.drained, 1, d.faultLength(time.Minute))
		}
	}
}

// hold sets a value for a while, unless it is set already.
func (w *world) hold(value *atomic.Int64, to int64, length time.Duration) {
	if value.CompareAndSwap(0, to) {
		w.tasks.Go(func() {
			time.Sleep(length)
			value.Store(0)
		})
	}
}

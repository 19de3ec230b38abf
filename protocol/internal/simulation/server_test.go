package simulation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// server is a machine that runs one controller process after another.
type server struct {
	world   *world
	name    string
	clock   clock
	process atomic.Pointer[process]
	watched atomic.Pointer[contract.TargetSet] // the last that a watcher was given
	outrun  atomic.Int64                       // not 0 while it loses every commit, as to a far busier writer
}

// process is dead once its context has ended. It can then reach neither the store nor an agent.
type process struct {
	*controller.Controller
	handler http.Handler
	ledger  *ledger // of the sets that this process has handed out
	ctx     context.Context
	kill    context.CancelFunc
}

func newServer(ctx context.Context, w *world, name string, skew time.Duration) *server {
	s := &server{world: w, name: name, clock: clock{skew: skew}}
	s.boot(ctx)
	return s
}

func (s *server) boot(ctx context.Context) {
	p := &process{ledger: newLedger()}
	p.ctx, p.kill = context.WithCancel(ctx)
	p.Controller = must(controller.New(controller.Config{Store: storeLink{s}, Now: s.clock.now}))
	p.handler = must(controller.NewHandler(p.Controller, controller.HandlerConfig{Authenticator: s.world.tokens}))
	s.process.Store(p)
}

func (s *server) restart(ctx context.Context, downFor time.Duration) {
	if p := s.process.Load(); p.ctx.Err() == nil {
		p.kill()
		s.world.tasks.Go(func() {
			time.Sleep(downFor)
			s.boot(ctx)
		})
	}
}

// readTargets is an application that polls the target set.
func (s *server) readTargets(ctx context.Context) {
	d, j := s.world.dice(s.name), s.world.judge
	for sleep(ctx, d.upTo(4*time.Second)) == nil {
		p := s.process.Load()
		own, shared := j.floorOf(p.ledger), j.sharedFloor()
		if set, err := p.TargetSet(p.ctx, clusterID); err == nil {
			j.sawTargetSet(set, own, shared)
		}
	}
}

// watchTargets is an application that watches the target set.
func (s *server) watchTargets(ctx context.Context) {
	for d := s.world.dice(s.name + " watch"); sleep(ctx, d.upTo(time.Second)) == nil; {
		p := s.process.Load()
		last := floor{ledger: p.ledger}
		for set, err := range p.Watch(p.ctx, clusterID) {
			if err == nil {
				s.world.judge.sawTargetSet(set, last, floor{})
				last.generation = set.Generation
				s.watched.Store(&set)
			}
		}
	}
}

// storeLink is a server's connection to the shared store.
type storeLink struct{ *server }

var errStore = errors.New("store connection lost")

// call runs an operation between the two legs of its trip. Either can stall, fail or panic, so the reply to a
// commit that was made can be lost.
func (l storeLink) call(ctx context.Context, what string, operation func() error) error {
	d := l.world.dice(l.name + " " + what)
	leg := func() error {
		delay := d.upTo(2 * time.Millisecond)
		if d.fault("store stall", 5) {
			delay = d.faultLength(3 * time.Second)
		}
		if d.fault("store panic", 0.1) {
			panic(errStore)
		}
		if d.fault("store error", 0.5) {
			return errors.Join(errStore, sleep(ctx, delay))
		}
		return sleep(ctx, delay)
	}
	if err := leg(); err != nil {
		return err
	}
	result := operation()
	if err := leg(); err != nil {
		return err
	}
	return result
}

func (l storeLink) Get(ctx context.Context, partition string, keys []string) (records []controller.Record, err error) {
	err = l.call(ctx, fmt.Sprint("get ", partition, keys), func() (err error) {
		records, err = l.world.store.current().Get(ctx, partition, keys)
		return err
	})
	return records, err
}

func (l storeLink) List(ctx context.Context, partition string) (records []controller.Record, err error) {
	err = l.call(ctx, "list "+partition, func() (err error) {
		records, err = l.world.store.current().List(ctx, partition)
		return err
	})
	return records, err
}

func (l storeLink) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	return l.call(ctx, "commit "+partition, func() error {
		if l.outrun.Load() != 0 {
			return controller.ErrConflict
		}
		err := l.world.store.current().Commit(ctx, partition, tx)
		if errors.Is(err, controller.ErrConflict) {
			l.world.note("commit lost a race", l.name, partition)
		}
		return err
	})
}

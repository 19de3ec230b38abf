package simulation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// server is a machine that runs one controller process after another.
type server struct {
	world   *world
	name    string
	clock   clock
	process atomic.Pointer[process]
	outrun  atomic.Int64 // not 0 while it loses every commit, as to a far busier writer
}

// process is dead once its context has ended. It can then reach neither the store nor an agent.
type process struct {
	*controller.Controller
	handler http.Handler
	ctx     context.Context
	kill    context.CancelFunc
}

func newServer(ctx context.Context, w *world, name string, skew time.Duration) *server {
	s := &server{world: w, name: name, clock: clock{skew: skew}}
	s.boot(ctx)
	return s
}

func (s *server) boot(ctx context.Context) {
	p := new(process)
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

// watchTargets is an application that reads the target set.
func (s *server) watchTargets(ctx context.Context) {
	d := s.world.dice(s.name)
	for sleep(ctx, d.upTo(4*time.Second)) == nil {
		p, floor := s.process.Load(), s.world.judge.generationSoFar()
		if set, err := p.TargetSet(p.ctx, clusterID); err == nil {
			s.world.judge.sawTargetSet(set, floor)
		}
	}
}

// storeLink is a server's connection to the shared store.
type storeLink struct{ *server }

var errStore = errors.New("store connection lost")

// call runs an operation between the two legs of its trip. Either can stall or fail.
func (l storeLink) call(ctx context.Context, what string, operation func() error) error {
	d := l.world.dice(l.name + " " + what)
	leg := func() error {
		delay := d.upTo(2 * time.Millisecond)
		if d.fault("store stall", 5) {
			delay = d.hitch(3 * time.Second)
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
		records, err = l.world.store.Get(ctx, partition, keys)
		return err
	})
	return records, err
}

func (l storeLink) List(ctx context.Context, partition string) (records []controller.Record, err error) {
	err = l.call(ctx, "list "+partition, func() (err error) {
		records, err = l.world.store.List(ctx, partition)
		return err
	})
	return records, err
}

func (l storeLink) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	return l.call(ctx, "commit "+partition, func() error {
		if l.outrun.Load() != 0 {
			return controller.ErrConflict
		}
		err := l.world.store.Commit(ctx, partition, tx)
		if errors.Is(err, controller.ErrConflict) {
			l.world.note("commit lost a race", l.name, partition)
		}
		return err
	})
}

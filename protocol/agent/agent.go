package agent

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/swarmpact/swarmpact/contract"
)

// Agent reports one node to its controller and runs the node's actions. Run one on each node: two with
// the same node id would keep retiring each other's sessions.
type Agent struct {
	cfg     Config
	client  *Client
	log     *slog.Logger
	running atomic.Bool
	ledger  ledger
}

// New checks cfg and returns an agent. Nothing is sent before [Agent.Run].
func New(cfg Config) (*Agent, error) {
	client, err := NewClient(cfg.Client)
	if err != nil {
		return nil, err
	}
	if err := cfg.settle(); err != nil {
		return nil, err
	}
	return &Agent{cfg: cfg, client: client, log: cfg.Logger.With("node", client.nodeID)}, nil
}

// Run reports, samples and runs actions until ctx ends. No failure of the controller, the network or a
// source stops it; the hooks and the logger hear of those. When ctx ends, it waits for the sources,
// hooks and handler that are running and returns nil, leaving no goroutine behind.
//
// Its only error is [ErrRunning]. Once it has returned it may be called again, and starts a new session.
func (a *Agent) Run(ctx context.Context) error {
	if !a.running.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer a.running.Store(false)
	defer a.client.CloseIdleConnections()
	defer a.ledger.releaseAll()

	reporter, runner := newReporter(a), newRunner(a)
	var loops sync.WaitGroup
	if a.cfg.Observe != nil {
		loops.Go(func() { reporter.run(ctx) })
	}
	if a.cfg.Sample != nil {
		loops.Go(func() { newSampler(a, runner).run(ctx) })
		loops.Go(func() { runner.runnable.run(ctx) })
		loops.Go(func() { runner.hopeless.run(ctx) })
	}
	loops.Wait()
	return nil
}

// now is the time for a stamp. It stays in the wire's range whatever the clock says.
func (a *Agent) now() contract.Millis {
	return min(max(contract.MillisOf(a.cfg.Now()), 0), contract.MaxInteger)
}

// read calls a source under its time limit.
func read[T any](ctx context.Context, a *Agent, source func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.SourceTimeout)
	defer cancel()
	value, err := source(ctx)
	return value, a.client.redact.err(err)
}

func notify[T any](hook func(T), outcome T) {
	if hook != nil {
		hook(outcome)
	}
}

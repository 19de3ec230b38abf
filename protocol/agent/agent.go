package agent

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/swarmpact/swarmpact/contract"
)

// Agent reports one node and runs its actions. Run one on each node. It is safe for concurrent use.
type Agent struct {
	cfg     Config
	client  *Client
	log     *slog.Logger
	ledger  ledger
	current atomic.Pointer[activeRun] // nil unless Run is in progress

	finishedByCall chan struct{} // holds one, sent when FinishAction returns

	stopping, retiring, handingOver context.Context // cancelled by Shutdown or Retire, by Retire, and by Shutdown alone
	stop, retire, handOver          context.CancelFunc
	retired                         atomic.Bool // the controller has accepted the last observation
}

// activeRun is how other methods reach a call of Run.
type activeRun struct {
	triggers chan struct{} // holds one, so that triggers merge
	done     chan struct{} // closed when Run returns
}

// New checks cfg and the journal, and returns an agent. Nothing is sent before [Agent.Run].
func New(cfg Config) (*Agent, error) {
	client, err := NewClient(cfg.Client)
	if err != nil {
		return nil, err
	}
	if err := cfg.applyDefaults(); err != nil {
		return nil, err
	}
	a := &Agent{cfg: cfg, client: client, log: cfg.Logger.With("node", client.nodeID), finishedByCall: make(chan struct{}, 1)}
	if cfg.StateDir != "" {
		a.ledger.journal = &journal{dir: cfg.StateDir, nodeID: client.nodeID}
	}
	release, err := a.ledger.hold()
	if err != nil {
		return nil, err
	}
	release()
	a.handingOver, a.handOver = context.WithCancel(context.Background())
	a.stopping, a.stop = context.WithCancel(context.Background())
	a.retiring, a.retire = context.WithCancel(context.Background())
	return a, nil
}

// Run reports, samples and runs actions until ctx ends or [Agent.Shutdown] stops it. Failures of the
// controller, the network or a source go to the hooks and the logger. Cancelling ctx also cancels a running
// handler. Run waits for every source, hook and handler, and leaves no goroutine behind.
//
// It fails only at its start, with [ErrRunning] or [ErrJournal]. After ctx has ended it may be called again,
// which starts a new session and posts what is left over. After Shutdown it returns at once.
func (a *Agent) Run(ctx context.Context) error {
	run := &activeRun{triggers: make(chan struct{}, 1), done: make(chan struct{})}
	if !a.current.CompareAndSwap(nil, run) {
		return ErrRunning
	}
	defer close(run.done)
	defer a.current.Store(nil)
	defer a.client.CloseIdleConnections()
	if a.stopping.Err() != nil {
		return nil
	}
	release, err := a.ledger.hold()
	if err != nil {
		return err
	}
	defer release()
	leftOver := a.ledger.takeLeftOver()

	// Reports and samples go on during a shutdown, until the last action's result is posted.
	sending, stopSending := context.WithCancel(ctx)
	var senders, actions sync.WaitGroup
	reporter, runner := newReporter(a), newRunner(a)
	sampler := newSampler(a, runner)
	if a.cfg.Heartbeat != nil {
		heartbeater := newHeartbeater(a)
		senders.Go(func() { heartbeater.run(sending) })
	}
	if a.cfg.Observe != nil {
		senders.Go(func() {
			reporter.run(sending, run.triggers)
			if a.retiring.Err() != nil {
				_ = reporter.sendLast(ctx) // after a failure Retire tries again, and returns that error
			}
		})
	}
	if a.cfg.Sample != nil {
		senders.Go(func() { sampler.run(sending) })
	}
	actions.Go(func() { runner.handlers.run(ctx, leftOver...) })
	actions.Go(func() { runner.results.run(ctx) })
	actions.Wait()
	stopSending()
	senders.Wait()
	return nil
}

// Trigger asks a running agent for an early observation, and never blocks. Calls within
// [Config.TriggerInterval] share one observation, and do not shorten the pause after a failure.
func (a *Agent) Trigger() {
	if run := a.current.Load(); run != nil {
		signal(run.triggers)
	}
}

// signal fills a channel that holds one, without blocking.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// SetToken is [Client.SetToken]. The session and a running action continue, and each retry uses the latest
// token.
func (a *Agent) SetToken(token contract.Secret) error { return a.client.SetToken(token) }

// now is the time for a stamp. It stays in the wire's range whatever the clock says.
func (a *Agent) now() contract.Millis {
	return min(max(contract.MillisOf(a.cfg.Now()), 0), contract.MaxInteger)
}

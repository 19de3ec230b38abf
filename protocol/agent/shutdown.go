package agent

import "context"

// Shutdown stops the agent for good. The agent claims no new action, and goes on reporting until the running
// one has finished and its result is posted or, if the controller is down, in the journal.
//
// It returns nil once [Agent.Run] has returned. If ctx ends first, it returns that error and the shutdown
// continues. A handler or a hook must call it on another goroutine.
func (a *Agent) Shutdown(ctx context.Context) error {
	if a.stop(); a.retiring.Err() == nil {
		a.handOver()
	}
	run := a.current.Load()
	if run == nil {
		return nil
	}
	select {
	case <-run.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Retire is [Agent.Shutdown] for a node that is leaving the cluster. It at once reports the state "unknown",
// which takes the node out of the target set and a manager out of the majority.
//
// It works with or without [Agent.Run], and returns an error if the controller does not accept that report, so
// revoke the token afterwards. Without [Config.Observe] it reports nothing.
func (a *Agent) Retire(ctx context.Context) error {
	a.retire()
	if err := a.Shutdown(ctx); err != nil || a.cfg.Observe == nil || a.retired.Load() {
		return err
	}
	defer a.client.CloseIdleConnections()
	return newReporter(a).sendLast(ctx)
}

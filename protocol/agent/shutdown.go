package agent

import "context"

// Shutdown stops the agent permanently, without interrupting an action. The agent starts no new action,
// lets the running one finish, posts its result, and then ends [Agent.Run]. Until then it keeps reporting.
// Actions that it has not started stay pending for the next process. With [Config.StateDir], a result
// that the controller does not answer is left to that process too.
//
// Shutdown returns nil once Run has returned, or at once if Run is not in progress. If ctx ends first, it
// returns the context's error and the shutdown continues; to interrupt the action, cancel Run's context.
// Shutdown waits for handlers and hooks, so they must call it on another goroutine.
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

// Retire is [Agent.Shutdown] for a node that is leaving the cluster. Without waiting for a running action,
// it sends a last observation with the state "unknown". That removes the node at once from the target set,
// the nodes that the controller considers ready for work, and a manager no longer counts toward the
// majority. After Shutdown alone, the node's last report counts until it goes stale.
//
// Retire works with or without [Agent.Run]. It returns an error if the controller does not accept that
// observation, so revoke the node's token only afterwards. Without [Config.Observe], Retire is the same as
// Shutdown.
func (a *Agent) Retire(ctx context.Context) error {
	a.retire()
	if err := a.Shutdown(ctx); err != nil || a.cfg.Observe == nil || a.retired.Load() {
		return err
	}
	defer a.client.CloseIdleConnections()
	return newReporter(a).sendLast(ctx)
}

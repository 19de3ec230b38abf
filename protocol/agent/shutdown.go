package agent

import "context"

// Shutdown stops the agent for good without interrupting an action. The agent claims no new action, lets
// the one that it has claimed finish, posts its result, and then ends [Agent.Run]. Until then it goes on
// reporting. Actions that it has not claimed stay pending for the next process.
//
// Shutdown returns nil once Run has returned, or at once if Run is not in progress. If ctx ends first it
// returns the context's error and the shutdown goes on; to interrupt the action, end the context of Run.
// A handler or a hook must call it on another goroutine, because it waits for them.
func (a *Agent) Shutdown(ctx context.Context) error {
	a.stop()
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
// it sends a last observation in the state unknown. That takes the node out of the target set at once,
// and withdraws a manager's vote. After Shutdown alone, the node's report counts until it goes stale.
//
// Retire works with or without [Agent.Run]. It returns an error if the controller does not accept that
// observation, so do not revoke the node's token before it. Without [Config.Observe] it is Shutdown.
func (a *Agent) Retire(ctx context.Context) error {
	a.retire()
	if err := a.Shutdown(ctx); err != nil || a.cfg.Observe == nil || a.retired.Load() {
		return err
	}
	defer a.client.CloseIdleConnections()
	return newReporter(a).sendLast(ctx)
}

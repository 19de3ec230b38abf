package engine

import (
	"context"
	"errors"
	"time"

	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"
)

// WatchNodes calls changed whenever Docker reports that a node of the swarm was added, updated or removed.
// Pass an agent's Trigger method, so that the controller learns of the change at once.
//
// It reconnects when the daemon restarts, and also calls changed after each connection, since events may have
// been missed before it. A worker gets no node events until it is promoted, so every node can run a watch.
// Docker sends no event when only a manager's reachability changes; the agent's periodic report covers that.
//
// The calls are made one at a time, from the calling goroutine. WatchNodes blocks until ctx ends, and returns
// the context's error. It returns earlier only with [ErrInvalid] for a nil function, or with
// [ErrPrecondition] for an API below 1.41.
func (e *Engine) WatchNodes(ctx context.Context, changed func()) error {
	if changed == nil {
		return invalid("the function to call must not be nil")
	}
	const firstRetry, slowestRetry = 100 * time.Millisecond, 2 * time.Second
	for retry := firstRetry; ; retry = min(2*retry, slowestRetry) {
		connected, err := e.followNodeEvents(ctx, changed)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrPrecondition):
			return err
		case connected:
			retry = firstRetry
		}
		if retry == firstRetry { // once for each outage
			e.cfg.Logger.WarnContext(ctx, "Docker's node events are interrupted; reconnecting", "error", err)
		}
		sleep(ctx, retry)
	}
}

// followNodeEvents reads one event stream to its end.
func (e *Engine) followNodeEvents(ctx context.Context, changed func()) (connected bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := e.negotiate(ctx); err != nil {
		return false, err
	}
	stream := e.docker().Events(ctx, client.EventsListOptions{Filters: client.Filters{}.Add("type", string(events.NodeEventType))})
	// The client reports a refused stream asynchronously, and the daemon subscribes only after it has sent
	// its headers. A stream that is still open a moment later is past both.
	established := time.After(100 * time.Millisecond)
	for {
		select {
		case <-established:
			connected = true
			changed()
		case <-stream.Messages:
			changed()
		case err := <-stream.Err:
			return connected, err
		}
	}
}

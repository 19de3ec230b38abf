package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// WaitOptions holds the settings of [Engine.WaitJob] and [Engine.WaitRunning].
type WaitOptions struct {
	// Timeout bounds the whole wait. The default is 10 minutes.
	Timeout time.Duration

	// PollInterval is the pause between two listings of the tasks. The default is 250 ms.
	PollInterval time.Duration
}

const (
	defaultWaitTimeout  = 10 * time.Minute
	defaultPollInterval = 250 * time.Millisecond
)

func (o WaitOptions) withDefaults(timeout time.Duration) (WaitOptions, error) {
	if o.Timeout < 0 || o.PollInterval < 0 {
		return o, invalid("a time-out or a poll interval must not be negative")
	}
	return WaitOptions{cmp.Or(o.Timeout, timeout), cmp.Or(o.PollInterval, defaultPollInterval)}, nil
}

// errAgain makes poll call its check again at once, as after a write.
var errAgain = errors.New("again")

// final makes poll return an error that it would retry.
type final struct{ error }

// poll calls check until it returns nil or an error that waiting will not fix, or until ctx ends. It negotiates
// before each call, since the daemon may have been upgraded.
func (e *Engine) poll(ctx context.Context, interval time.Duration, check func() error) error {
	var lastRefusal, lastFailure error
	var notManager steady
	for ; ctx.Err() == nil; sleep(ctx, interval) {
		err := e.negotiate(ctx)
		for again := err == nil; again; again = errors.Is(err, errAgain) {
			err = check()
		}
		if end, ok := errors.AsType[final](err); ok {
			return end.error
		}
		notManagerFor := notManager.hold(isNotManager(err))
		switch {
		case err == nil, errors.Is(err, ErrFailed), errors.Is(err, ErrPrecondition) && !isNotManager(err):
			return err
		case ctx.Err() != nil && lastRefusal != nil: // the check was cut short; the one before says more
		case errors.Is(err, ErrPending):
			lastRefusal, lastFailure = err, nil
		case ctx.Err() != nil:
		case isTemporary(err), isNotManager(err) && e.mayBeRestarting(err, notManagerFor):
			lastFailure = err
			e.cfg.Logger.WarnContext(ctx, "the engine did not answer; still waiting", "error", err)
		default:
			return err
		}
	}
	last := cmp.Or(errors.Join(lastRefusal, lastFailure), errors.New("the engine has not answered"))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w (%w): %w", ErrTimeout, ctx.Err(), last)
	}
	return fmt.Errorf("%w: %w", ctx.Err(), last)
}

// isTemporary reports whether err is what a leader election or a daemon's restart causes.
func isTemporary(err error) bool {
	if errors.Is(err, ErrPrecondition) {
		return false
	}
	return errdefs.IsInternal(err) || errdefs.IsUnavailable(err) || errdefs.IsDeadlineExceeded(err) ||
		client.IsErrConnectionFailed(err) || errors.Is(err, io.ErrUnexpectedEOF)
}

// mayBeRestarting reports whether an engine that has answered "not a swarm manager" for the elapsed time may still
// be a manager. While its daemon shuts down, a manager answers for a moment as a worker does, and then, until its
// containers have stopped, as an engine outside a swarm does.
func (e *Engine) mayBeRestarting(err error, elapsed time.Duration) bool {
	switch text := err.Error(); {
	case strings.Contains(text, "Manager is being prepared"):
		return true
	case !e.wasManager.Load():
		return false
	case strings.Contains(text, "Worker nodes"):
		return elapsed < 3*time.Second
	}
	return elapsed < time.Minute
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// steady measures across polls how long something has stayed the same.
type steady struct {
	state string
	since time.Time
}

func (s *steady) hold(state ...any) time.Duration {
	if text := fmt.Sprintln(state...); text != s.state {
		*s = steady{text, time.Now()}
	}
	return time.Since(s.since)
}

// isOver reports whether a condition has held for the limit, and then starts anew.
func (s *steady) isOver(holds bool, limit time.Duration) bool {
	if s.hold(holds) < limit || !holds {
		return false
	}
	*s = steady{}
	return true
}

// progress reports each step of a call once, however often it is polled.
type progress struct {
	report func(string)
	step   string
}

func (p *progress) say(format string, args ...any) {
	if step := fmt.Sprintf(format, args...); step != p.step && p.report != nil {
		p.step = step
		p.report(step)
	}
}

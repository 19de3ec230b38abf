package registry

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// Session is a registered worker. It renews its own lease until it ends, and
// survives a backend that is unreachable, restarts empty or fails over. It is
// safe for concurrent use.
//
// A session ends when it is closed, is displaced, meets a conflict on
// registering again, reaches its client's drain deadline, or is out of touch
// for a day. [Session.Done] and [Session.Err] tell when and why.
type Session struct {
	reg          *Registry
	life         context.Context // cancelled, with the reason, when the session ends
	end          context.CancelCauseFunc
	drainChanged chan struct{}
	acknowledged atomic.Pointer[grant]

	// turn is a lock that a context can give up on. It guards the rest.
	turn    chan struct{}
	lease   lease
	timer   *time.Timer
	renewAt time.Time // before it, the timer only tries failed mirrors again
	failing bool      // the timer's last heartbeat failed, and that was logged
	removed bool      // every bucket has deleted the record
}

// Register adds a worker, and returns its session once bucket 0 has accepted
// it. Other buckets that fail now catch up later. The context
// bounds this call, not the session; close the session when done with it.
//
// The error is a [*ConflictError] if another env holds one of the namespaces,
// [ErrDrained] if the client is past its drain deadline, and [ErrInvalid] for a
// bad registration. After a backend's error the worker may still have been
// added; it then expires after one lease.
func (r *Registry) Register(ctx context.Context, reg Registration) (*Session, error) {
	record, err := reg.record()
	if err != nil {
		return nil, err
	}
	started := time.Now()
	s := &Session{
		reg:          r,
		drainChanged: make(chan struct{}, 1),
		turn:         make(chan struct{}, 1),
		lease:        lease{reg: r, record: record, epoch: reg.Epoch, selfDraining: reg.Draining, standing: standing{deadline: format.NoTime}},
	}
	granted, err := s.lease.renew(ctx)
	if err != nil {
		return nil, err
	}
	s.acknowledged.Store(granted)
	if err = s.lease.spread(ctx, granted); err != nil {
		r.log.WarnContext(ctx, "registry: worker is not on every bucket yet", "session", record.SessionID, "error", err)
	}
	s.life, s.end = context.WithCancelCause(context.Background())

	s.turn <- struct{}{}
	defer s.release()
	s.renewAt = s.nextRenewal(started)
	s.timer = time.AfterFunc(s.untilNextBeat(err), s.beat)
	return s, nil
}

// Worker returns the record that bucket 0 last acknowledged. If heartbeats keep
// failing, its ExpiresAt is in the past.
func (s *Session) Worker() Worker {
	w := workerOf(s.acknowledged.Load().record)
	w.Namespaces = slices.Clone(w.Namespaces)
	return w
}

// QuarantinedUntil returns the end of the latest quarantine on any of the
// session's namespaces, which may be in the past. It is zero if there was none.
func (s *Session) QuarantinedUntil() time.Time { return timeOf(s.acknowledged.Load().quarantinedUntil) }

// DrainChanged returns a channel that receives a value whenever the Draining field
// of [Session.Worker] changes. Several changes in a row may give only one value.
func (s *Session) DrainChanged() <-chan struct{} { return s.drainChanged }

// Done returns a channel that is closed when the session ends.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err returns nil until the session ends, and then the reason: a
// [*DisplacedError], a [*ConflictError], [ErrDrained], [ErrExpired] or [ErrClosed].
func (s *Session) Err() error { return context.Cause(s.life) }

// Heartbeat renews the lease now. The session does so by itself; call this to
// act on a drain or a raised bucket count at once, or after moving an injected
// clock.
//
// It returns [Session.Err] if the session has ended, or ends now. Any other
// error names the buckets that failed, and the session goes on.
func (s *Session) Heartbeat(ctx context.Context) error {
	return s.update(ctx, func() error { return nil })
}

// SetDraining marks the worker as wanting no new work, or clears that mark, and
// sends a heartbeat.
//
// Unlike [Registry.Drain], it sets no deadline. After an error the change may
// still take effect at a later heartbeat; repeat the call to be sure.
func (s *Session) SetDraining(ctx context.Context, draining bool) error {
	return s.update(ctx, func() error {
		s.lease.selfDraining = draining
		return nil
	})
}

// SetNamespaces registers the session again with other namespaces. A conflict
// ends the session; [ErrInvalid] leaves it as it was. After any other error the
// change may still take effect at a later heartbeat; repeat the call to be sure.
func (s *Session) SetNamespaces(ctx context.Context, namespaces []string) error {
	return s.update(ctx, func() error { return s.lease.setNamespaces(namespaces) })
}

// Close ends the session and deletes its record from every bucket. Its bindings
// stay until its last lease would have run out. If a bucket fails, call Close
// again or let the record expire there. If the session has started a sweep, Close
// then waits up to a second for that to finish.
func (s *Session) Close(ctx context.Context) error {
	s.end(ErrClosed)
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.release()
	err := s.remove(ctx)
	if s.lease.swept != nil {
		select {
		case <-s.lease.swept:
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return err
}

// update applies a change and sends a heartbeat.
func (s *Session) update(ctx context.Context, change func() error) error {
	if err := s.acquire(ctx); err != nil {
		return cmp.Or(s.Err(), err)
	}
	defer s.release()
	if err := s.Err(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return s.heartbeat(ctx)
}

// beat is the timer's heartbeat. It waits for its turn as long as the session
// lives, because only a heartbeat sets the timer again.
func (s *Session) beat() {
	if s.acquire(s.life) != nil {
		return
	}
	defer s.release()
	if s.Err() != nil {
		return
	}
	var err error
	if time.Now().Before(s.renewAt) {
		ctx, cancel := context.WithDeadline(s.life, s.renewAt)
		defer cancel()
		err = s.lease.spread(ctx, s.acknowledged.Load())
		s.timer.Reset(s.untilNextBeat(err))
	} else {
		ctx, cancel := context.WithTimeout(s.life, s.reg.timeout())
		defer cancel()
		err = s.heartbeat(ctx)
	}
	if err != nil && s.Err() == nil && !s.failing {
		s.reg.log.Warn("registry: heartbeat failed", "session", s.Worker().SessionID, "error", err)
	}
	s.failing = err != nil
}

// heartbeat renews the lease, and either ends the session or sets its timer.
func (s *Session) heartbeat(ctx context.Context) error {
	s.renewAt = time.Now()
	granted, err := s.lease.renew(ctx)
	if errors.Is(err, ErrDisplaced) || errors.Is(err, ErrConflict) || errors.Is(err, ErrDrained) || errors.Is(err, ErrExpired) {
		s.finish(ctx, err)
		return s.Err()
	}
	if err == nil {
		s.renewAt = s.nextRenewal(s.renewAt)
		s.publish(granted)
		err = s.lease.spread(ctx, granted)
	}
	s.timer.Reset(s.untilNextBeat(err))
	return err
}

// nextRenewal keeps the pace after a slow heartbeat, and wakes the session for
// its drain deadline.
func (s *Session) nextRenewal(lastStarted time.Time) time.Time {
	wait := s.reg.interval - time.Since(lastStarted)
	if deadline := s.lease.standing.deadline; deadline != format.NoTime {
		wait = min(wait, time.Duration(min(deadline-s.reg.now(), s.reg.lease))*time.Millisecond)
	}
	return time.Now().Add(wait)
}

// untilNextBeat is short after a failure, and random then, so that the sessions
// that an outage has lined up do not all come back at once.
func (s *Session) untilNextBeat(failure error) time.Duration {
	wait := time.Until(s.renewAt)
	if retry := s.reg.interval/40 + rand.N(s.reg.interval/40); failure != nil && (wait <= 0 || retry < wait) {
		wait = retry
	}
	return max(wait, time.Millisecond)
}

func (s *Session) publish(granted *grant) {
	if previous := s.acknowledged.Swap(granted); previous.record.Draining != granted.record.Draining {
		select {
		case s.drainChanged <- struct{}{}:
		default:
		}
	}
}

// finish ends the session, and then stops the traffic to its other namespaces.
func (s *Session) finish(ctx context.Context, reason error) {
	s.end(reason)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.reg.timeout())
	defer cancel()
	if err := s.remove(ctx); err != nil {
		s.reg.log.WarnContext(ctx, "registry: ended session is left to expire", "session", s.Worker().SessionID, "error", err)
	}
}

func (s *Session) remove(ctx context.Context) error {
	s.timer.Stop()
	if s.removed {
		return nil
	}
	err := s.lease.deleteRecord(ctx)
	s.removed = err == nil
	return err
}

func (s *Session) acquire(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Session) release() { <-s.turn }

package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// ObservationOutcome is the result of one attempt to send an observation.
type ObservationOutcome struct {
	// Observation is what was sent. It may be sent again, so do not change its snapshot.
	Observation contract.ObservationV2

	// Receipt is the controller's answer, accepted or rejected. It is zero when Err is set.
	Receipt contract.ObservationV2Response

	// Err says why there is no receipt. It is one of the errors of [Client].
	Err error

	// SourceErr is the error that [Config.Observe] returned, or else the reason why its observation was invalid.
	SourceErr error

	// ClockOffset is how far the node's clock is ahead of the controller's, or zero when Err is set. It is the
	// smallest offset that fits the receipt, so a slow request is not taken for a wrong clock.
	ClockOffset time.Duration
}

// failure returns why the observation was not accepted, or nil.
func (o ObservationOutcome) failure() error {
	if o.Receipt.State != contract.ReceiptStateRejected {
		return o.Err
	}
	return fmt.Errorf("rejected as %s: observed at %s, and the controller's clock read %s", o.Receipt.Code,
		o.Observation.ObservedAt.Time().Format(time.RFC3339), o.Receipt.RejectedAt.Time().Format(time.RFC3339))
}

// reporter sends observations by the session rules of docs/protocol.md, one at a time.
type reporter struct {
	*Agent
	session          string
	sequence         int64
	pause            *backoff
	source, delivery failureLog
	clock            clockLog
}

func newReporter(a *Agent) *reporter {
	r := &reporter{
		Agent:    a,
		pause:    newBackoff(firstPause, min(a.cfg.ObservationInterval, longestPause)),
		source:   failureLog{log: a.log, activity: "observing"},
		delivery: failureLog{log: a.log, activity: "reporting"},
		clock:    clockLog{log: a.log},
	}
	r.startSession()
	return r
}

func (r *reporter) startSession() { r.session, r.sequence = rand.Text(), 1 }

// run reports until ctx ends or the node retires.
func (r *reporter) run(ctx context.Context, triggers <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.retiring, cancel)()

	var due time.Time // of the next scheduled observation
	for ctx.Err() == nil {
		select {
		case <-triggers: // this observation covers the trigger
		default:
		}
		began := time.Now()
		earliest := began.Add(r.cfg.TriggerInterval)
		// An early observation leaves the schedule alone, unless it is close enough to replace the next one.
		if due.Before(earliest) {
			due = began.Add(r.cfg.ObservationInterval)
		}
		outcome, ok := r.report(ctx, r.cfg.Observe)
		switch {
		case !ok:
			return
		case outcome.Receipt.State == contract.ReceiptStateAccepted:
			if r.sequence == 1 {
				due = began.Add(spread(r.cfg.ObservationInterval))
			}
			r.sequence++
			r.pause.reset()
			waitForTurn(ctx, earliest, due, triggers)
		case hadNoEffect(outcome.Err):
			sleep(ctx, max(time.Until(due), retryAfter(outcome.Err)))
		case rejectsTime(outcome.Receipt.Code):
			sleep(ctx, r.pause.next())
		default: // the two ends disagree about the session, or nobody knows whether they do
			r.startSession()
			sleep(ctx, r.pause.next())
		}
	}
}

// waitForTurn returns at due, or on a trigger but not before earliest.
func waitForTurn(ctx context.Context, earliest, due time.Time, triggers <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(due)):
	case <-triggers:
		sleep(ctx, min(time.Until(earliest), time.Until(due)))
	}
}

// rejectsTime reports whether code objects to an observation's time, and not to its place in the session.
func rejectsTime(code contract.RejectionCode) bool {
	return code == contract.RejectionCodeObservationTooOld ||
		code == contract.RejectionCodeObservationFromFuture ||
		code == contract.RejectionCodeObservationTimeNotAdvancing
}

// sendLast reports the state unknown. It does so in a new session and a new millisecond, so that it is
// accepted whatever became of an observation that was in flight, and that one cannot be accepted after it.
func (r *reporter) sendLast(ctx context.Context) error {
	if !sleep(ctx, time.Millisecond) {
		return ctx.Err()
	}
	r.startSession()
	outcome, ok := r.report(ctx, func(context.Context) (contract.ObservationV2, error) {
		return contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable), nil
	})
	if !ok {
		return ctx.Err()
	}
	if err := outcome.failure(); err != nil {
		return fmt.Errorf("the last observation was not accepted: %w", err)
	}
	r.retired.Store(true)
	return nil
}

// report takes one observation and delivers it. Whatever the source does, what is sent is valid. It returns
// the last attempt's outcome, and false when ctx has ended.
func (r *reporter) report(ctx context.Context, source func(context.Context) (contract.ObservationV2, error)) (ObservationOutcome, bool) {
	at := r.now()
	observation, sourceErr := read(ctx, r.Agent, "Observe", source)
	if ctx.Err() != nil {
		return ObservationOutcome{}, false
	}
	encoded, err := r.client.encodeObservation(observation.Stamped(r.session, r.sequence, at))
	if err != nil {
		sourceErr = cmp.Or(sourceErr, invalidObservation(err))
		unknown := contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
		encoded, _ = r.client.encodeObservation(unknown.Stamped(r.session, r.sequence, at)) // always valid
	}
	r.source.note(sourceErr)
	return r.deliver(ctx, encoded, sourceErr)
}

// invalidObservation restates the problems of a request with paths that begin at its observation.
func invalidObservation(err error) error {
	problems, _ := errors.AsType[validate.Problems](err)
	for i := range problems {
		problems[i].Path = strings.Replace(problems[i].Path, "$.observation", "$", 1)
	}
	return fmt.Errorf("invalid observation: %w", problems)
}

// deliver sends one observation until it is accepted or finally rejected. If no attempt gets an answer, it
// gives up when the observation is too old for a controller to accept.
func (r *reporter) deliver(ctx context.Context, encoded *encodedObservation, sourceErr error) (ObservationOutcome, bool) {
	firstSent := time.Now()
	giveUp := firstSent.Add(contract.MaxPastAge)
	for unanswered := false; ; {
		outcome, sent := ObservationOutcome{Observation: encoded.request.Observation, SourceErr: sourceErr}, time.Now()
		outcome.Receipt, outcome.Err = r.client.sendObservation(ctx, encoded)
		if outcome.Err != nil && ctx.Err() != nil {
			return outcome, false
		}
		if outcome.Receipt.State == contract.ReceiptStateAccepted {
			sent = firstSent // a replay has the time of the attempt that was accepted
		}
		r.announce(outcome, time.Since(sent))
		if unanswered && outcome.Err == nil {
			r.pause.reset() // the controller is back, and awaits the node for only so long
		}
		if unanswered = outcome.Err != nil; outcome.Receipt.Retryable {
			giveUp = time.Now().Add(contract.MaxPastAge)
		} else if outcome.Err == nil || hadNoEffect(outcome.Err) {
			return outcome, true
		}
		if !sleep(ctx, retryAfter(outcome.Err)+min(r.pause.next(), max(0, time.Until(giveUp)))) {
			return outcome, false
		}
		if !time.Now().Before(giveUp) {
			r.pause.reset() // the new session has not failed yet
			return outcome, true
		}
	}
}

// announce passes an attempt to the logger and the hook. The controller stamped the receipt at most window ago.
func (r *reporter) announce(outcome ObservationOutcome, window time.Duration) {
	if outcome.Err == nil {
		outcome.ClockOffset = clockOffset(outcome.Receipt, r.cfg.Now(), window)
		r.clock.note(outcome.ClockOffset, window)
		r.log.Debug("receipt", "state", outcome.Receipt.State, "session", r.session, "sequence", r.sequence, "clockOffset", outcome.ClockOffset)
	}
	r.delivery.note(outcome.failure())
	notify(r.cfg.OnObservation, outcome)
}

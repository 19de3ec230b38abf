package agent

import (
	"context"
	"crypto/rand"
	"fmt"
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

	// SourceErr is the error of [Config.Observe], or else what was invalid in its observation.
	SourceErr error
}

// reporter keeps the session rules. It has one observation in flight.
type reporter struct {
	*Agent
	session          string
	sequence         int64
	pause            *backoff
	source, delivery trouble
}

func newReporter(a *Agent) *reporter {
	r := &reporter{
		Agent:    a,
		pause:    newBackoff(a.cfg.ObservationInterval),
		source:   trouble{log: a.log, activity: "observing"},
		delivery: trouble{log: a.log, activity: "reporting"},
	}
	r.startSession()
	return r
}

func (r *reporter) startSession() { r.session, r.sequence = rand.Text(), 1 }

func (r *reporter) run(ctx context.Context) {
	for ctx.Err() == nil {
		due := time.Now().Add(r.cfg.ObservationInterval)
		outcome, ok := r.deliver(ctx, r.observe(ctx))
		if !ok {
			return
		}
		switch {
		case outcome.Receipt.State == contract.ReceiptStateAccepted:
			r.sequence++
			r.pause.reset()
		case turnedAway(outcome.Err):
		case untimely(outcome.Receipt.Code):
			due = time.Now().Add(r.pause.next())
		default: // the two ends disagree about the session, or nobody knows whether they do
			r.startSession()
			due = time.Now().Add(r.pause.next())
		}
		sleep(ctx, time.Until(due))
	}
}

// untimely reports whether code objects to an observation's time, and not to its place in the session.
func untimely(code contract.RejectionCode) bool {
	return code == contract.RejectionCodeObservationTooOld ||
		code == contract.RejectionCodeObservationFromFuture ||
		code == contract.RejectionCodeObservationTimeNotAdvancing
}

// observe returns an outcome that holds a valid, stamped observation, whatever the source does.
func (r *reporter) observe(ctx context.Context) ObservationOutcome {
	at := r.now()
	observation, err := read(ctx, r.Agent, r.cfg.Observe)
	observation = observation.Stamped(r.session, r.sequence, at)
	if problems := validate.Check(observation); problems != nil {
		observation = contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed).Stamped(r.session, r.sequence, at)
		if err == nil {
			err = fmt.Errorf("invalid observation: %w", problems)
		}
	}
	if ctx.Err() == nil {
		r.source.note(err)
	}
	return ObservationOutcome{Observation: observation, SourceErr: err}
}

// deliver sends one observation until its fate is known, or has been unknown for as long as a controller
// would still accept it. It returns the last outcome, and false when ctx has ended.
func (r *reporter) deliver(ctx context.Context, outcome ObservationOutcome) (ObservationOutcome, bool) {
	giveUp := time.Now().Add(contract.MaxPastAge)
	for {
		outcome.Receipt, outcome.Err = r.client.SendObservationV2(ctx, outcome.Observation)
		if outcome.Err != nil && ctx.Err() != nil {
			return outcome, false
		}
		r.announce(outcome)
		if outcome.Receipt.Retryable {
			giveUp = time.Now().Add(contract.MaxPastAge)
		} else if outcome.Err == nil || turnedAway(outcome.Err) {
			return outcome, true
		}
		if !sleep(ctx, min(r.pause.next(), time.Until(giveUp))) {
			return outcome, false
		}
		if !time.Now().Before(giveUp) {
			r.pause.reset() // the new session has not failed yet
			return outcome, true
		}
	}
}

func (r *reporter) announce(outcome ObservationOutcome) {
	receipt, err := outcome.Receipt, outcome.Err
	if err == nil {
		r.log.Debug("receipt", "state", receipt.State, "session", r.session, "sequence", r.sequence)
	}
	if receipt.State == contract.ReceiptStateRejected {
		err = fmt.Errorf("rejected as %s: observed at %s, and the controller's clock read %s", receipt.Code,
			outcome.Observation.ObservedAt.Time().Format(time.RFC3339), receipt.RejectedAt.Time().Format(time.RFC3339))
	}
	r.delivery.note(err)
	notify(r.cfg.OnObservation, outcome)
}

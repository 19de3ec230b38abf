package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// shortTextLength is the length to which a result is cut after it was refused as invalid or too large.
const shortTextLength = 512

// ActionFunc runs an action, once the controller has recorded it as running. A nil error makes it succeeded;
// an error or a panic makes it failed. The result's text is the output followed by the error, with the token
// masked, valid UTF-8 and at most [contract.MaxTextLength] code points.
//
// ctx ends with the context of [Agent.Run], not with [Agent.Shutdown]. For an action that restarts the agent
// or the machine, use [Detach].
type ActionFunc func(ctx context.Context, action contract.NodeAction) (output string, err error)

// ActionOutcome reports how the agent handled one action.
type ActionOutcome struct {
	// ActionID names the action.
	ActionID string

	// ActionName is the kind of action, such as reboot. It is empty for an invalid action.
	ActionName contract.NodeActionName

	// Ran is true when this process called its handler.
	Ran bool

	// Status is succeeded or failed, or running after [ErrStillRunning]. It is empty when the controller
	// did not accept the start.
	Status contract.NodeActionStatus

	// ResultText is the text that goes with Status.
	ResultText string

	// Err is nil when the controller accepted Status. It is [ErrRefused] when the controller refused the
	// start or the result, as it does for a cancelled action. Any other error means that the agent stopped first.
	Err error
}

// FinishAction posts the result of an action that outlived its handler or its process, with output and
// failure as from an [ActionFunc]. It works with or without [Agent.Run], and may be repeated. The agent does
// not start that action afterwards, even if the post fails.
//
// It retries until the controller answers or ctx ends. It returns [ErrRefused] if the action is unknown or
// has ended in another way, [ErrInvalid] for a malformed id, [ErrJournal], or the context's error.
func (a *Agent) FinishAction(ctx context.Context, actionID, output string, failure error) error {
	if !rule.ID(actionID) {
		return invalid("the action's id must be 1 to 128 characters from A-Z a-z 0-9 . _ : -")
	}
	release, err := a.ledger.hold()
	if err != nil {
		return err
	}
	defer release()
	defer func() {
		signal(a.finishedByCall)
		if a.current.Load() == nil {
			a.client.CloseIdleConnections()
		}
	}()
	res := a.newResult(output, failure)
	unsaved := a.ledger.finish(actionID, res)
	r := a.ledger.get(actionID)
	r.result = res
	if err := a.postResult(ctx, newBackoff(firstPause, longestPause), r, nil); err != nil {
		return errors.Join(err, unsaved)
	}
	return nil
}

// newResult turns what a handler returned into what is posted.
func (a *Agent) newResult(output string, failure error) result {
	status := contract.NodeActionStatusSucceeded
	if failure != nil {
		if output != "" && !strings.HasSuffix(output, "\n") {
			output += "\n"
		}
		status, output = contract.NodeActionStatusFailed, output+failure.Error()
	}
	return result{status, a.safeText(output)}
}

// postResult posts r's result, and records that the controller has answered.
func (a *Agent) postResult(ctx context.Context, pause *backoff, r record, giveUp <-chan struct{}) error {
	err := a.postStatus(ctx, pause, r, giveUp)
	if err == nil || errors.Is(err, ErrRefused) {
		a.commandOf(r).remove()
		a.noteUnsaved(r, a.ledger.update(r.ID, func(kept *record) {
			kept.Stage = posted
			if !kept.ended() || (err == nil && kept.Status != r.Status) { // FinishAction has overruled it
				kept.result = r.result
			}
		}))
	}
	return err
}

// postStatus retries until the controller accepts or refuses r's status, or until giveUp is closed. An HTTP
// error is neither, because it does not say what status the action has.
func (a *Agent) postStatus(ctx context.Context, pause *backoff, r record, giveUp <-chan struct{}) error {
	pause.reset()
	delivery := failureLog{log: a.logFor(r).With("status", r.Status), activity: "posting an action's status"}
	for {
		response, err := a.client.SendClaimedResult(ctx, r.ID, r.ClaimID, r.Status, r.Text)
		switch {
		case err == nil:
			delivery.note(nil)
			if !response.Accepted {
				return refusal(response.Message)
			}
			return nil
		case errors.Is(err, ErrInvalid):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case isBodyRejected(err): // a proxy may allow less than the contract does
			r.Text = repairText(r.Text, shortTextLength)
		}
		delivery.note(err)
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; the last attempt: %w", ctx.Err(), err)
		case <-giveUp:
			return fmt.Errorf("left in the journal for the next start; the last attempt: %w", err)
		case <-time.After(retryAfter(err) + pause.next()):
		}
	}
}

func (a *Agent) logFor(r record) *slog.Logger {
	return a.log.With("action", a.client.redact().text(r.ID), "name", r.Name)
}

// noteUnsaved logs a failure of the journal that stops nothing.
func (a *Agent) noteUnsaved(r record, err error) {
	if err != nil {
		a.logFor(r).Error("the action's progress is recorded only in memory", "error", err.Error())
	}
}

func isBodyRejected(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && (status.StatusCode == http.StatusBadRequest || status.StatusCode == http.StatusRequestEntityTooLarge)
}

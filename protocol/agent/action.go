package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// shortTextLength is the length to which a result is cut after it was refused as invalid or too large.
const shortTextLength = 512

// ActionFunc runs an action, once the controller has recorded it as running. The action has succeeded
// when the error is nil, and failed when there is an error or a panic. The result's text is the output
// followed by the error; the agent masks the node's token in it, repairs its UTF-8 and cuts it to
// [contract.MaxTextLength].
//
// ctx is the context that was passed to [Agent.Run]; [Agent.Shutdown] does not cancel it. If it is
// cancelled, no result is posted, and the controller keeps the action as running.
//
// A handler that reboots saves the action's id, starts the reboot and returns [ErrStillRunning]. The next
// process passes the id to [Agent.FinishAction].
type ActionFunc func(ctx context.Context, action contract.NodeAction) (output string, err error)

// ActionOutcome reports how the agent handled one action.
type ActionOutcome struct {
	// ActionID names the action.
	ActionID string

	// ActionName is the kind of action, such as reboot. It is empty for an invalid action.
	ActionName contract.NodeActionName

	// Ran is true when its handler was called.
	Ran bool

	// Status is succeeded or failed, or running after [ErrStillRunning]. It is empty when the controller
	// did not accept the start.
	Status contract.NodeActionStatus

	// ResultText is the text that goes with Status.
	ResultText string

	// Err is nil when the controller accepted Status. It is [ErrRefused] when the controller refused the
	// start or the result, as it does for a cancelled action, and the context's error when [Agent.Run]
	// ended first.
	Err error
}

// FinishAction posts the result of an action that outlived its handler or its process. The arguments
// output and failure have the same meaning as the results of an [ActionFunc]. FinishAction works whether or
// not [Agent.Run] is in progress, and may be repeated with the same result. The agent does not run that
// action afterwards.
//
// It retries until the controller answers or ctx ends. It returns [ErrRefused] if the action is unknown or
// has already ended in another way, [ErrInvalid] for a malformed id, or the context's error.
func (a *Agent) FinishAction(ctx context.Context, actionID, output string, failure error) error {
	defer func() {
		if a.current.Load() == nil {
			a.client.CloseIdleConnections()
		}
	}()
	res := a.newResult(output, failure)
	a.ledger.finish(actionID, res)
	return a.postStatus(ctx, newBackoff(firstPause, longestPause), actionID, res)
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

// postStatus retries until the controller accepts or refuses the status. An HTTP error is neither, because
// it does not say what status the action has.
func (a *Agent) postStatus(ctx context.Context, pause *backoff, id string, res result) error {
	pause.reset()
	delivery := failureLog{log: a.log.With("action", a.client.redact().text(id), "status", res.status), activity: "posting an action's status"}
	for {
		response, err := a.client.SendActionResult(ctx, id, res.status, res.text)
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
			res.text = repairText(res.text, shortTextLength)
		}
		delivery.note(err)
		if !sleep(ctx, retryAfter(err)+pause.next()) {
			return fmt.Errorf("%w; the last attempt: %w", ctx.Err(), err)
		}
	}
}

func isBodyRejected(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && (status.StatusCode == http.StatusBadRequest || status.StatusCode == http.StatusRequestEntityTooLarge)
}

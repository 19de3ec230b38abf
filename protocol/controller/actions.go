package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/validate"
)

// EnqueueOptions holds the optional parts of an action.
type EnqueueOptions struct {
	// ID names the action. The default is a random id. With your own, [Controller.Enqueue] is safe to
	// repeat after an error: while the node has an action of that id and name, that action is returned.
	// Never use an id for a second action: an agent answers an id that it remembers with the earlier result.
	ID string

	// DrainFirst asks for the node to be drained before a reboot. No other action may set it.
	DrainFirst bool

	// RequestedBy says who asked, in at most 255 code points.
	RequestedBy string
}

// Enqueue gives a node an action, which reaches it in the reply to its next metrics sample. The node need
// not have reported yet, but once any node has been enrolled in the cluster, one that is not gets
// [ErrNotEnrolled], as does one that is known only in another cluster. One that has 100 unfinished actions
// gets [ErrQueueFull].
func (c *Controller) Enqueue(ctx context.Context, id Identity, name contract.NodeActionName, options EnqueueOptions) (contract.NodeAction, error) {
	action := contract.NodeAction{
		ID:          cmp.Or(options.ID, rand.Text()),
		NodeID:      id.NodeID,
		ActionName:  name,
		Status:      contract.NodeActionStatusPending,
		RequestedBy: options.RequestedBy,
	}
	if options.DrainFirst {
		action.Payload = &contract.NodeActionPayload{DrainFirst: new(true)}
	}
	if err := validate.Check(action); err != nil {
		return contract.NodeAction{}, invalid("action: %w", err)
	}
	if utf8.RuneCountInString(options.RequestedBy) > rule.MaxName {
		return contract.NodeAction{}, invalid("RequestedBy must be at most %d code points", rule.MaxName)
	}
	if err := id.checkAction(action.ID); err != nil {
		return contract.NodeAction{}, err
	}
	if err := c.checkEnrolled(ctx, id); err != nil {
		return contract.NodeAction{}, err
	}
	action, err := c.queues.Add(ctx, queue.Node(id), action)
	if err == nil && action.ActionName != name {
		return contract.NodeAction{}, invalid("the id %s is taken by a %s action", action.ID, action.ActionName)
	}
	return action, err
}

// Cancel fails a pending action with the result text "cancelled", so that it never starts. For any other
// action it returns [ErrActionNotPending] or [ErrUnknownAction].
func (c *Controller) Cancel(ctx context.Context, id Identity, actionID string) (contract.NodeAction, error) {
	if err := id.checkAction(actionID); err != nil {
		return contract.NodeAction{}, err
	}
	return c.queues.Cancel(ctx, queue.Node(id), actionID)
}

// Actions returns a node's last 100 finished actions in the order in which they finished, and then its
// unfinished ones, oldest first.
//
// An action that is overdue is failed by the first call that looks at its node's actions, this one
// included: with "never started" if it was pending, with "outcome unknown" if it was running.
func (c *Controller) Actions(ctx context.Context, id Identity) ([]contract.NodeAction, error) {
	if err := id.check(); err != nil {
		return nil, err
	}
	return c.queues.List(ctx, queue.Node(id))
}

// SubmitActionResult is [Controller.SubmitClaimedResult] for a request that has no claim id.
func (c *Controller) SubmitActionResult(ctx context.Context, id Identity, actionID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	return c.SubmitClaimedResult(ctx, id, actionID, "", status, resultText)
}

// SubmitClaimedResult records that a node's action is running, has succeeded or has failed. Repeating its
// status is accepted and changes nothing. The answer has Accepted false for a change to a finished action,
// an action that the node does not have, or one that another claim id has taken. claimID may be empty.
func (c *Controller) SubmitClaimedResult(ctx context.Context, id Identity, actionID, claimID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	if status != contract.NodeActionStatusRunning && status != contract.NodeActionStatusSucceeded && status != contract.NodeActionStatusFailed {
		return contract.ActionResultResponse{}, invalid("the status must be running, succeeded or failed")
	}
	if !rule.Text(resultText) || !utf8.ValidString(resultText) {
		return contract.ActionResultResponse{}, invalid("the result text must be UTF-8 of at most %d code points", contract.MaxTextLength)
	}
	err := id.checkAction(actionID)
	if err == nil && claimID != "" {
		err = checkID("claim", claimID)
	}
	if err != nil {
		return contract.ActionResultResponse{}, err
	}
	return c.queues.Result(ctx, queue.Node(id), actionID, claimID, status, resultText)
}

func (id Identity) checkAction(actionID string) error {
	return errors.Join(id.check(), checkID("action", actionID))
}

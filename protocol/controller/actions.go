package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// The result texts of actions that the controller ends.
const (
	resultCancelled      = "cancelled"
	resultNeverStarted   = "never started"
	resultOutcomeUnknown = "outcome unknown"
)

// EnqueueOptions holds the optional parts of an action.
type EnqueueOptions struct {
	// ID names the action. The default is a random id. With your own, [Controller.Enqueue] is safe to
	// repeat after an error: while the node has an action of that id and name, it is returned as it stands.
	// Never use an id for a second action: an agent does not run one that it remembers.
	ID string

	// DrainFirst asks the node to let its work end first. It is only for a reboot.
	DrainFirst bool

	// RequestedBy says who asked, in at most 255 code points.
	RequestedBy string
}

// Enqueue gives a node an action, which reaches it in the reply to its next metrics sample. The node need
// not have reported yet. One that has 100 unfinished actions gets [ErrQueueFull].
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
	return c.editAction(ctx, id, action.ID, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found != nil && found.ActionName != name:
			return contract.NodeAction{}, invalid("the id %s is taken by a %s action", found.ID, found.ActionName)
		case found != nil:
			return *found, nil
		case len(q.open) >= maxOpenActions:
			return contract.NodeAction{}, ErrQueueFull
		}
		return q.add(action), nil
	})
}

// Cancel fails a pending action with the result text "cancelled", so that it never starts. Any other gets
// [ErrActionNotPending] or [ErrUnknownAction].
func (c *Controller) Cancel(ctx context.Context, id Identity, actionID string) (contract.NodeAction, error) {
	return c.editAction(ctx, id, actionID, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found == nil:
			return contract.NodeAction{}, ErrUnknownAction
		case found.Status != contract.NodeActionStatusPending:
			return contract.NodeAction{}, fmt.Errorf("%w: its status is %s", ErrActionNotPending, found.Status)
		}
		return q.finish(*found, contract.NodeActionStatusFailed, resultCancelled, q.now), nil
	})
}

// Actions returns a node's last 100 finished actions in the order in which that was recorded, and then its
// unfinished ones, oldest first.
//
// An action that is overdue is failed by the first call that looks at its node's actions, this one
// included: with "never started" if it was pending, with "outcome unknown" if it was running.
func (c *Controller) Actions(ctx context.Context, id Identity) ([]contract.NodeAction, error) {
	if _, err := c.openActions(ctx, id); err != nil {
		return nil, err
	}
	partition := actionPartition(id)
	records, err := c.cfg.Store.List(ctx, partition)
	if err != nil {
		return nil, inPartition(partition, err)
	}
	actions, err := decodeAllActions(records)
	return actions, inPartition(partition, err)
}

// SubmitSample passes a node's metrics sample to [Config.OnSample], and answers with its pending actions.
func (c *Controller) SubmitSample(ctx context.Context, id Identity, sample contract.NodeMetricsSample) (contract.MetricsSampleResponse, error) {
	if err := validate.Check(sample); err != nil {
		return contract.MetricsSampleResponse{}, invalid("sample: %w", err)
	}
	return c.sample(ctx, id, sample)
}

func (c *Controller) sample(ctx context.Context, id Identity, sample contract.NodeMetricsSample) (contract.MetricsSampleResponse, error) {
	open, err := c.openActions(ctx, id)
	if err != nil {
		return contract.MetricsSampleResponse{}, err
	}
	if c.cfg.OnSample != nil {
		c.cfg.OnSample(id, sample)
	}
	response := contract.MetricsSampleResponse{Accepted: true}
	for _, action := range open {
		if action.Status == contract.NodeActionStatusPending {
			response.PendingActions = append(response.PendingActions, action)
		}
	}
	return response, nil
}

// SubmitActionResult records that a node's action is running, has succeeded or has failed. Repeating its
// status is accepted and changes nothing. A step back, or an action that is not this node's, is answered
// with Accepted false, not with an error.
func (c *Controller) SubmitActionResult(ctx context.Context, id Identity, actionID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	ends := status == contract.NodeActionStatusSucceeded || status == contract.NodeActionStatusFailed
	if !ends && status != contract.NodeActionStatusRunning {
		return contract.ActionResultResponse{}, invalid("the status must be running, succeeded or failed")
	}
	if !rule.Text(resultText) || !utf8.ValidString(resultText) {
		return contract.ActionResultResponse{}, invalid("the result text must be UTF-8 of at most %d code points", contract.MaxTextLength)
	}
	action, err := c.editAction(ctx, id, actionID, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found == nil:
			return contract.NodeAction{}, nil
		case found.Status == status || found.FinishedAt != nil:
			return *found, nil
		case ends:
			return q.finish(*found, status, resultText, q.now), nil
		}
		return q.start(*found, resultText), nil
	})
	switch {
	case err != nil:
		return contract.ActionResultResponse{}, err
	case action.ID == "":
		return contract.ActionResultResponse{Message: ErrUnknownAction.Error()}, nil
	case action.Status != status:
		return contract.ActionResultResponse{Message: "the action has already " + string(action.Status)}, nil
	}
	return contract.ActionResultResponse{Accepted: true}, nil
}

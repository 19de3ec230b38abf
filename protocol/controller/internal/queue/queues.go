// Package queue keeps each node's actions in a store. It trusts its arguments: package controller checks them.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Package controller exports these.
var (
	ErrUnknownAction    = errors.New("unknown action")
	ErrActionNotPending = errors.New("action is not pending")
	ErrFull             = errors.New("action queue is full")
)

// Node names a node. A controller.Identity converts to it.
type Node struct{ ClusterID, NodeID string }

// Config sets up [Queues]. Every field is required.
type Config struct {
	Store                          record.Store
	Now                            func() (time.Time, error)
	PendingTimeout, RunningTimeout time.Duration
	Logger                         *slog.Logger

	// OnChange is called after the commit that adds an action or changes its status.
	OnChange func(Node, contract.NodeAction)
}

// Queues holds the actions of all nodes. Each method but Delete first fails the node's overdue actions.
type Queues struct {
	cfg         Config
	openRecords batcher.Batcher[string, record.Record] // the reads of samples, by partition
	queueSlots  chan struct{}                          // a semaphore; see maxQueueCalls
	upgraded    sync.Map                               // the Nodes that need no record.UpgradeActions
}

// New returns the queues in cfg.Store. It does not contact the store.
func New(cfg Config) *Queues {
	c := &Queues{cfg: cfg, queueSlots: make(chan struct{}, maxQueueCalls)}
	c.openRecords.Run, c.openRecords.Logger = c.getRecords, cfg.Logger
	return c
}

// Add queues a pending action. If the node has an action of that id, it returns that one instead.
func (c *Queues) Add(ctx context.Context, id Node, action contract.NodeAction) (contract.NodeAction, error) {
	return c.editAction(ctx, id, action.ID, []string{action.ID}, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found != nil:
			return q.withText(*found), nil
		case len(q.open) >= record.MaxActions:
			return contract.NodeAction{}, ErrFull
		}
		return q.add(action), nil
	})
}

// Cancel fails a pending action.
func (c *Queues) Cancel(ctx context.Context, id Node, actionID string) (contract.NodeAction, error) {
	return c.editAction(ctx, id, actionID, nil, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found == nil:
			return contract.NodeAction{}, ErrUnknownAction
		case found.Status != contract.NodeActionStatusPending:
			return contract.NodeAction{}, fmt.Errorf("%w: its status is %s", ErrActionNotPending, found.Status)
		}
		return q.finish(*found, contract.NodeActionStatusFailed, resultCancelled, q.now), nil
	})
}

// List returns the finished actions in the order in which they finished, and then the others, oldest first.
func (c *Queues) List(ctx context.Context, id Node) ([]contract.NodeAction, error) {
	// The first read says which texts there are. The next has them all, unless an action changed in between.
	var textsOf []string
	for range record.MaxAttempts {
		q, err := c.editQueue(ctx, id, textsOf, func(*queue) {})
		if err != nil {
			return nil, err
		}
		actions, complete := q.all()
		if complete {
			return actions, nil
		}
		textsOf = nil
		for _, action := range actions {
			textsOf = append(textsOf, action.ID)
		}
	}
	return nil, record.ErrConflict
}

// Result applies a node's post of the status running, succeeded or failed.
func (c *Queues) Result(ctx context.Context, id Node, actionID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	action, err := c.editAction(ctx, id, actionID, nil, func(q *queue, found *contract.NodeAction) (contract.NodeAction, error) {
		switch {
		case found == nil:
			return contract.NodeAction{}, nil
		case found.Status == status || found.FinishedAt != nil:
			return *found, nil
		case status != contract.NodeActionStatusRunning:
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

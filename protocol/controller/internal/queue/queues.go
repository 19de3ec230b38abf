// Package queue keeps each node's actions in a store. It trusts its arguments: package controller checks them.
package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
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
	Reader                         *record.Reader // of Store
	Now                            func() (time.Time, error)
	PendingTimeout, RunningTimeout time.Duration

	// OnChange is called after the commit that adds an action or changes its status.
	OnChange func(Node, contract.NodeAction)
}

// Queues holds the actions of all nodes. Each method but Delete first fails the node's overdue actions.
type Queues struct {
	cfg      Config
	upgrades chan struct{} // a semaphore; see upgrade
	upgraded sync.Map      // the Nodes that need no record.UpgradeActions

	mu    sync.Mutex
	slots map[string]slots // by cluster id
}

// New returns the queues in cfg.Store. It does not contact the store.
func New(cfg Config) *Queues {
	return &Queues{cfg: cfg, upgrades: make(chan struct{}, maxCalls), slots: map[string]slots{}}
}

// Add queues a pending action. If the node has an action of that id, it returns that one instead.
func (c *Queues) Add(ctx context.Context, id Node, action contract.NodeAction) (contract.NodeAction, error) {
	return c.editAction(ctx, id, action.ID, []string{action.ID}, func(q *queue, found *record.Action) (record.Action, error) {
		switch {
		case found != nil:
			return q.withText(*found), nil
		case len(q.open) >= record.MaxActions:
			return record.Action{}, ErrFull
		}
		return q.add(record.Action{NodeAction: action}), nil
	})
}

// Cancel fails a pending action.
func (c *Queues) Cancel(ctx context.Context, id Node, actionID string) (contract.NodeAction, error) {
	return c.editAction(ctx, id, actionID, nil, func(q *queue, found *record.Action) (record.Action, error) {
		switch {
		case found == nil:
			return record.Action{}, ErrUnknownAction
		case found.Status != contract.NodeActionStatusPending:
			return record.Action{}, fmt.Errorf("%w: its status is %s", ErrActionNotPending, found.Status)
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

// Result applies a node's post of the status running, succeeded or failed. claimID may be empty.
func (c *Queues) Result(ctx context.Context, id Node, actionID, claimID string, status contract.NodeActionStatus, resultText string) (contract.ActionResultResponse, error) {
	var refusal string
	_, err := c.editQueue(ctx, id, nil, func(q *queue) { refusal = q.post(actionID, claimID, status, resultText) })
	if err != nil {
		return contract.ActionResultResponse{}, err
	}
	return contract.ActionResultResponse{Accepted: refusal == "", Message: refusal}, nil
}

package controller

import (
	"errors"
	"fmt"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/tokens"
)

var (
	// ErrInvalid reports an argument or a setting that breaks a rule. For a wire document the error also
	// wraps its validate.Problems.
	ErrInvalid = errors.New("invalid argument")

	// ErrUnauthenticated is how an [Authenticator] reports an unknown node or a wrong token.
	ErrUnauthenticated = tokens.ErrRefused

	// ErrNotEnrolled reports a node that is not enrolled in the given cluster.
	ErrNotEnrolled = errors.New("the node is not enrolled")

	// ErrAlreadyEnrolled reports a node id that is enrolled, in any cluster, or is still being removed.
	ErrAlreadyEnrolled = errors.New("the node is already enrolled")

	// ErrConflict is how a [Store] reports that a condition of a commit did not hold. A [Controller] tries
	// again, and returns it only after losing many times in a row.
	ErrConflict = record.ErrConflict

	// ErrStoredFormat reports a stored record that is damaged, or was written by a later release.
	ErrStoredFormat = record.ErrFormat

	// ErrUnknownAction reports an action that the node does not have.
	ErrUnknownAction = queue.ErrUnknownAction

	// ErrActionNotPending reports an action that has started or ended, and so cannot be cancelled.
	ErrActionNotPending = queue.ErrActionNotPending

	// ErrQueueFull reports a node that already has 100 unfinished actions.
	ErrQueueFull = queue.ErrFull
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

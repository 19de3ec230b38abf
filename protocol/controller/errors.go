package controller

import (
	"errors"
	"fmt"
)

var (
	// ErrInvalid reports an argument or a setting that breaks a rule. For a wire document the error also
	// wraps its validate.Problems.
	ErrInvalid = errors.New("invalid argument")

	// ErrUnauthenticated is how an [Authenticator] reports an unknown node or a wrong token.
	ErrUnauthenticated = errors.New("unknown node or wrong token")

	// ErrConflict is how a [Store] reports that a condition of a commit did not hold. A [Controller] tries
	// again, and returns it only after losing many times in a row.
	ErrConflict = errors.New("another writer committed first")

	// ErrStoredFormat reports a stored record that is damaged, or was written by a later release.
	ErrStoredFormat = errors.New("unreadable stored record")

	// ErrUnknownAction reports an action that the node does not have.
	ErrUnknownAction = errors.New("unknown action")

	// ErrActionNotPending reports an action that has started or ended, and so cannot be cancelled.
	ErrActionNotPending = errors.New("action is not pending")

	// ErrQueueFull reports a node that already has 100 unfinished actions.
	ErrQueueFull = errors.New("action queue is full")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

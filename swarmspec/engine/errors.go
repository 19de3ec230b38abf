package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"

	"github.com/swarmpact/swarmpact/swarmspec"
)

var (
	// ErrInvalid reports a bad argument or setting, found before anything was changed. For a descriptor or
	// proof options the error also wraps the validate.Problems.
	ErrInvalid = errors.New("invalid argument")

	// ErrNotFound reports a service, node or image that the engine does not have under exactly that name.
	ErrNotFound = errors.New("not found")

	// ErrConflict reports a name or port that is taken, or a change that lost a race with another writer.
	ErrConflict = errors.New("conflict")

	// ErrPrecondition reports that the engine, the service or the target set is not in the state that the call needs.
	// Nothing has been changed.
	ErrPrecondition = errors.New("precondition failed")

	// ErrPending reports that a proof, or a new service's networks and ports, may still come if you wait.
	// It is [swarmspec.ErrPending].
	ErrPending = swarmspec.ErrPending

	// ErrFailed reports that a proof has failed, and that waiting will not help. It is [swarmspec.ErrFailed].
	ErrFailed = swarmspec.ErrFailed

	// ErrTimeout reports that the call's time-out or the context's deadline has passed. After a wait it also
	// wraps the last *swarmspec.ProofError, which names the tasks and nodes that were still being waited for.
	ErrTimeout = errors.New("timed out")
)

// wrapError adds to a client's error what was being done, and the sentinel error that matches it.
func wrapError(doing string, err error) error {
	var kind error
	switch text := err.Error(); {
	case errors.Is(err, context.DeadlineExceeded):
		kind = ErrTimeout
	case errdefs.IsNotFound(err):
		kind = ErrNotFound
	case errdefs.IsConflict(err), errdefs.IsAlreadyExists(err),
		strings.Contains(text, "update out of sequence"), // a stale version, which comes as HTTP 500
		strings.Contains(text, "is already in use by service"):
		kind = ErrConflict
	case isNotManager(err):
		kind = ErrPrecondition
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
	return fmt.Errorf("%s: %w: %w", doing, kind, err)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func precondition(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrPrecondition, fmt.Errorf(format, args...))
}

func isNotManager(err error) bool {
	return errdefs.IsUnavailable(err) && strings.Contains(err.Error(), "not a swarm manager")
}

package registry

import (
	"errors"
	"fmt"
	"time"
)

var (
	// ErrInvalid reports an argument or setting that was refused before any write.
	ErrInvalid = errors.New("invalid argument")

	// ErrConflict matches a [*ConflictError].
	ErrConflict = errors.New("conflict")

	// ErrDisplaced matches a [*DisplacedError].
	ErrDisplaced = errors.New("displaced")

	// ErrQuarantined matches a [*QuarantineError].
	ErrQuarantined = errors.New("quarantined")

	// ErrDrained reports that the client's drain deadline has been reached.
	ErrDrained = errors.New("drain deadline reached")

	// ErrExpired reports a session that was out of touch with the registry for a
	// day, and so may have missed a drain. Register again to go on serving.
	ErrExpired = errors.New("session was away too long")

	// ErrClosed reports that the session was closed.
	ErrClosed = errors.New("session closed")
)

// Binding ties a namespace on a hostname to the one env that may serve it.
type Binding struct {
	// Hostname is the hostname, in lower case.
	Hostname string `json:"hostname"`

	// Namespace is the namespace.
	Namespace string `json:"namespace"`

	// Env is the env that holds the binding.
	Env string `json:"env"`

	// Epoch is the highest epoch at which Env has registered for it.
	Epoch int64 `json:"epoch"`
}

func (b Binding) describe() string {
	return fmt.Sprintf("%s%s is bound to %s at epoch %d", b.Hostname, b.Namespace, b.Env, b.Epoch)
}

// ConflictError reports a registration that was refused because another env holds
// one of its namespaces at an equal or higher epoch. None of its namespaces was bound.
type ConflictError struct {
	// Binding is the existing binding that caused the refusal.
	Binding
}

// Error names the binding.
func (e *ConflictError) Error() string { return ErrConflict.Error() + ": " + e.describe() }

// Unwrap returns [ErrConflict].
func (e *ConflictError) Unwrap() error { return ErrConflict }

// DisplacedError reports a session that ended because another env holds one of
// its namespaces at an equal or higher epoch.
type DisplacedError struct {
	// Binding is the binding that replaced the session's.
	Binding
}

// Error names the binding.
func (e *DisplacedError) Error() string { return ErrDisplaced.Error() + ": " + e.describe() }

// Unwrap returns [ErrDisplaced].
func (e *DisplacedError) Unwrap() error { return ErrDisplaced }

// QuarantineError reports a look-up of a namespace that has just changed env.
// Its new workers get no traffic until the leases of the old ones have run out.
type QuarantineError struct {
	// Binding is the new binding.
	Binding

	// Until is the first instant at which look-ups return workers again, by the
	// registry's clock; see [Config.Now].
	Until time.Time `json:"until"`
}

// Error names the binding and the end of its quarantine.
func (e *QuarantineError) Error() string {
	return fmt.Sprintf("%v until %s: %s", ErrQuarantined, e.Until.UTC().Format(time.RFC3339Nano), e.describe())
}

// Unwrap returns [ErrQuarantined].
func (e *QuarantineError) Unwrap() error { return ErrQuarantined }

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

package contract

import (
	"database/sql/driver"
	"errors"
	"runtime"
	"strings"
)

var errNotEncoded = errors.New("a secret cannot be encoded: call Reveal to save its text")

// UnmarshalText wraps text.
func (s *Secret) UnmarshalText(text []byte) error {
	*s = NewSecret(string(text))
	return nil
}

// MarshalText fails unless the secret is empty.
func (s Secret) MarshalText() ([]byte, error) {
	if s.IsZero() {
		return nil, nil
	}
	return nil, errNotEncoded
}

// UnmarshalBinary wraps data.
func (s *Secret) UnmarshalBinary(data []byte) error { return s.UnmarshalText(data) }

// MarshalBinary fails unless the secret is empty.
func (s Secret) MarshalBinary() ([]byte, error) { return s.MarshalText() }

// MarshalBSON fails unless the secret is empty.
func (s Secret) MarshalBSON() ([]byte, error) {
	_, err := s.MarshalText()
	return []byte{5, 0, 0, 0, 0}, err // the empty document
}

// Value fails unless the secret is empty. database/sql calls it.
func (s Secret) Value() (driver.Value, error) {
	_, err := s.MarshalText()
	return "", err
}

// MarshalJSON fails unless the secret is empty. For slog's JSON handler it writes "[redacted]".
func (s Secret) MarshalJSON() ([]byte, error) {
	if s.IsZero() || logging() {
		return marshal(s.mask().Reveal())
	}
	return nil, errNotEncoded
}

// MarshalJSON writes the text. For slog's JSON handler it writes "[redacted]".
func (s WireSecret) MarshalJSON() ([]byte, error) {
	if logging() {
		return marshal(s.mask().Reveal())
	}
	return marshal(s.Reveal())
}

// logging reports whether slog's JSON handler is among the callers. That handler resolves LogValue only at the
// top of a value and gives the rest to encoding/json, so the stack is all that tells a message which is being
// sent from one which is being logged in someone's slice, map or struct.
func logging() bool {
	var callers [64]uintptr
	for skip, n := 0, len(callers); n == len(callers); skip += n {
		n = runtime.Callers(skip, callers[:])
		for frames, more := runtime.CallersFrames(callers[:n]), true; more; {
			var frame runtime.Frame
			if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "log/slog.(*JSONHandler).") {
				return true
			}
		}
	}
	return false
}

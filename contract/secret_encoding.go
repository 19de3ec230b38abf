package contract

import (
	"database/sql/driver"
	"errors"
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

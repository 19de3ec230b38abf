package contract

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
)

const masked = "[redacted]"

// Secret holds a token or a private key. Neither fmt nor slog's text handler ever shows it, however deeply it
// is nested in the value that they print. encoding/json does write it, because requests have to carry it.
//
// slog's JSON handler masks the secret when the logged value is a Secret, or a type of this package that holds
// one. It does not mask a secret inside your own slice, map or struct, because it passes those to
// encoding/json.
//
// The zero Secret is the empty string. Compare secrets with [Secret.Equal], not with ==.
type Secret struct {
	// A pointer, because fmt reads unexported fields without calling their methods, and prints a
	// pointer to a string as an address.
	text *string
}

// NewSecret wraps text.
func NewSecret(text string) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{text: &text}
}

// Reveal returns the wrapped text.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// Equal reports whether both hold the same text. Its running time does not reveal where they differ.
func (s Secret) Equal(other Secret) bool {
	a, b := sha256.Sum256([]byte(s.Reveal())), sha256.Sum256([]byte(other.Reveal()))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// String returns "[redacted]".
func (Secret) String() string { return masked }

// Format writes "[redacted]" for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, masked) }

// LogValue returns "[redacted]".
func (Secret) LogValue() slog.Value { return slog.StringValue(masked) }

// mask returns a stand-in for s. An absent secret stays absent.
func (s Secret) mask() Secret {
	if s.text == nil {
		return s
	}
	return NewSecret(masked)
}

// maskEach returns a copy of list with every secret in it masked.
func maskEach[T interface{ mask() T }](list []T) []T {
	copies := make([]T, len(list))
	for i, element := range list {
		copies[i] = element.mask()
	}
	return copies
}

// MarshalJSON writes the wrapped text.
func (s Secret) MarshalJSON() ([]byte, error) { return marshal(s.Reveal()) }

// UnmarshalJSON reads a JSON string. As encoding/json does for strings, it leaves s unchanged for null.
func (s *Secret) UnmarshalJSON(data []byte) error {
	text := s.Reveal()
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	*s = NewSecret(text)
	return nil
}

package contract

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"log/slog"
)

const masked = "[redacted]"

// Secret holds a token or a private key. fmt and slog show it as "[redacted]", however deeply it is nested.
// It can be read from JSON, YAML, TOML and flags, but encoding one that is not empty fails, so that it is
// neither leaked nor lost. To save it, call [Secret.Reveal].
//
// The zero Secret is the empty string. Compare secrets with [Secret.Equal]: == is true only for copies of one.
type Secret struct {
	// A pointer, because fmt reads unexported fields without calling their methods, and prints a
	// pointer to a string as an address.
	text *string
}

// WireSecret is a [Secret] as a field of a message, which must carry it: encoding/json writes its text. In every
// other way it is a Secret. Make one with [Secret.Wire], and use its Secret field outside the message.
type WireSecret struct{ Secret }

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

// Wire returns s for a field of a message.
func (s Secret) Wire() WireSecret { return WireSecret{s} }

// IsZero reports whether the text is empty.
func (s Secret) IsZero() bool { return s.text == nil }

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

// ValidatorValue lets a go-playground validator apply the rules of a string, such as required and min=16.
// The value in its errors prints as "[redacted]".
func (s Secret) ValidatorValue() any { return hiddenString(s.Reveal()) }

type hiddenString string

func (hiddenString) Format(f fmt.State, _ rune)   { _, _ = io.WriteString(f, masked) }
func (hiddenString) MarshalText() ([]byte, error) { return []byte(masked), nil }

// mask returns a stand-in for s. An absent secret stays absent.
func (s Secret) mask() WireSecret {
	if s.IsZero() {
		return WireSecret{}
	}
	return NewSecret(masked).Wire()
}

// maskEach returns a copy of list with every secret in it masked.
func maskEach[T interface{ mask() T }](list []T) []T {
	copies := make([]T, len(list))
	for i, element := range list {
		copies[i] = element.mask()
	}
	return copies
}

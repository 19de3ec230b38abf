package contract

import "log/slog"

// List is a slice whose JSON is [] when it is nil. A plain slice is assignable to it, and it to a plain slice.
type List[T any] []T

// MarshalJSON writes an array, never null.
func (l List[T]) MarshalJSON() ([]byte, error) { return marshal(orEmpty(l)) }

// IsZero reports whether l is nil, so that YAML, like JSON, leaves out an optional list only then.
func (l List[T]) IsZero() bool { return l == nil }

// LogValue returns each element as it would be logged alone, so with its secrets masked.
func (l List[T]) LogValue() slog.Value {
	elements := make([]any, len(l))
	for i, element := range l {
		elements[i] = slog.AnyValue(element).Resolve().Any()
	}
	return slog.AnyValue(elements)
}

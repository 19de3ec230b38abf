package contract

import (
	"fmt"
	"log/slog"
)

// List is a slice whose JSON is [] when it is nil. A plain slice is assignable to it, and it to a plain slice.
type List[T any] []T

// MarshalJSON writes an array, never null.
func (l List[T]) MarshalJSON() ([]byte, error) { return marshal(orEmpty(l)) }

// UnmarshalYAML refuses a null element, which YAML would drop.
func (l *List[T]) UnmarshalYAML(decode func(any) error) error {
	var elements []*T
	if err := decode(&elements); err != nil {
		return err
	}
	*l = make(List[T], len(elements))
	for i, element := range elements {
		if element == nil {
			return fmt.Errorf(`element %d of a list is null: remove it, or write "~" or "null" in quotes`, i+1)
		}
		(*l)[i] = *element
	}
	return nil
}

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

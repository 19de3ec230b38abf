package wire

import (
	"reflect"
	"strconv"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/lex"
)

// Size returns the length of v's canonical JSON (RFC 8785), which is what validate.Marshal writes.
// It stops counting somewhere past the limit of a document's size.
func (s *Shape) Size(v reflect.Value) int {
	if s.Pointer {
		if v = v.Elem(); !v.IsValid() {
			return len("null")
		}
	}
	var digits [32]byte
	switch s.Kind {
	case String:
		return quotedSize(textOf(s, v))
	case Integer:
		return len(strconv.AppendInt(digits[:0], v.Int(), 10))
	case Number:
		return len(lex.AppendNumber(digits[:0], v.Float()))
	case Boolean:
		return len(strconv.FormatBool(v.Bool()))
	}
	if s.Bare && onlyFirstIsSet(v) {
		return s.Members[0].Shape.Size(v.Field(0))
	}
	size := 1 // the opening bracket; each item is followed by a comma or the closing one
	const limit = contract.MaxDocumentBytes
	add := func(item int) { size = min(size+item+1, limit+1) }
	switch s.Kind {
	case Object:
		for i := range s.Members {
			if m := &s.Members[i]; m.written(v, v.Field(i)) {
				add(quotedSize(m.Name) + 1 + m.Shape.Size(v.Field(i)))
			}
		}
	case Map:
		for entry := v.MapRange(); size <= limit && entry.Next(); {
			add(quotedSize(entry.Key().String()) + 1 + s.Elem.Size(entry.Value()))
		}
	default:
		for i := 0; size <= limit && i < v.Len(); i++ {
			add(s.Elem.Size(v.Index(i)))
		}
	}
	return max(size, 2)
}

// written reports whether the JSON of the struct v has the member m, whose value is field.
func (m *Member) written(v, field reflect.Value) bool {
	if m.Optional {
		return !m.omitted(field)
	}
	relation, _ := m.variantState(v, ^memberSet(0))
	return relation == belongs || !field.IsZero()
}

func quotedSize(text string) int {
	text = text[:min(len(text), contract.MaxDocumentBytes)]
	size := len(text) + 2
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\' || c == '\b' || c == '\t' || c == '\n' || c == '\f' || c == '\r':
			size++
		case c < ' ':
			size += len(`u0000`)
		}
	}
	return size
}

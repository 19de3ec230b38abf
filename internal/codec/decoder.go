package codec

import (
	"bytes"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/lex"
)

// Each decoding function takes the input starting at its value and returns the rest of the input, or nil if it
// declines the value. Given nil it returns nil, so one check at the end is enough.

// decoder holds what the functions that read one document share.
type decoder struct {
	// block is the memory that strings are cut from, which saves an allocation for each. Only declared
	// members go into it, and no secret, so keeping one string keeps little else alive.
	block strings.Builder

	lastPlatform string // most nodes have the same one

	unsorted bool      // since the last list began, some object's members were out of canonical order
	list     knownList // the last list, if it came in canonical form
}

// Decode reads data into the zero document that pointer points to, and reports whether it satisfies the
// JSON rules and the member rules. If not, the document may be partly filled. It shares no memory with data.
// Until Reset, w may refer to data for the document's digests.
func (w *Writer) Decode(data []byte, pointer any) bool {
	if len(data) > contract.MaxDocumentBytes {
		return false
	}
	if has(data, "\ufeff") {
		data = data[len("\ufeff"):]
	}
	var d decoder
	rest := d.document(lex.SkipSpace(data), pointer)
	if w.valid = rest != nil && len(lex.SkipSpace(rest)) == 0; w.valid {
		w.list = d.list
	}
	return w.valid
}

// keepIfCanonical remembers the JSON of the list that was just read, if it is already canonical, so that a
// digest can hash it without encoding the list again. The generator calls it only for lists whose JSON can
// differ from the canonical form in nothing but member order, white space and escapes.
func (d *decoder) keepIfCanonical(first any, length int, text []byte) {
	if d.unsorted {
		return
	}
	for _, c := range []byte(" \t\r\n\\") {
		if bytes.IndexByte(text, c) >= 0 {
			return
		}
	}
	d.list = knownList{first, length, text}
}

// has reports whether b starts with literal.
func has(b []byte, literal string) bool {
	return len(b) >= len(literal) && string(b[:len(literal)]) == literal
}

// after reads the punctuation c, and the white space on both sides of it.
func after(b []byte, c byte) []byte {
	for i, next := range b {
		if next == c {
			return lex.SkipSpace(b[i+1:])
		}
		if !lex.IsSpace(next) {
			break
		}
	}
	return nil
}

// comma reads a comma and the white space around it, and reports whether there was one.
func comma(b []byte) ([]byte, bool) {
	if b = lex.SkipSpace(b); len(b) == 0 || b[0] != ',' {
		return b, false
	}
	return lex.SkipSpace(b[1:]), true
}

// objectsAhead estimates the length of the array of objects at b, without letting a short input ask for much memory.
func objectsAhead(b []byte) int {
	const shortElement = 64
	return min(bytes.Count(b, []byte("{")), len(b)/shortElement, contract.MaxArrayLength)
}

// An ignored value beyond these bounds is left to package wire. They are far inside the wire's limits.
const (
	maxIgnoredMembers = 32
	maxIgnoredDepth   = 8
)

// ignoreMember reads a member that the document does not declare. names holds the earlier ones of its object.
func ignoreMember(b []byte, names *[][]byte, depth int) []byte {
	name := b[:lex.String(b)]
	// With an escape, it could be another spelling of any other name.
	if len(name) == 0 || bytes.IndexByte(name, '\\') >= 0 || len(*names) == maxIgnoredMembers {
		return nil
	}
	for _, earlier := range *names {
		if bytes.Equal(earlier, name) {
			return nil
		}
	}
	*names = append(*names, name)
	return ignoreValue(after(b[len(name):], ':'), depth)
}

func ignoreValue(b []byte, depth int) []byte {
	switch {
	case depth > maxIgnoredDepth:
		return nil
	case has(b, "{"):
		var names [][]byte
		b = after(b, '{')
		for more := !has(b, "}"); more; b, more = comma(b) {
			b = ignoreMember(b, &names, depth+1)
		}
		return after(b, '}')
	case has(b, "["):
		b = after(b, '[')
		for more := !has(b, "]"); more; b, more = comma(b) {
			b = ignoreValue(b, depth+1)
		}
		return after(b, ']')
	}
	if n := lex.Scalar(b); n > 0 {
		return b[n:]
	}
	return nil
}

// extend adds a zero element to a list whose spare capacity has never been used.
func extend[T any](list []T) []T {
	if len(list) < cap(list) {
		return list[:len(list)+1]
	}
	var zero T
	return append(list, zero)
}

package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// syntax ends the check on a tokenizer error. It words the cause itself, because the tokenizer quotes
// the input, and that may be part of a secret.
func (d *decoder) syntax(err error) bool {
	if errors.Is(err, io.EOF) {
		return d.syntaxAt(len(d.data), "there is no value")
	}
	offset := len(d.data)
	if located, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = min(offset, int(located.ByteOffset))
	}
	rest := d.data[offset:]
	switch r, size := utf8.DecodeRune(rest); {
	case r == utf8.RuneError && size == 1:
		return d.syntaxAt(offset, "the bytes are not UTF-8")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return d.syntaxAt(len(d.data), "the text ends too soon")
	case r == '\\':
		return d.syntaxAt(offset, "the escape is wrong, or half of a surrogate pair")
	default:
		return d.syntaxAt(offset, "this character cannot stand here")
	}
}

func (d *decoder) syntaxAt(offset int, cause string) bool {
	before := d.data[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return d.end(Root, RuleSyntax, fmt.Sprintf("must be JSON: at line %d, column %d, %s", line, column, cause))
}

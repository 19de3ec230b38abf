package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// No syntax message quotes the input, which may be part of a secret.
const (
	notAllowed  = "this character is not allowed here"
	endsTooSoon = "the text ends too soon"
)

// badScalar ends the check at a malformed scalar, in which jsontext locates the fault.
func (d *decoder) badScalar() bool {
	_, err := jsontext.NewDecoder(bytes.NewBuffer(d.rest), d.stringOptions()...).ReadValue()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return d.syntaxAt(len(d.data), endsTooSoon)
	}
	inString := bytes.HasPrefix(d.rest, []byte(`"`))
	if located, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		d.rest = d.rest[min(len(d.rest), int(located.ByteOffset)):]
	}
	if inString && bytes.HasPrefix(d.rest, []byte(`\`)) {
		return d.unexpected("the escape is invalid, or is an unpaired surrogate")
	}
	return d.unexpected(notAllowed)
}

// unexpected ends the check at the next character, with the given cause unless it sees a more exact one.
func (d *decoder) unexpected(cause string) bool {
	switch r, size := utf8.DecodeRune(d.rest); {
	case size == 0:
		cause = endsTooSoon
	case r == utf8.RuneError && size == 1:
		cause = "the bytes are not UTF-8"
	case r == '#' || bytes.HasPrefix(d.rest, []byte("//")) || bytes.HasPrefix(d.rest, []byte("/*")):
		cause = "a comment is not allowed"
	}
	return d.syntaxAt(d.offset(), cause)
}

func (d *decoder) syntaxAt(offset int, cause string) bool {
	before := d.data[:offset]
	line, column := 1+bytes.Count(before, []byte("\n")), 1
	for _, c := range before[bytes.LastIndexByte(before, '\n')+1:] { // utf8.RuneCount would copy the line
		if utf8.RuneStart(c) {
			column++
		}
	}
	return d.end(Root, RuleSyntax, fmt.Sprintf("must be JSON: at line %d, column %d, %s", line, column, cause))
}

package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/lex"
)

var allowInvalidUTF8 = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}

func (d *decoder) stringOptions() []jsontext.Options {
	if d.rawStrings {
		return allowInvalidUTF8
	}
	return nil
}

func (d *decoder) offset() int { return len(d.data) - len(d.rest) }

// peek skips white space and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	if d.rest = lex.SkipSpace(d.rest); len(d.rest) == 0 {
		return 0
	}
	return d.rest[0]
}

// expect reads the punctuation c.
func (d *decoder) expect(c byte) bool {
	if d.peek() != c {
		return d.unexpected(notAllowed)
	}
	d.rest = d.rest[1:]
	return true
}

// token reads the scalar that peek has found.
func (d *decoder) token() (raw []byte, ok bool) {
	n := lex.Scalar(d.rest, d.stringOptions()...)
	if n == 0 {
		return nil, d.badScalar()
	}
	raw, d.rest = d.rest[:n], d.rest[n:]
	return raw, true
}

// elements reads the object or array that peek has found, and calls read at the start of each item.
func (d *decoder) elements(closer byte, read func(i int) bool) bool {
	d.rest = d.rest[1:]
	if d.depth++; d.depth > contract.MaxDepth {
		return d.end(Root, RuleLimit, tooDeep)
	}
	for i := 0; d.peek() != closer; i++ {
		if i > 0 {
			comma := d.offset()
			if !d.expect(',') {
				return false
			}
			if d.peek() == closer {
				return d.syntaxAt(comma, "a trailing comma is not allowed")
			}
		}
		if !read(i) {
			return false
		}
	}
	d.rest = d.rest[1:]
	d.depth--
	return true
}

// members reads the object that peek has found, and calls read at the start of each member's value.
func (d *decoder) members(read func(name nameRef) bool) bool {
	first := len(d.names)
	return d.elements('}', func(i int) bool {
		if d.peek() != '"' {
			return d.unexpected(notAllowed)
		}
		start := d.offset()
		if _, ok := d.token(); !ok {
			return false
		}
		if i >= contract.MaxObjectMembers {
			return d.end(Root, RuleLimit, tooWide)
		}
		name := nameRef{start: int32(start), end: int32(d.offset())}
		return d.expect(':') && read(name)
	}) && d.distinct(first)
}

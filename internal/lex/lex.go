// Package lex finds the ends of JSON tokens in place, and spells numbers.
//
// Both decoders follow the structure of a document themselves because jsontext, on an error, builds a path
// from the member names above it, which takes many times the memory of a document that is one long name.
package lex

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

var spaces = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

// IsSpace reports whether c is white space in JSON.
func IsSpace(c byte) bool { return spaces[c] }

// SkipSpace returns b without its leading white space.
func SkipSpace(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' && spaces[b[0]] {
		b = b[1:]
	}
	return b
}

// Scalar returns the length of the string, number, true, false or null that b starts with, or 0 if it
// starts with none. The options apply to a string.
func Scalar(b []byte, options ...jsontext.Options) int {
	if len(b) == 0 {
		return 0
	}
	literal := ""
	switch b[0] {
	case '"':
		return String(b, options...)
	case 't':
		literal = "true"
	case 'f':
		literal = "false"
	case 'n':
		literal = "null"
	default:
		return Number(b)
	}
	if !bytes.HasPrefix(b, []byte(literal)) {
		return 0
	}
	return len(literal)
}

// String returns the length, with both quotes, of the valid string that b starts with, or else 0.
func String(b []byte, options ...jsontext.Options) int {
	if len(b) == 0 || b[0] != '"' {
		return 0
	}
	plain := true
	for i := 1; i < len(b); i++ {
		switch c := b[i]; {
		case c == '"':
			if plain || jsontext.Value(b[:i+1]).IsValid(options...) {
				return i + 1
			}
			return 0
		case c == '\\':
			plain = false
			i++
		case c < ' ' || c > '~':
			plain = false
		}
	}
	return 0
}

// Number returns the length of the longest number that b starts with, or 0 if it starts with none.
func Number(b []byte) int {
	start := 0
	if len(b) > 0 && b[0] == '-' {
		start++
	}
	n := skipDigits(b, start)
	switch {
	case n == start:
		return 0
	case b[start] == '0':
		n = start + 1
	}
	if n < len(b) && b[n] == '.' {
		if end := skipDigits(b, n+1); end > n+1 {
			n = end
		}
	}
	if n < len(b) && (b[n] == 'e' || b[n] == 'E') {
		first := n + 1
		if first < len(b) && (b[first] == '+' || b[first] == '-') {
			first++
		}
		if end := skipDigits(b, first); end > first {
			n = end
		}
	}
	return n
}

func skipDigits(b []byte, i int) int {
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	return i
}

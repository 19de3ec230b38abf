package codec

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// Writer writes canonical JSON (RFC 8785) and hashes it. The zero Writer is ready for use.
//
// Until [Writer.Reset] it serves one document, which must not change: a list that it has written once,
// or read in canonical form, goes into later digests without being written again.
type Writer struct {
	// Fault describes the first value that has no exact JSON form. The output is of no use if it is set.
	Fault string

	valid     bool   // the document satisfies the member rules, so most strings need no scan for escapes
	buf       []byte // all that was written since the last reset
	secretEnd int    // buf holds no secret from here on
	encoding  bool   // Encode is running, so the size limit holds

	hash     hash.Hash
	hashing  bool // a digest is being computed
	unhashed int  // where the part of its input starts that the hash has not had yet

	list knownList
}

// knownList is a slice and its canonical JSON.
type knownList struct {
	first  any // a pointer to its first element
	length int
	text   []byte
}

// Reset makes w ready for another document. It keeps no secret and no reference to the last one.
func (w *Writer) Reset() {
	const largestKept = 4 << 20
	if w.secretEnd > 0 {
		clear(w.buf[:w.secretEnd])
	}
	if cap(w.buf) > largestKept {
		w.buf = nil
	}
	w.buf, w.secretEnd, w.list, w.Fault = w.buf[:0], 0, knownList{}, ""
	w.valid, w.encoding, w.hashing = false, false, false
}

// Encode checks the member rules and the size of the document that pointer points to, and returns its JSON,
// which is valid until Reset. It returns nil if it does not accept the document. Call it on a Writer that has
// written nothing.
func (w *Writer) Encode(pointer any) []byte {
	if w.valid = valid(pointer); !w.valid {
		return nil
	}
	w.encoding = true
	w.buf = w.document(w.buf, pointer)
	if w.encoding = false; len(w.buf) > contract.MaxDocumentBytes {
		return nil
	}
	return w.buf
}

// beginDigest returns the buffer to append a digest input to.
func (w *Writer) beginDigest() []byte {
	if w.hash == nil {
		w.hash = sha256.New()
	}
	w.hash.Reset()
	w.hashing, w.unhashed = true, len(w.buf)
	return w.buf
}

// endDigest takes the buffer back, and returns the digest of what was appended.
func (w *Writer) endDigest(b []byte) contract.Digest {
	w.hash.Write(b[w.unhashed:])
	w.buf, w.hashing = w.hash.Sum(b), false
	var text [len("sha256:") + 2*sha256.Size]byte
	return contract.Digest(hex.AppendEncode(append(text[:0], "sha256:"...), w.buf[len(b):]))
}

// writeList appends an array. While hashing, it reuses the array's JSON if that is already known.
func writeList[T any](w *Writer, b []byte, list []T, write func(*Writer, []byte, *T) []byte) []byte {
	if len(list) == 0 {
		return append(b, "[]"...)
	}
	if w.hashing && w.list.first == any(&list[0]) && w.list.length == len(list) {
		w.hash.Write(b[w.unhashed:])
		w.hash.Write(w.list.text)
		w.unhashed = len(b)
		return b
	}
	start := len(b)
	b = append(b, '[')
	for i := range list {
		if w.encoding && len(b) > contract.MaxDocumentBytes {
			return b
		}
		if cap(b)-len(b) < 512 {
			b = slices.Grow(b, len(b)+512) // append would grow a large buffer by only a quarter
		}
		b = append(write(w, b, &list[i]), ',')
	}
	b[len(b)-1] = ']'
	w.list = knownList{&list[0], len(list), b[start:]}
	return b
}

// closeObject ends an object in which each member was followed by a comma.
func closeObject(b []byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, '}')
}

// word does what text does, for a string whose rule allows no character that needs an escape.
func (w *Writer) word(b []byte, s, member string) []byte {
	if w.valid {
		return append(b, s...)
	}
	return w.text(b, s, member)
}

// text appends s as it is written between its quotes. The last byte of b must be the opening quote.
func (w *Writer) text(b []byte, s, member string) []byte {
	if isPlain(s) {
		return append(b, s...)
	}
	b, err := jsontext.AppendQuote(b[:len(b)-1], s)
	if err != nil {
		w.fail(member, "is not valid UTF-8")
	}
	return b[:len(b)-1]
}

// isPlain reports whether s is ASCII that needs no escape. It tests eight bytes at a time.
func isPlain(s string) bool {
	const each = 0x0101010101010101
	var found uint64
	for ; len(s) >= 8; s = s[8:] {
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		// A byte's top bit is set if it is not ASCII, or by the borrow if it is below ' ', a quote or a backslash.
		found |= x | (x - ' '*each) | ((x ^ '"'*each) - each) | ((x ^ '\\'*each) - each)
	}
	for i := range len(s) {
		if c := s[i]; c < ' ' || c >= 0x80 || c == '"' || c == '\\' {
			return false
		}
	}
	return found&(0x80*each) == 0
}

func (w *Writer) secret(b []byte, s contract.WireSecret, member string) []byte {
	b = w.text(b, s.Reveal(), member)
	w.secretEnd = len(b)
	return b
}

func (w *Writer) integer(b []byte, n int64, member string) []byte {
	if 0 <= n && n <= 9 {
		return append(b, '0'+byte(n))
	}
	if n > contract.MaxInteger || n < -contract.MaxInteger {
		w.fail(member, "is beyond 2^53 - 1")
	}
	return strconv.AppendInt(b, n, 10)
}

func (w *Writer) fail(member, why string) {
	if w.Fault == "" {
		w.Fault = member + " " + why
	}
}

package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// chunk is how much input gathers before it is hashed, so that a digest needs no memory of the
// document's size.
const chunk = 8 << 10

// writer appends canonical JSON. Its callers name the members in RFC 8785's order, each with the
// punctuation that goes before it.
type writer struct {
	buf  []byte
	hash hash.Hash // nil when the caller wants the input itself
	err  error     // the first failure
}

var hashers = sync.Pool{New: func() any { return &writer{buf: make([]byte, 0, 2*chunk), hash: sha256.New()} }}

func input(write func(*writer)) ([]byte, error) {
	var w writer
	write(&w)
	if w.err != nil {
		return nil, w.err
	}
	return w.buf, nil
}

func sum(write func(*writer)) (contract.Digest, error) {
	w := hashers.Get().(*writer)
	defer hashers.Put(w)
	w.buf, w.err = w.buf[:0], nil
	w.hash.Reset()

	write(w)
	if w.err != nil {
		return "", w.err
	}
	w.hash.Write(w.buf)
	var text [len("sha256:") + 2*sha256.Size]byte
	return contract.Digest(hex.AppendEncode(append(text[:0], "sha256:"...), w.hash.Sum(w.buf[:0]))), nil
}

// element begins the array element with index i.
func (w *writer) element(i int) {
	if w.hash != nil && len(w.buf) >= chunk {
		w.hash.Write(w.buf)
		w.buf = w.buf[:0]
	}
	if i > 0 {
		w.buf = append(w.buf, ',')
	}
}

func (w *writer) raw(text string) { w.buf = append(w.buf, text...) }

func (w *writer) text(member, value string) {
	w.buf = append(w.buf, member...)
	if verbatim(value) {
		w.buf = append(w.buf, '"')
		w.buf = append(w.buf, value...)
		w.buf = append(w.buf, '"')
		return
	}
	var err error
	if w.buf, err = jsontext.AppendQuote(w.buf, value); err != nil {
		w.fail(member, "is not valid UTF-8")
	}
}

func (w *writer) integer(member string, value int64) {
	if value > contract.MaxInteger || value < -contract.MaxInteger {
		w.fail(member, "is beyond 2^53 - 1")
	}
	w.buf = strconv.AppendInt(append(w.buf, member...), value, 10)
}

func (w *writer) boolean(member string, value bool) {
	w.buf = strconv.AppendBool(append(w.buf, member...), value)
}

func (w *writer) fail(member, why string) {
	if w.err == nil {
		w.err = fmt.Errorf("%w: %s %s", ErrNoJSONForm, strings.Trim(member, `,:"{}]`), why)
	}
}

// verbatim reports whether s is ASCII that needs no escape.
func verbatim(s string) bool {
	var special byte
	for i := range len(s) {
		special |= needsCare[s[i]]
	}
	return special == 0
}

var needsCare = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c == '"' || c == '\\' || c > '~' {
			table[c] = 1
		}
	}
	return table
}()

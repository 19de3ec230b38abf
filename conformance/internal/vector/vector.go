// Package vector reads and writes golden vectors, and judges an adapter's replies to them.
package vector

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Vector is one request to an adapter and the reply that is expected.
type Vector struct {
	Name    string          `json:"name"`
	Why     string          `json:"why"`
	Request json.RawMessage `json:"request"`
	Expect  json.RawMessage `json:"expect"`

	// Suite is the name of the vector's file, without ".json".
	Suite string `json:"-"`

	deferred func() any // builds the request when Request is nil
}

// ID returns "suite/name", which no other vector has.
func (v Vector) ID() string { return v.Suite + "/" + v.Name }

// Line returns the request on one line, without a line break.
func (v Vector) Line() []byte {
	if v.deferred != nil {
		return mustMarshal(v.deferred())
	}
	var line bytes.Buffer
	_ = json.Compact(&line, v.Request) // it was read as JSON
	return line.Bytes()
}

// Load reads vectors/*.json, in the order of the files' names.
func Load(testdata fs.FS) ([]Vector, error) {
	files, err := fs.Glob(testdata, "vectors/*.json")
	if err != nil {
		return nil, err
	}
	var all []Vector
	for _, file := range files {
		data, err := fs.ReadFile(testdata, file)
		if err != nil {
			return nil, err
		}
		var suite []Vector
		if err := json.Unmarshal(data, &suite); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, v := range suite {
			v.Suite = strings.TrimSuffix(path.Base(file), ".json")
			all = append(all, v)
		}
	}
	return all, nil
}

// New returns a vector whose request and expectation are the JSON of the given values. It is for
// generators, and panics on a value that has none.
func New(name, why string, request, expect any) Vector {
	return Vector{Name: name, Why: why, Request: mustMarshal(request), Expect: mustMarshal(expect)}
}

// Deferred is [New] for a request that is too large to build before [Vector.Line] is called.
func Deferred(name, why string, request func() any, expect any) Vector {
	return Vector{Name: name, Why: why, Expect: mustMarshal(expect), deferred: request}
}

func mustMarshal(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}

// Format returns the file of a suite. A value that fits is kept on one line, and so is each element of
// an array of objects, so that a change shows as a small diff.
func Format(suite []Vector) []byte {
	return append(layout(nil, mustMarshal(suite), "", 0), '\n')
}

func layout(out []byte, value jsontext.Value, indent string, depth int) []byte {
	const width, vectorDepth, elementDepth = 160, 1, 4
	kind := value.Kind()
	if kind != '{' && kind != '[' || depth > vectorDepth && (len(value) <= width || depth >= elementDepth) {
		return append(out, value...)
	}
	// The value came from mustMarshal, so reading it cannot fail.
	tokens := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = tokens.ReadToken()
	out = append(out, value[0])
	closing := value[len(value)-1]
	for separator := "\n"; byte(tokens.PeekKind()) != closing; separator = ",\n" {
		out = append(append(out, separator...), indent+" "...)
		if kind == '{' {
			name, _ := tokens.ReadValue()
			out = append(append(out, name...), ": "...)
		}
		inner, _ := tokens.ReadValue()
		out = layout(out, inner, indent+" ", depth+1)
	}
	return append(append(out, "\n"+indent...), closing)
}

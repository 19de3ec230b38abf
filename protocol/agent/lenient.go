package agent

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// parts returns the elements of a JSON array, or an object's names and values in turn. It only finds where
// they begin and end, and leaves the rest to the validator. It returns nil if data is not of that kind, or has
// more parts than limit.
func parts(data jsontext.Value, kind jsontext.Kind, limit int) (list []jsontext.Value) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if data.Kind() != kind || !data.IsValid(lenient...) {
		return nil
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)
	_, _ = d.ReadToken() // the bracket
	for len(list) <= limit {
		part, err := d.ReadValue()
		if err != nil {
			return list
		}
		list = append(list, part.Clone())
	}
	return nil
}

// members yields the names and values of a JSON object.
func members(data []byte) iter.Seq2[jsontext.Value, jsontext.Value] {
	return func(yield func(name, value jsontext.Value) bool) {
		for pair := range slices.Chunk(parts(bytes.TrimPrefix(data, []byte("\uFEFF")), '{', 2*contract.MaxArrayLength), 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// member returns the value of an object's first member of that name, or nil.
func member(data []byte, wanted string) jsontext.Value {
	for name, value := range members(data) {
		if stringOf(name) == wanted {
			return value
		}
	}
	return nil
}

// stringOf returns the text of a JSON string, and "" for any other value.
func stringOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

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

// members yields each member of a JSON object, as its name and its value.
func members(data []byte) iter.Seq[[]jsontext.Value] {
	return slices.Chunk(parts(bytes.TrimPrefix(data, []byte("\uFEFF")), '{', 2*contract.MaxArrayLength), 2)
}

// member returns the value of an object's first member of that name, or nil.
func member(data []byte, name string) jsontext.Value {
	for m := range members(data) {
		if stringOf(m[0]) == name {
			return m[1]
		}
	}
	return nil
}

// stringOf returns the text of a JSON string, and "" for any other value.
func stringOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

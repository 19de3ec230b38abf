package contract

import (
	"bytes"
	"encoding/json"
)

// marshal is json.Marshal without HTML escaping, which the caller's own encoder adds if it is set to.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// variant returns a union's member if it is to be written: it belongs to the chosen variant, or it was
// set by mistake.
func variant[T comparable](value *T, belongs bool) *T {
	var zero T
	if belongs || *value != zero {
		return value
	}
	return nil
}

// variantList is variant for an array, which is left out when nil.
func variantList[T any](list []T, belongs bool) []T {
	if belongs {
		return orEmpty(list)
	}
	return list
}

// orEmpty makes encoding/json write a nil slice as [].
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

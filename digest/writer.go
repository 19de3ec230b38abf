package digest

import (
	"fmt"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/codec"
)

var writers = sync.Pool{New: func() any { return new(codec.Writer) }}

func sum[T any](digest func(*codec.Writer, T) contract.Digest, document T) (contract.Digest, error) {
	w := writers.Get().(*codec.Writer)
	defer writers.Put(w)
	defer w.Reset()
	if result := digest(w, document); w.Fault == "" {
		return result, nil
	}
	return "", fmt.Errorf("%w: %s", ErrNoJSONForm, w.Fault)
}

func input[T any](appendInput func(*codec.Writer, []byte, *T) []byte, document T) ([]byte, error) {
	var w codec.Writer
	if result := appendInput(&w, nil, &document); w.Fault == "" {
		return result, nil
	}
	return nil, fmt.Errorf("%w: %s", ErrNoJSONForm, w.Fault)
}

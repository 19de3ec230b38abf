package adapter

import (
	"encoding/json"
	"errors"

	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/swarmspec"
)

func compileOp(line []byte) (any, error) {
	var r struct {
		Descriptor json.RawMessage    `json:"descriptor"`
		Resolved   swarmspec.Resolved `json:"resolved"`
	}
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, err
	}
	if r.Descriptor == nil {
		return nil, errors.New("the request needs a descriptor")
	}
	spec, err := swarmspec.CompileJSON(r.Descriptor, r.Resolved)
	if err != nil {
		return map[string]any{"problems": kind.Problems(err)}, nil
	}
	return map[string]any{"spec": spec}, nil
}

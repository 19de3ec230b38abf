package adapter

import (
	"errors"

	"github.com/swarmpact/swarmpact/swarmspec"
)

func stoppedOp(line []byte) (any, error) {
	r, err := readProofRequest(line)
	if err != nil {
		return nil, err
	}
	err = swarmspec.CheckStopped(*r.Service, r.Tasks)
	if refusal, refused := errors.AsType[*swarmspec.ProofError](err); refused {
		return map[string]any{"stopped": false, "reasons": refusal.Strings()}, nil
	}
	return map[string]any{"stopped": true}, err
}

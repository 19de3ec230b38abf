package adapter

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// proofRequest is a request of the ops that judge a service and its tasks.
type proofRequest struct {
	Options json.RawMessage    `json:"options"`
	Service *swarmspec.Service `json:"service"`
	Tasks   []swarmspec.Task   `json:"tasks"`
}

func readProofRequest(line []byte) (proofRequest, error) {
	var r proofRequest
	if err := json.Unmarshal(line, &r); err != nil {
		return r, err
	}
	if r.Service == nil || r.Tasks == nil {
		return r, errors.New("the request needs a service and its tasks")
	}
	return r, nil
}

func proveJobOp(line []byte) (any, error) {
	r, err := readProofRequest(line)
	if err != nil {
		return nil, err
	}
	options, err := swarmspec.ParseJobProofOptions(r.Options)
	if err != nil {
		return nil, fmt.Errorf("invalid proof options: %w", err)
	}
	proof, err := swarmspec.ProveJob(options, *r.Service, r.Tasks)
	if refusal, refused := errors.AsType[*swarmspec.ProofError](err); refused {
		return map[string]any{"outcome": refusal.Outcome, "reasons": refusal.Strings()}, nil
	}
	return map[string]any{"outcome": swarmspec.OutcomeProven, "proof": proof}, err
}

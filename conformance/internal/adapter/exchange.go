package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/controllerhook"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

// exchange is one run of steps on a new controller.
type exchange struct {
	controller *controller.Controller
	clusterID  string
	now        time.Time
	counted    map[int64]int64 // the controller's generations, numbered from 0; nil with clockGenerations
}

func exchangeOp(line []byte) (any, error) {
	var request struct {
		ClusterID        string            `json:"cloudlyClusterId"`
		FreshFor         json.RawMessage   `json:"freshFor"`
		Grace            bool              `json:"grace"`
		ClockGenerations bool              `json:"clockGenerations"`
		Steps            []json.RawMessage `json:"steps"`
	}
	if err := json.Unmarshal(line, &request); err != nil {
		return nil, err
	}
	if request.Steps == nil {
		return nil, errors.New("the request needs steps")
	}
	e := &exchange{clusterID: request.ClusterID, now: time.UnixMilli(0)}
	cfg := controller.Config{Store: controller.NewMemoryStore(), Now: func() time.Time { return e.now }}
	if request.FreshFor != nil {
		freshFor, ok := wholeMillis(request.FreshFor)
		if cfg.FreshFor = freshFor.Time().Sub(time.UnixMilli(0)); !ok || freshFor == 0 {
			return nil, errors.New("freshFor must be a positive whole number of milliseconds")
		}
	}
	// Deriving nothing checks the cluster id and freshFor.
	_, _, err := controller.Derive(controller.ClusterState{ClusterID: e.clusterID, FreshFor: cfg.FreshFor}, e.now)
	if err != nil {
		return nil, err
	}
	if e.controller, err = controller.New(cfg); err != nil {
		return nil, err
	}
	if !request.Grace {
		controllerhook.DisableGrace(e.controller)
	}
	if !request.ClockGenerations {
		e.counted = map[int64]int64{0: 0}
	}
	results := make([]any, len(request.Steps))
	for i, step := range request.Steps {
		if results[i], err = e.step(context.Background(), step); err != nil {
			results[i] = map[string]string{"error": err.Error()}
		}
	}
	return map[string]any{"results": results}, nil
}

func (e *exchange) step(ctx context.Context, text []byte) (any, error) {
	var step map[string]json.RawMessage // a struct would take names in any case
	if err := json.Unmarshal(text, &step); err != nil {
		return nil, fmt.Errorf("a step must be an object: %w", err)
	}
	now, ok := wholeMillis(step["now"])
	if !ok {
		return nil, errors.New("a step needs now, in whole milliseconds from 0 to 2^53 − 1")
	}
	e.now = now.Time()

	id := controller.Identity{ClusterID: e.clusterID}
	switch {
	case len(step) == 2 && string(step["read"]) == "true":
		return e.set(e.controller.TargetSet(ctx, e.clusterID))
	case len(step) == 2 && json.Unmarshal(step["forget"], &id.NodeID) == nil:
		return e.set(e.controller.Forget(ctx, id))
	case len(step) == 3 && step["observation"] != nil && json.Unmarshal(step["nodeId"], &id.NodeID) == nil:
		return e.submit(ctx, id, step["observation"])
	}
	return nil, errors.New("besides now, a step has nodeId and observation, or read: true, or forget")
}

func (e *exchange) submit(ctx context.Context, id controller.Identity, text []byte) (any, error) {
	var head struct {
		SchemaVersion float64 `json:"schemaVersion"`
	}
	if json.Unmarshal(text, &head) == nil && head.SchemaVersion == 1 {
		observation, err := validate.Parse[contract.ObservationV1](text)
		if err != nil {
			return nil, err
		}
		response, err := e.controller.SubmitObservationV1(ctx, id, observation)
		if response.Accepted {
			e.count(response.TargetGeneration)
		}
		return response, err
	}
	observation, err := validate.Parse[contract.ObservationV2](text)
	if err != nil {
		return nil, err
	}
	receipt, err := e.controller.SubmitObservationV2(ctx, id, observation)
	e.count(&receipt.TargetGenerationAtAcceptance)
	return receipt, err
}

func (e *exchange) set(set contract.TargetSet, err error) (any, error) {
	e.count(&set.Generation)
	return set, err
}

// count replaces a generation by its place in order. Each shows in the result of the step that begins it.
func (e *exchange) count(generation *int64) {
	if e.counted == nil {
		return
	}
	if _, known := e.counted[*generation]; !known {
		e.counted[*generation] = int64(len(e.counted))
	}
	*generation = e.counted[*generation]
}

// wholeMillis reads a JSON number that is an integer from 0 to 2^53 − 1, however it is spelt.
func wholeMillis(text []byte) (contract.Millis, bool) {
	var n *float64
	if json.Unmarshal(text, &n) != nil || n == nil || *n < 0 || *n > contract.MaxInteger {
		return 0, false
	}
	return contract.Millis(*n), *n == float64(contract.Millis(*n))
}

package adapter

import (
	"encoding/json"
	"errors"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

func observeOp(line []byte) (any, error) {
	var r struct {
		Info     json.RawMessage `json:"info"`
		Nodes    json.RawMessage `json:"nodes"`
		Session  string          `json:"reporterSessionId"`
		Sequence float64         `json:"observationSequence"`
		At       *float64        `json:"observedAt"`
	}
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, err
	}
	if r.Info == nil || r.At == nil || *r.At != float64(int64(*r.At)) || r.Sequence != float64(int64(r.Sequence)) {
		return nil, errors.New("the request needs info, and whole numbers for observationSequence and observedAt")
	}
	observation, err := swarmspec.ObserveJSON(r.Info, r.Nodes)
	if err != nil {
		return nil, err
	}
	observation = observation.Stamped(r.Session, int64(r.Sequence), contract.Millis(*r.At))
	return map[string]any{"observation": observation}, validate.Check(observation)
}

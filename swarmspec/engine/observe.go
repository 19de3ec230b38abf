package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Observe returns what the engine says of its swarm, unstamped, as [swarmspec.ObserveJSON] reads it. The
// method can be passed to an agent as its source.
//
// A Docker failure is an observation too, not an error: a daemon that cannot be reached is unknown for
// the reason docker-unavailable, any other failure or time-out for query-failed, and a manager whose node
// listing fails has no snapshot. The only errors are a cancelled context and [ErrPrecondition] for an API
// below 1.41; the observation is then unknown too.
func (e *Engine) Observe(ctx context.Context) (contract.ObservationV2, error) {
	limit := e.cfg.ObserveTimeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/10*9) // so that the caller still gets what is known
	}
	query, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	observation, err := e.observe(query)
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.Canceled):
		return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed), ctx.Err()
	case errors.Is(err, ErrPrecondition) && observation.State == contract.ObservationStateUnknown:
		return observation, err
	default:
		e.cfg.Logger.WarnContext(ctx, "the observation of Docker is incomplete", "error", err)
	}
	return observation, nil
}

// observe always returns an observation, and with it the error that made it say less.
func (e *Engine) observe(ctx context.Context) (contract.ObservationV2, error) {
	unknown := func(err error) (contract.ObservationV2, error) {
		if client.IsErrConnectionFailed(err) && ctx.Err() == nil {
			return contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable), err
		}
		return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed), err
	}
	if err := e.negotiate(ctx); err != nil {
		return unknown(err)
	}
	info, err := e.get(ctx, "read the engine's info", nil, queryInfo)
	if err != nil {
		return unknown(err)
	}
	observation, err := swarmspec.ObserveJSON(info, nil)
	switch {
	case err != nil:
		return unknown(err)
	case observation.State == contract.ObservationStateUnknown:
		var said struct{ Swarm struct{ Error string } }
		if json.Unmarshal(info, &said) == nil && said.Swarm.Error != "" {
			return observation, errors.New(said.Swarm.Error)
		}
	}
	if !observation.ControlAvailable {
		return observation, nil
	}
	nodes, err := e.get(ctx, "list the nodes", nil, queryNodes)
	if err != nil {
		return observation, err
	}
	if whole, _ := swarmspec.ObserveJSON(info, nodes); whole.ManagerSnapshot != nil {
		return whole, nil
	}
	return observation, errors.New("the node listing is malformed, lacks this manager, or has a bad id or two leaders")
}

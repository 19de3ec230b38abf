package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Observe queries the engine and returns the observation that [swarmspec.ObserveJSON] builds from its responses.
// Pass the method as an agent's Config.Observe; the agent adds the session, sequence number and time.
//
// A Docker failure gives an observation, not an error:
//
//   - If the daemon cannot be reached, the state is unknown with the reason docker-unavailable.
//   - If only a manager's node listing fails, or names no leader, the observation has no snapshot.
//   - After any other failure or a time-out, the state is unknown with the reason query-failed.
//
// The only errors are that of a cancelled context, and [ErrPrecondition] for an API below 1.41. The observation's
// state is then unknown too.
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

// observe always returns an observation, and also the error that made it incomplete.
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
	info, err := e.get(ctx, "read the engine's info", nil, "/info", nil)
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
	nodes, err := e.get(ctx, "list the nodes", nil, "/nodes", nil)
	if err != nil {
		return observation, err
	}
	switch complete, _ := swarmspec.ObserveJSON(info, nodes); {
	case complete.ManagerSnapshot == nil:
		return observation, errors.New("the node listing is malformed, lacks this manager, or has a bad id or two leaders")
	case !slices.ContainsFunc(complete.ManagerSnapshot.Nodes, leads):
		// Followers ask the leader they last knew. If it has restarted, it answers while it still replays its log,
		// so they could agree on a listing from long ago.
		return observation, errors.New("the node listing names no leader")
	default:
		return complete, nil
	}
}

func leads(node contract.SnapshotNode) bool {
	return node.ManagerStatus != nil && node.ManagerStatus.Leader
}

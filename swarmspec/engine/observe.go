package engine

import (
	"context"
	"errors"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Observe returns what the engine says of its swarm, unstamped, as [swarmspec.Observe] reads it. The
// method is an agent's source as it stands.
//
// Trouble with Docker is an observation too, not an error: a daemon that cannot be reached is unknown for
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
	if err := e.checkAPI(ctx); err != nil {
		return unknown(err)
	}
	answer, err := e.docker.Info(ctx, client.InfoOptions{})
	if err != nil {
		return unknown(failure("read the engine's info", err))
	}
	info := answer.Info.Swarm
	observation := swarmspec.Observe(info, nil)
	switch {
	case observation.State == contract.ObservationStateUnknown && info.Error != "":
		return observation, errors.New(info.Error)
	case !observation.ControlAvailable:
		return observation, nil
	}
	nodes, err := e.docker.NodeList(ctx, client.NodeListOptions{})
	if err != nil {
		return observation, failure("list the nodes", err)
	}
	if observation = swarmspec.Observe(info, nodes.Items); observation.ManagerSnapshot == nil {
		return observation, errors.New("the node listing lacks this manager, or has a bad id or two leaders")
	}
	return observation, nil
}

// NodeStatus returns this node's id in the swarm, which is empty outside one, and the number of containers
// that run on it. It works on any node, and fits the Docker setting of package protocol/agent/host.
func (e *Engine) NodeStatus(ctx context.Context) (swarmNodeID string, runningContainers int, err error) {
	if err := e.checkAPI(ctx); err != nil {
		return "", 0, err
	}
	answer, err := e.docker.Info(ctx, client.InfoOptions{})
	if err != nil {
		return "", 0, failure("read the engine's info", err)
	}
	return answer.Info.Swarm.NodeID, answer.Info.ContainersRunning, nil
}

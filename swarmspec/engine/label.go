package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// LabelTargets sets Config.GenerationLabel to the set's generation on each of its nodes, takes that value
// off any other node, and returns the placement constraint that selects exactly the targets, such as
// "node.labels.swarmpact.generation==7". It can be repeated, also after an error.
//
// The set must be valid, ready, fresh and of this swarm ([ErrPrecondition]), and all its nodes must be
// there ([ErrNotFound]); otherwise no node is touched.
//
// Labelling for a new generation ends the old one: Swarm stops the tasks that the old constraint placed,
// and Docker 20.10 even marks the completed ones as rejected. Take a job's proof first.
func (e *Engine) LabelTargets(ctx context.Context, set contract.TargetSet) (constraint string, err error) {
	nodes, err := e.nodesFor(ctx, set)
	if err != nil {
		return "", err
	}
	isTarget := make(map[string]bool, len(set.Targets))
	for _, target := range set.Targets {
		isTarget[target.SwarmNodeID] = true
	}
	missing := maps.Clone(isTarget)
	for _, node := range nodes {
		delete(missing, node.ID)
	}
	if len(missing) > 0 {
		return "", fmt.Errorf("%w: the swarm has no node %s", ErrNotFound, strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	}
	generation := strconv.FormatInt(set.Generation, 10)
	for _, node := range nodes {
		if err := e.labelNode(ctx, node, generation, isTarget[node.ID]); err != nil {
			return "", err
		}
	}
	return "node.labels." + e.cfg.GenerationLabel + "==" + generation, nil
}

// nodesFor lists the nodes, if set is one to act on in this swarm.
func (e *Engine) nodesFor(ctx context.Context, set contract.TargetSet) ([]swarm.Node, error) {
	switch err := validate.Check(set); {
	case err != nil:
		return nil, precondition("invalid target set:\n%w", err)
	case set.State != contract.TargetSetStateReady:
		return nil, precondition("the target set is unavailable: %s", set.Reason)
	case !set.Fresh(e.cfg.Now()):
		return nil, precondition("the target set is not fresh: it holds from %v until %v", set.AcceptedAt.Time(), set.FreshUntil.Time())
	}
	if err := e.checkAPI(ctx); err != nil {
		return nil, err
	}
	nodes, err := e.docker.NodeList(ctx, client.NodeListOptions{})
	if err != nil {
		return nil, failure("list the nodes", err)
	}
	answer, err := e.docker.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, failure("read the engine's info", err)
	}
	if cluster := answer.Info.Swarm.Cluster; cluster == nil || cluster.ID != set.SwarmClusterID {
		return nil, precondition("the target set is for the swarm %s, which this engine does not manage", set.SwarmClusterID)
	}
	return nodes.Items, nil
}

// labelNode gives a node the generation, or takes it away. A node's version also moves with its status,
// so a lost race is tried again on a fresh reading, which keeps what any other writer has changed.
func (e *Engine) labelNode(ctx context.Context, node swarm.Node, generation string, wanted bool) error {
	const attempts = 5
	name := e.cfg.GenerationLabel
	for attempt := 1; (node.Spec.Labels[name] == generation) != wanted; attempt++ {
		labels := map[string]string{}
		maps.Copy(labels, node.Spec.Labels)
		if labels[name] = generation; !wanted {
			delete(labels, name)
		}
		node.Spec.Labels = labels
		_, err := e.docker.NodeUpdate(ctx, node.ID, client.NodeUpdateOptions{Version: node.Version, Spec: node.Spec})
		if err == nil {
			return nil
		}
		if err = failure("label the node "+node.ID, err); !errors.Is(err, ErrConflict) || attempt == attempts {
			return err
		}
		fresh, err := e.docker.NodeInspect(ctx, node.ID, client.NodeInspectOptions{})
		if err != nil {
			return failure("inspect the node "+node.ID, err)
		}
		node = fresh.Node
	}
	return nil
}

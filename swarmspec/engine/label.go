package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// LabelTargets sets the node label Config.GenerationLabel to the set's generation on each target, and removes it from
// any other node that has this value. It returns the constraint that selects exactly the targets, such as
// "node.labels.swarmpact.generation==7", for a service that is to run only while that generation is labelled: Swarm
// evicts its tasks when the next one is. It is safe to repeat. [Engine.RunJob] does not use these labels.
//
// The set must be valid, ready, fresh, for this swarm and not superseded, or the error is [ErrPrecondition]. All
// its nodes must exist, or the error is [ErrNotFound]. In both cases no node is changed. A second label, whose name
// ends in ".accepted-at", holds the set's time, by which a superseded set is recognized.
func (e *Engine) LabelTargets(ctx context.Context, set contract.TargetSet) (constraint string, err error) {
	if err := cmp.Or(checkReady(set), e.checkFresh(set)); err != nil {
		return "", err
	}
	if err := e.negotiate(ctx); err != nil {
		return "", err
	}
	// A node's version also moves with its status, so a conflict is retried.
	for attempt := 1; ; attempt++ {
		switch err := e.labelTargets(ctx, set); {
		case err == nil:
			return fmt.Sprintf("node.labels.%s==%d", e.cfg.GenerationLabel, set.Generation), nil
		case errors.Is(err, ErrPrecondition) && attempt > 1: // some nodes may have been changed
			return "", fmt.Errorf("%w: %s", ErrConflict, err.Error())
		case !errors.Is(err, ErrConflict) || attempt == 5+len(set.Targets):
			return "", err
		}
	}
}

func (e *Engine) labelTargets(ctx context.Context, set contract.TargetSet) error {
	nodes, err := e.nodesFor(ctx, set)
	if err != nil {
		return err
	}
	generationLabel, timeLabel := e.cfg.GenerationLabel, e.cfg.GenerationLabel+".accepted-at"
	for _, n := range nodes {
		if generation := intLabel(n, generationLabel); supersedes(generation, intLabel(n, timeLabel), set) {
			return precondition("the target set of generation %d is superseded: the nodes are labelled with the later generation %d", set.Generation, generation)
		}
	}
	generation := strconv.FormatInt(set.Generation, 10)
	for i, id := range targetIDs(set) {
		// When a generation is labelled again, one node is enough to hold its later time.
		if n := nodes[id]; n.Spec.Labels[generationLabel] != generation || i == 0 && intLabel(n, timeLabel) < int64(set.AcceptedAt) {
			if err := e.setNodeLabels(ctx, n, map[string]string{generationLabel: generation, timeLabel: strconv.FormatInt(int64(set.AcceptedAt), 10)}); err != nil {
				return err
			}
		}
		delete(nodes, id)
	}
	for _, other := range nodes {
		if other.Spec.Labels[generationLabel] == generation {
			if err := e.setNodeLabels(ctx, other, map[string]string{generationLabel: "", timeLabel: ""}); err != nil {
				return err
			}
		}
	}
	return nil
}

// intLabel returns a label's value, or 0 if it is absent or not a number.
func intLabel(n node, name string) int64 {
	value, err := strconv.ParseInt(n.Spec.Labels[name], 10, 64)
	if err != nil {
		return 0
	}
	return value
}

// supersedes reports whether a set with this generation and time has replaced set, which stays fresh for a while
// after that. A controller that lost its state starts again at a low generation, but with a later time.
func supersedes(generation, acceptedAt int64, set contract.TargetSet) bool {
	return generation > set.Generation && acceptedAt > int64(set.AcceptedAt)
}

// targetIDs returns a set's node ids, which in a valid set are sorted.
func targetIDs(set contract.TargetSet) []string {
	ids := make([]string, len(set.Targets))
	for i, target := range set.Targets {
		ids[i] = target.SwarmNodeID
	}
	return ids
}

func checkReady(set contract.TargetSet) error {
	if err := validate.Check(set); err != nil {
		return precondition("invalid target set:\n%w", err)
	}
	if set.State != contract.TargetSetStateReady {
		return precondition("the target set is unavailable: %s", set.Reason)
	}
	return nil
}

func (e *Engine) checkFresh(set contract.TargetSet) error {
	if !set.Fresh(e.cfg.Now()) {
		return precondition("the target set is not fresh: it is valid from %v until %v", set.AcceptedAt.Time(), set.FreshUntil.Time())
	}
	return nil
}

// nodesFor returns the swarm's nodes, if set is for this swarm and all its targets are among them.
func (e *Engine) nodesFor(ctx context.Context, set contract.TargetSet) (map[string]node, error) {
	nodes, err := e.nodes(ctx)
	if err != nil {
		return nil, err
	}
	switch info, err := e.info(ctx); {
	case err != nil:
		return nil, err
	case info.Swarm.Cluster.ID == "":
		return nil, fmt.Errorf("%w: the swarm has no leader", ErrPending)
	case info.Swarm.Cluster.ID != set.SwarmClusterID:
		return nil, precondition("the target set is for the swarm %s, which this engine does not manage", set.SwarmClusterID)
	}
	if missing := slices.DeleteFunc(targetIDs(set), func(id string) bool { return nodes[id].ID != "" }); len(missing) > 0 {
		return nil, fmt.Errorf("%w: the swarm has no node %s", ErrNotFound, strings.Join(missing, ", "))
	}
	return nodes, nil
}

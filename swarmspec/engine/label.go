package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// LabelTargets sets the node label Config.GenerationLabel to the set's generation on each target, and removes
// the label from any other node that has this value. It returns the placement constraint that selects exactly
// the targets, such as "node.labels.swarmpact.generation==7". It is safe to repeat, also after an error.
//
// The set must be valid, ready, fresh, for this swarm and not superseded, or the error is [ErrPrecondition]. All
// its nodes must exist, or the error is [ErrNotFound]. In both cases no node is changed.
//
// Fresh does not mean current: a set stays fresh for a while after the controller has replaced it. To detect
// that, LabelTargets stores the set's acceptedAt in a second label, whose name ends in ".accepted-at". A set is
// superseded if a node's labels have both a higher generation and a later time. A controller that lost its state
// starts again at a low generation but with a later time, so its sets are accepted.
//
// Labelling a new generation ends the old one. Swarm stops the tasks that the old constraint placed, and Docker 28
// and older also mark the completed ones as rejected. So take a job's proof before you label again.
func (e *Engine) LabelTargets(ctx context.Context, set contract.TargetSet) (constraint string, err error) {
	nodes, err := e.nodesFor(ctx, set)
	if err != nil {
		return "", err
	}
	l := labeller{e, e.cfg.GenerationLabel, e.cfg.GenerationLabel + ".accepted-at", set.Generation, int64(set.AcceptedAt)}
	for _, n := range nodes {
		if err := l.checkNotSuperseded(n); err != nil {
			return "", precondition("%w", err)
		}
	}
	var missing []string
	for _, target := range set.Targets {
		if _, ok := nodes[target.SwarmNodeID]; !ok {
			missing = append(missing, target.SwarmNodeID)
		}
	}
	if len(missing) > 0 {
		return "", fmt.Errorf("%w: the swarm has no node %s", ErrNotFound, strings.Join(missing, ", "))
	}

	for i, target := range set.Targets {
		// When a generation is labelled again, one node is enough to hold its later time.
		if err := l.update(ctx, nodes[target.SwarmNodeID], func(labels map[string]string) { l.add(labels, i == 0) }); err != nil {
			return "", err
		}
		delete(nodes, target.SwarmNodeID)
	}
	for _, other := range nodes {
		if err := l.update(ctx, other, l.remove); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("node.labels.%s==%d", l.generationLabel, set.Generation), nil
}

// nodesFor checks that set is usable and is for this swarm, and returns the swarm's nodes.
func (e *Engine) nodesFor(ctx context.Context, set contract.TargetSet) (map[string]node, error) {
	switch err := validate.Check(set); {
	case err != nil:
		return nil, precondition("invalid target set:\n%w", err)
	case set.State != contract.TargetSetStateReady:
		return nil, precondition("the target set is unavailable: %s", set.Reason)
	case !set.Fresh(e.cfg.Now()):
		return nil, precondition("the target set is not fresh: it is valid from %v until %v", set.AcceptedAt.Time(), set.FreshUntil.Time())
	}
	if err := e.negotiate(ctx); err != nil {
		return nil, err
	}
	nodes, err := e.nodes(ctx)
	if err != nil {
		return nil, err
	}
	info, err := e.info(ctx)
	if err != nil {
		return nil, err
	}
	if info.Swarm.Cluster.ID != set.SwarmClusterID {
		return nil, precondition("the target set is for the swarm %s, which this engine does not manage", set.SwarmClusterID)
	}
	return nodes, nil
}

// labeller labels nodes for one target set.
type labeller struct {
	engine                     *Engine
	generationLabel, timeLabel string
	generation, acceptedAt     int64
}

// intLabel returns a label's value, or 0 if it is absent or not a number.
func intLabel(labels map[string]string, name string) int64 {
	n, err := strconv.ParseInt(labels[name], 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func (l labeller) checkNotSuperseded(n node) error {
	if generation := intLabel(n.Spec.Labels, l.generationLabel); generation > l.generation && intLabel(n.Spec.Labels, l.timeLabel) > l.acceptedAt {
		return fmt.Errorf("the target set of generation %d is superseded: the nodes are labelled with the later generation %d", l.generation, generation)
	}
	return nil
}

func (l labeller) has(labels map[string]string) bool {
	return labels[l.generationLabel] == strconv.FormatInt(l.generation, 10)
}

func (l labeller) add(labels map[string]string, refreshTime bool) {
	if !l.has(labels) || refreshTime && intLabel(labels, l.timeLabel) < l.acceptedAt {
		labels[l.generationLabel], labels[l.timeLabel] = strconv.FormatInt(l.generation, 10), strconv.FormatInt(l.acceptedAt, 10)
	}
}

func (l labeller) remove(labels map[string]string) {
	if l.has(labels) {
		delete(labels, l.generationLabel)
		delete(labels, l.timeLabel)
	}
}

// update applies a change to a node's labels, unless it changes nothing. A node's version also moves with its
// status, so after a conflict it reads the node again and retries. That keeps other writers' changes.
func (l labeller) update(ctx context.Context, n node, change func(labels map[string]string)) error {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		spec := n.Spec
		spec.Labels = map[string]string{}
		maps.Copy(spec.Labels, n.Spec.Labels)
		if change(spec.Labels); maps.Equal(spec.Labels, n.Spec.Labels) {
			return nil
		}
		_, err := l.engine.docker().NodeUpdate(ctx, n.ID, client.NodeUpdateOptions{Version: n.Version, Spec: spec})
		if err == nil {
			return nil
		}
		if err = wrapError("label the node "+n.ID, err); !errors.Is(err, ErrConflict) || attempt == attempts {
			return err
		}
		if n, err = l.engine.inspectNode(ctx, n.ID); err != nil {
			return err
		}
		if err := l.checkNotSuperseded(n); err != nil { // other nodes may have been changed, so this is not ErrPrecondition
			return fmt.Errorf("%w: %w", ErrConflict, err)
		}
	}
}

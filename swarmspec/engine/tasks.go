package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// listing is a service's tasks.
type listing struct {
	tasks []swarmspec.Task
	body  []byte // for the members that a swarmspec.Task lacks
}

func (e *Engine) listTasks(ctx context.Context, serviceID string) (l listing, err error) {
	l.body, err = e.get(ctx, "list the tasks of "+serviceID, &l.tasks, "/tasks", client.Filters{}.Add("service", serviceID))
	return l, err
}

// isWanted reports whether the managers want a service's task to run, now or after a restart delay.
func isWanted(task swarmspec.Task) bool {
	return task.DesiredState == swarm.TaskStateRunning || task.DesiredState == swarm.TaskStateReady
}

// detailsOf decodes the listing's tasks once more, in the same order.
func detailsOf[T any](l listing) (details []T, err error) {
	if err := json.Unmarshal(l.body, &details); err != nil {
		return nil, fmt.Errorf("read the tasks: %w", err)
	}
	return details, nil
}

// view is a service's tasks, and the service just before and just after they were listed.
type view struct {
	before, after inspection
	listing
}

// consistent reports whether the tasks belong to one version of the service.
func (v *view) consistent() bool {
	return v.before.Version == v.after.Version && v.before.iteration() == v.after.iteration()
}

func (e *Engine) view(ctx context.Context, service string) (v *view, err error) {
	v = &view{}
	if v.before, err = e.inspect(ctx, service); err != nil {
		return nil, err
	}
	if v.listing, err = e.listTasks(ctx, v.before.ID); err != nil {
		return nil, err
	}
	if v.after, err = e.inspect(ctx, v.before.ID); err != nil {
		return nil, err
	}
	return v, nil
}

func pending(reasons ...swarmspec.Reason) error {
	return &swarmspec.ProofError{Outcome: swarmspec.OutcomePending, Reasons: reasons}
}

var changedDuringListing = swarmspec.Reason{Cause: swarmspec.CauseVersion, Message: "changed while its tasks were listed"}

// explainNodes rewrites the reasons whose real cause is a node. The listed state of a task on a node that is
// down is only that node's last report.
func explainNodes(reasons []swarmspec.Reason, tasks []swarmspec.Task, nodes map[string]node) {
	states := make(map[string]swarm.TaskState, len(tasks))
	for i := range tasks {
		states[tasks[i].ID] = tasks[i].Status.State
	}
	for i := range reasons {
		reason := &reasons[i]
		switch n := nodes[reason.NodeID]; {
		case reason.NodeID == "":
		case n.unreachable() != "" && reason.TaskID != "":
			reason.Message = fmt.Sprintf("its node %s; the task was last listed as %s", n.unreachable(), states[reason.TaskID])
		case n.unreachable() != "":
			reason.Message += ", and " + n.unreachable()
		case reason.TaskID == "" && n.Spec.Availability != swarm.NodeAvailabilityActive:
			reason.Message += fmt.Sprintf(", and its availability is %s", n.Spec.Availability)
		}
	}
}

package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// WaitRunning waits until every replica of a replicated service runs its current spec on a node that is ready,
// and no update is in progress. It returns the service as it was then. With a health check, a task counts as
// running only once it is healthy. Without one, a container that is about to crash counts too.
//
// Failed tasks do not end the wait, since Swarm replaces them. [ErrTimeout] wraps a *swarmspec.ProofError that
// names each task that does not run, with its node and its error. If the service is not replicated or has 0
// replicas, the error is [ErrPrecondition]. If its task template changes during the wait, as it does in a
// rollback, the error is [ErrConflict].
func (e *Engine) WaitRunning(ctx context.Context, service string, wait WaitOptions) (Service, error) {
	wait, err := wait.withDefaults(defaultWaitTimeout)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	var v *view
	var awaited taskTemplate
	err = e.poll(ctx, wait.PollInterval, func() (err error) {
		if v, err = e.view(ctx, service); err != nil {
			return err
		}
		var current struct {
			Spec         struct{ TaskTemplate taskTemplate }
			UpdateStatus struct {
				State   swarm.UpdateState
				Message string
			}
		}
		if err := json.Unmarshal(v.after.body, &current); err != nil {
			return fmt.Errorf("read the service %s: %w", service, err)
		}
		if awaited == nil { // keep the id too, so that a new service of the same name is not mistaken for this one
			service, awaited = v.after.ID, current.Spec.TaskTemplate
		}
		switch {
		case replicasOf(v.after.Spec.Mode) == 0:
			return precondition("%s is not a replicated service with at least one replica", v.after.Spec.Name)
		case !awaited.equal(current.Spec.TaskTemplate):
			return fmt.Errorf("%w: %s was updated or rolled back during the wait", ErrConflict, v.after.Spec.Name)
		}
		reasons, err := e.whyNotRunning(ctx, v, awaited)
		if err != nil {
			return err
		}
		status := current.UpdateStatus
		if status.State == swarm.UpdateStateUpdating || status.State == swarm.UpdateStateRollbackStarted ||
			len(reasons) > 0 && status.State == swarm.UpdateStatePaused {
			reasons = slices.Insert(reasons, 0, notRunning(swarmspec.Task{}, "has the update state %s (%.300q)", status.State, status.Message))
		}
		switch {
		case len(reasons) > 0:
			return pending(reasons...)
		case !v.consistent():
			return pending(changedDuringListing)
		}
		return nil
	})
	if err != nil {
		return Service{}, err
	}
	return v.after.service()
}

// taskTemplate is a service's TaskTemplate or a task's Spec, with every member that the engine sent. The API
// does not say which version of the spec a task was made from, so the two are compared.
type taskTemplate map[string]any

// equal ignores Runtime, which a task lacks, and Placement, since Swarm keeps a task whose node meets a new one.
func (t taskTemplate) equal(other taskTemplate) bool {
	for _, names := range []taskTemplate{t, other} {
		for name := range names {
			if name != "Runtime" && name != "Placement" && !reflect.DeepEqual(t[name], other[name]) {
				return false
			}
		}
	}
	return true
}

// whyNotRunning returns no reasons when exactly as many tasks are wanted as there are replicas, and each runs.
func (e *Engine) whyNotRunning(ctx context.Context, v *view, template taskTemplate) ([]swarmspec.Reason, error) {
	details, err := detailsOf[struct {
		CreatedAt string
		Spec      taskTemplate
	}](v.listing)
	if err != nil {
		return nil, err
	}
	nodes, err := e.nodes(ctx)
	if err != nil {
		return nil, err
	}
	var reasons []swarmspec.Reason
	running := map[int]bool{}    // by slot
	lastFailure := map[int]int{} // the index of each slot's newest task that ended by itself
	for i, task := range v.tasks {
		switch current, state := template.equal(details[i].Spec), task.Status.State; {
		case !isWanted(task):
			newest, known := lastFailure[task.Slot]
			if current && (task.Status.Err != "" || state == swarm.TaskStateComplete) &&
				(!known || timeOf(details[i].CreatedAt).After(timeOf(details[newest].CreatedAt))) {
				lastFailure[task.Slot] = i
			}
		case !current:
			reasons = append(reasons, notRunning(task, "is %s with an earlier spec", state))
		case state != swarm.TaskStateRunning || nodes[task.NodeID].unreachable() != "":
			reasons = append(reasons, notRunning(task, "is %s", stateOf(task)))
		default:
			running[task.Slot] = true
		}
	}
	explainNodes(reasons, v.tasks, nodes)
	replicas := replicasOf(v.after.Spec.Mode)
	if len(reasons) == 0 && int64(len(running)) == replicas {
		return nil, nil
	}
	for slot, i := range lastFailure {
		if !running[slot] {
			reasons = append(reasons, notRunning(v.tasks[i], "ended as %s", stateOf(v.tasks[i])))
		}
	}
	slices.SortFunc(reasons, func(a, b swarmspec.Reason) int {
		return cmp.Or(strings.Compare(a.NodeID, b.NodeID), strings.Compare(a.TaskID, b.TaskID))
	})
	return slices.Insert(reasons, 0, notRunning(swarmspec.Task{}, "runs %d of %d replicas", len(running), replicas)), nil
}

func notRunning(task swarmspec.Task, format string, args ...any) swarmspec.Reason {
	return swarmspec.Reason{NodeID: task.NodeID, TaskID: task.ID, Cause: swarmspec.CauseNotRunning, Message: fmt.Sprintf(format, args...)}
}

func stateOf(task swarmspec.Task) string {
	if task.Status.Err == "" {
		return string(task.Status.State)
	}
	return fmt.Sprintf("%s (%.300q)", task.Status.State, task.Status.Err)
}

package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// WaitRunning waits until every replica of a replicated service runs its current spec on a ready node, no update is
// in progress, and the same tasks have stayed up for 5 s, or for the service's UpdateConfig.Monitor up to a minute.
// After a crash they must also outlast the task that crashed. With a health check, a task runs only once it is
// healthy. It returns the service as it was then.
//
// A failed task that Swarm replaces does not end the wait. [ErrFailed] means that Swarm has paused the update, or
// will start no task for a replica. It and [ErrTimeout] wrap a *swarmspec.ProofError that names each task, node and
// error. [ErrConflict] means that the latest update was rolled back, or that the task template changed during the
// wait; [ErrPrecondition], that the service is not replicated or has 0 replicas.
func (e *Engine) WaitRunning(ctx context.Context, service string, wait WaitOptions) (Service, error) {
	return e.waitRunning(ctx, service, wait, 0)
}

// waitRunning also fails once a replica has crashed maxCrashes times during the wait, unless that is 0.
func (e *Engine) waitRunning(ctx context.Context, service string, wait WaitOptions, maxCrashes int) (Service, error) {
	wait, err := wait.withDefaults(defaultWaitTimeout)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	var v *view
	w := replicaWatch{maxCrashes: maxCrashes, seen: map[string]bool{}, crashes: map[int]crash{}}
	err = e.poll(ctx, wait.PollInterval, func() (err error) {
		if v, err = e.view(ctx, service); err != nil {
			return err
		}
		service = v.after.ID // so that a new service of the same name is not mistaken for this one
		if replicasOf(v.after.Spec.Mode) == 0 {
			return precondition("%s is not a replicated service with at least one replica", v.after.Spec.Name)
		}
		nodes, err := e.nodes(ctx)
		if err != nil {
			return err
		}
		return w.check(v, nodes, e.cfg.Now())
	})
	if err != nil {
		return Service{}, err
	}
	return v.after.service()
}

const (
	defaultStayUp = 5 * time.Second // as in Docker's CLI
	longestStayUp = time.Minute
	recentCrash   = 5 * time.Minute
)

// replicaWatch is what a wait keeps between its listings.
type replicaWatch struct {
	maxCrashes int
	awaited    taskTemplate
	seen       map[string]bool // the tasks that have ended, by id
	crashes    map[int]crash   // by slot; Swarm may keep no history
	outlast    time.Duration   // the longest life among the recent crashes
	up, short  steady
}

// crash is the newest task of a slot that ended by itself.
type crash struct {
	reason  swarmspec.Reason
	created time.Time
	count   int // of those that ended during the wait
}

// serviceState is what a wait reads of a service beyond what a proof does.
type serviceState struct {
	Spec struct {
		TaskTemplate taskTemplate
		UpdateConfig struct{ Monitor time.Duration }
	}
}

type taskDetails struct {
	CreatedAt string
	Spec      taskTemplate
	Status    struct{ Timestamp string }
}

// check returns nil once the service runs.
func (w *replicaWatch) check(v *view, nodes map[string]node, now time.Time) error {
	var s serviceState
	if err := json.Unmarshal(v.after.body, &s); err != nil {
		return fmt.Errorf("read the service %s: %w", v.after.Spec.Name, err)
	}
	details, err := detailsOf[taskDetails](v.listing)
	if err != nil {
		return err
	}
	first, update := w.awaited == nil, orZero(v.after.UpdateStatus)
	if first {
		w.awaited = s.Spec.TaskTemplate
	}
	rolledBack := strings.HasPrefix(string(update.State), "rollback")
	for i, task := range v.tasks {
		if rolledBack || w.awaited.made(details[i].Spec) {
			w.noteCrash(task, details[i], now, first)
		}
	}
	r := w.survey(v, details, nodes)
	looping := false
	for _, slot := range slices.Sorted(maps.Keys(w.crashes)) {
		if !r.abandoned[slot] {
			r.history = append(r.history, w.crashes[slot].reason)
		}
		looping = looping || w.maxCrashes > 0 && w.crashes[slot].count >= w.maxCrashes
	}
	replicas := int(replicasOf(v.after.Spec.Mode))
	because := func(outcome swarmspec.Outcome, format string, args ...any) error {
		reasons := slices.Concat(r.obstacles, r.history)
		slices.SortFunc(reasons, func(a, b swarmspec.Reason) int {
			return cmp.Or(strings.Compare(a.NodeID, b.NodeID), strings.Compare(a.TaskID, b.TaskID))
		})
		summary := notRunning(swarmspec.Task{}, "runs %d of %d replicas%s", len(r.running), replicas, fmt.Sprintf(format, args...))
		return &swarmspec.ProofError{Outcome: outcome, Reasons: slices.Insert(reasons, 0, summary)}
	}

	// Swarm makes a replacement in the same write that gives a task up. It takes a moment to act on an update, though.
	shortFor, patience := w.short.hold(v.after.Version, update, len(r.wanted)), 10*time.Second
	if len(r.abandoned) > 0 {
		patience = time.Second
	}
	upFor := w.up.hold(r.running, len(r.obstacles))
	stayUp := max(min(cmp.Or(s.Spec.UpdateConfig.Monitor, defaultStayUp), longestStayUp), w.outlast)
	const inState = ", and has the update state %s (%.300q)"
	switch {
	case rolledBack:
		return fmt.Errorf("%w: the latest update of %s was rolled back: %s", ErrConflict, v.after.Spec.Name,
			because(swarmspec.OutcomeFailed, inState, update.State, update.Message).Error())
	case !w.awaited.made(s.Spec.TaskTemplate):
		return fmt.Errorf("%w: %s was updated during the wait", ErrConflict, v.after.Spec.Name)
	case update.State == swarm.UpdateStatePaused:
		return because(swarmspec.OutcomeFailed, inState, update.State, update.Message)
	case looping:
		return because(swarmspec.OutcomeFailed, ", and one has failed %d times", w.maxCrashes)
	case update.State == swarm.UpdateStateUpdating:
		return because(swarmspec.OutcomePending, inState, update.State, update.Message)
	case len(r.wanted) < replicas && limitsRestarts(v.after.Spec.TaskTemplate.RestartPolicy) && shortFor >= patience:
		return because(swarmspec.OutcomeFailed, ", and under its restart policy Swarm starts no more")
	case len(r.obstacles) > 0 || len(r.running) != replicas:
		return because(swarmspec.OutcomePending, "")
	case upFor < stayUp:
		return because(swarmspec.OutcomePending, ", which must stay up for %s", stayUp.Round(time.Millisecond))
	case !v.consistent():
		return pending(changedDuringListing)
	}
	return nil
}

// noteCrash records a task if it has ended by itself.
func (w *replicaWatch) noteCrash(task swarmspec.Task, details taskDetails, now time.Time, beforeTheWait bool) {
	ended := []swarm.TaskState{swarm.TaskStateFailed, swarm.TaskStateRejected, swarm.TaskStateComplete}
	if w.seen[task.ID] || task.DesiredState == swarm.TaskStateRemove || !slices.Contains(ended, task.Status.State) {
		return
	}
	w.seen[task.ID] = true
	c, created, end := w.crashes[task.Slot], timeOf(details.CreatedAt), timeOf(details.Status.Timestamp)
	if !beforeTheWait {
		c.count++
	}
	if !created.Before(c.created) {
		c.reason, c.created = notRunning(task, "ended as %s", stateOf(task)), created
	}
	w.crashes[task.Slot] = c
	if life := end.Sub(created); task.Status.State != swarm.TaskStateRejected && life <= longestStayUp && now.Sub(end) < recentCrash {
		w.outlast = max(w.outlast, life)
	}
}

// replicaSurvey is the state of a service's replicas in one listing. Its maps are by slot.
type replicaSurvey struct {
	running            map[int]string // the task's id
	wanted, abandoned  map[int]bool   // abandoned: its task was given up, and has no successor
	obstacles, history []swarmspec.Reason
}

func (w *replicaWatch) survey(v *view, details []taskDetails, nodes map[string]node) replicaSurvey {
	r := replicaSurvey{running: map[int]string{}, wanted: map[int]bool{}, abandoned: map[int]bool{}}
	newest := map[int]int{} // of the tasks that were given up
	for i, task := range v.tasks {
		current, container := w.awaited.made(details[i].Spec), task.Status.ContainerStatus
		if isWanted(task) {
			r.wanted[task.Slot] = true
		}
		switch last, known := newest[task.Slot]; {
		case !isWanted(task):
			if current && task.DesiredState == swarm.TaskStateShutdown && (!known || timeOf(details[i].CreatedAt).After(timeOf(details[last].CreatedAt))) {
				newest[task.Slot] = i
			}
		case !current:
			r.obstacles = append(r.obstacles, notRunning(task, "is %s with an earlier spec", task.Status.State))
		case task.Status.State != swarm.TaskStateRunning || nodes[task.NodeID].unreachable() != "":
			r.obstacles = append(r.obstacles, notRunning(task, "is %s", stateOf(task)))
		case container != nil && container.PID == 0:
			r.obstacles = append(r.obstacles, notRunning(task, "is listed as running, but its container has exited, as an unhealthy one does"))
		default:
			r.running[task.Slot] = task.ID
		}
	}
	explainNodes(r.obstacles, v.tasks, nodes)
	for slot, i := range newest {
		if !r.wanted[slot] {
			r.abandoned[slot] = true
			r.history = append(r.history, notRunning(v.tasks[i], "was given up as %s", stateOf(v.tasks[i])))
		}
	}
	return r
}

func limitsRestarts(policy *swarm.RestartPolicy) bool {
	return policy != nil && (cmp.Or(policy.Condition, swarm.RestartPolicyConditionAny) != swarm.RestartPolicyConditionAny || orZero(policy.MaxAttempts) > 0)
}

// taskTemplate is a service's TaskTemplate or a task's Spec, with every member that the engine sent. The API
// does not say which version of the spec a task was made from, so the two are compared.
type taskTemplate map[string]any

// made ignores Runtime, which a task lacks, and Placement, since Swarm keeps a task whose node meets a new one. It
// allows for a task without Networks, since Docker 29 shows a service's legacy Spec.Networks in its template.
func (t taskTemplate) made(task taskTemplate) bool {
	for _, names := range []taskTemplate{t, task} {
		for name := range names {
			ignored := name == "Runtime" || name == "Placement" || name == "Networks" && task[name] == nil
			if !ignored && !reflect.DeepEqual(t[name], task[name]) {
				return false
			}
		}
	}
	return true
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

package swarmspec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// With errors.Is, a [*ProofError] matches one of these two.
var (
	// ErrPending reports that there is no proof yet, and that waiting may bring one.
	ErrPending = errors.New("proof is pending")

	// ErrFailed reports that there is no proof, and that waiting will not help.
	ErrFailed = errors.New("proof failed")
)

// ProofError says why [ProveJob] or [CheckStopped] gave no proof.
type ProofError struct {
	// Outcome says whether waiting may help.
	Outcome Outcome `json:"outcome"`

	// Reasons holds every reason for that outcome: first those about the service, then the others by node and task.
	Reasons []Reason `json:"reasons"`
}

// Error returns the outcome and the first 20 reasons, one a line.
func (e *ProofError) Error() string {
	const shown = 20
	var text strings.Builder
	text.WriteString(e.Unwrap().Error() + ":")
	for _, reason := range e.Reasons[:min(len(e.Reasons), shown)] {
		text.WriteString("\n  " + reason.String())
	}
	if len(e.Reasons) > shown {
		fmt.Fprintf(&text, "\n  and %d more", len(e.Reasons)-shown)
	}
	return text.String()
}

// Unwrap returns [ErrPending] or [ErrFailed].
func (e *ProofError) Unwrap() error {
	if e.Outcome == OutcomePending {
		return ErrPending
	}
	return ErrFailed
}

// Strings returns every reason as text.
func (e *ProofError) Strings() []string {
	lines := make([]string, len(e.Reasons))
	for i, reason := range e.Reasons {
		lines[i] = reason.String()
	}
	return lines
}

// Outcome is how an attempt at a proof ended.
type Outcome string

// The outcomes. A [ProofError] has one of the last two.
const (
	OutcomeProven  Outcome = "proven"
	OutcomePending Outcome = "pending"
	OutcomeFailed  Outcome = "failed"
)

// Reason is one reason why there is no proof.
type Reason struct {
	// NodeID names the node. It is empty for the service itself, and for a task that has no node.
	NodeID string `json:"nodeId,omitempty"`

	// TaskID names the task. It is empty for the service itself, and for a node that has no task.
	TaskID string `json:"taskId,omitempty"`

	// Cause says what kind of reason it is. It is stable.
	Cause Cause `json:"cause"`

	// Message explains the reason to a person. It never includes an argument or a label's value. Its wording
	// may change.
	Message string `json:"message"`
}

// String returns "node N, task T: message", without the ids that are empty. With neither, it begins "service: ".
func (r Reason) String() string {
	var subject []string
	if r.NodeID != "" {
		subject = append(subject, "node "+r.NodeID)
	}
	if r.TaskID != "" {
		subject = append(subject, "task "+r.TaskID)
	}
	return cmp.Or(strings.Join(subject, ", "), "service") + ": " + r.Message
}

// Cause is the stable id of a kind of [Reason].
type Cause string

// The causes of a failed proof.
const (
	CauseMode          Cause = "mode"           // not a global job; for a stop, not a replicated service
	CauseVersion       Cause = "version"        // the service has another version; a stop is pending if it changed during the check
	CauseIteration     Cause = "iteration"      // the service's job iteration is not the expected one
	CauseLabel         Cause = "label"          // a required label is missing or differs
	CauseImage         Cause = "image"          // the template or a task has another image
	CauseArgs          Cause = "args"           // the template or a task has other arguments
	CauseCommand       Cause = "command"        // the template or a task replaces the entrypoint
	CauseMounts        Cause = "mounts"         // the template or a task has other writable mounts
	CauseConstraints   Cause = "constraints"    // the template or a task has other constraints
	CauseRestartPolicy Cause = "restart-policy" // the template or a task may be restarted
	CauseNotTarget     Cause = "not-target"     // a task is on a node that is not a target, or is complete without a node
	CauseRepeated      Cause = "repeated"       // a target has more than one task
	CauseUnsuccessful  Cause = "unsuccessful"   // a task did not succeed, or was told to stop
	CauseReplicas      Cause = "replicas"       // the service is not scaled to 0
)

// The causes of a pending proof.
const (
	CauseNoTask     Cause = "no-task"     // a target has no task yet
	CauseUnfinished Cause = "unfinished"  // a task is not complete yet
	CauseNotStopped Cause = "not-stopped" // a task that must have stopped may still run
	CauseEvicted    Cause = "evicted"     // a manager rejected a task that may still run; see [Task.Evicted]
	CauseNotRunning Cause = "not-running" // a replica does not run the current spec; only from package engine
)

// reasonList gathers the reasons against a proof.
type reasonList struct{ failed, pending []Reason }

// fail records why the proof has failed. A nil task stands for the service itself.
func (r *reasonList) fail(task *Task, cause Cause, format string, args ...any) {
	r.failed = append(r.failed, reasonAbout(task, cause, fmt.Sprintf(format, args...)))
}

func (r *reasonList) addPending(task *Task, cause Cause, format string, args ...any) {
	r.pending = append(r.pending, reasonAbout(task, cause, fmt.Sprintf(format, args...)))
}

func reasonAbout(task *Task, cause Cause, message string) Reason {
	if task == nil {
		return Reason{Cause: cause, Message: message}
	}
	return Reason{NodeID: task.NodeID, TaskID: task.ID, Cause: cause, Message: message}
}

func (r *reasonList) err() error {
	refusal := &ProofError{OutcomeFailed, r.failed}
	if len(r.failed) == 0 {
		refusal = &ProofError{OutcomePending, r.pending}
	}
	if len(refusal.Reasons) == 0 {
		return nil
	}
	slices.SortStableFunc(refusal.Reasons, func(a, b Reason) int {
		return cmp.Or(strings.Compare(a.NodeID, b.NodeID), strings.Compare(a.TaskID, b.TaskID))
	})
	return refusal
}

// stateOf describes a task's state, with the engine's explanation if there is one.
func stateOf(task *Task) string {
	state := cmp.Or(string(task.Status.State), "in no state")
	if task.Status.Err != "" {
		state += fmt.Sprintf(" (%.300q)", task.Status.Err)
	}
	return state
}

package swarmspec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/moby/moby/api/types/swarm"
)

// CheckStopped returns nil if a replicated service is scaled to 0 and each of its tasks is complete, shut
// down, failed or rejected. A task's desired state is not enough, and neither is a state that a manager wrote
// without asking the node, because the container may still run. So orphaned tasks and evicted tasks (see
// [Task.Evicted]) do not count as stopped. Tasks of other services are ignored.
//
// Its error is a [*ProofError]: [ErrFailed] if the service is not replicated or not at 0, and otherwise
// [ErrPending], with each task that may still run.
func CheckStopped(service Service, tasks []Task) error {
	var r reasonList
	switch mode := service.Spec.Mode.Replicated; {
	case service.ID == "" || mode == nil:
		r.fail(nil, CauseMode, "is not a replicated service, or has no ID")
	case mode.Replicas == nil:
		r.fail(nil, CauseReplicas, "does not say how many replicas it has")
	case *mode.Replicas != 0:
		r.fail(nil, CauseReplicas, "is scaled to %d, not 0", *mode.Replicas)
	}
	for i := range tasks {
		r.requireStopped(&service, &tasks[i], "")
	}
	return r.err()
}

// requireStopped records a reason if the task may still run, unless it is known to be another service's.
func (r *reasonList) requireStopped(service *Service, task *Task, prefix string) {
	if task.ServiceID != service.ID && task.ServiceID != "" {
		return
	}
	switch task.Status.State {
	case swarm.TaskStateComplete, swarm.TaskStateShutdown, swarm.TaskStateFailed:
	case swarm.TaskStateRejected:
		if task.Evicted() {
			r.addPending(task, CauseEvicted, "%swas %s by a manager, and may still run on its node", prefix, stateOf(task))
		}
	default:
		r.addPending(task, CauseNotStopped, "%sis still %s", prefix, stateOf(task))
	}
}

// StopOptions holds the settings of package engine's Stop. In JSON the durations are timeoutMs and
// pollIntervalMs, in milliseconds, and every member is optional.
type StopOptions struct {
	// Timeout bounds the whole stop. The default is 90 s plus the stop grace period.
	Timeout time.Duration

	// PollInterval is the pause between two listings of the tasks. The default is 250 ms.
	PollInterval time.Duration

	// ExpectedVersionIndex, unless nil, must be the service's Version.Index before it is changed.
	ExpectedVersionIndex *int64

	// RequiredLabels must be on the service before it is changed.
	RequiredLabels map[string]string
}

type stopOptionsJSON struct {
	Timeout              float64           `json:"timeoutMs,omitempty"`
	PollInterval         float64           `json:"pollIntervalMs,omitempty"`
	ExpectedVersionIndex *int64            `json:"expectedVersionIndex,omitempty"`
	RequiredLabels       map[string]string `json:"requiredLabels,omitempty"`
}

const nanosPerMilli = float64(time.Millisecond)

// MarshalJSON writes the durations in milliseconds.
func (o StopOptions) MarshalJSON() ([]byte, error) {
	return marshal(stopOptionsJSON{
		float64(o.Timeout) / nanosPerMilli, float64(o.PollInterval) / nanosPerMilli, o.ExpectedVersionIndex, o.RequiredLabels,
	})
}

// UnmarshalJSON reads the durations as milliseconds, and refuses one that is negative or overflows. It
// refuses an unknown member too, since a misspelled precondition would otherwise be skipped.
func (o *StopOptions) UnmarshalJSON(data []byte) error {
	var in stopOptionsJSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return err
	}
	const longest = math.MaxInt64 / int64(time.Millisecond)
	if min(in.Timeout, in.PollInterval) < 0 || max(in.Timeout, in.PollInterval) > float64(longest) {
		return fmt.Errorf("timeoutMs and pollIntervalMs must be from 0 to %d", longest)
	}
	duration := func(ms float64) time.Duration { return time.Duration(math.Round(ms * nanosPerMilli)) }
	*o = StopOptions{duration(in.Timeout), duration(in.PollInterval), in.ExpectedVersionIndex, in.RequiredLabels}
	return nil
}

// PinOptions holds the settings of package engine's Pin, which changes a stopped service's image.
type PinOptions struct {
	// ExpectedImageReference must be the service's image now.
	ExpectedImageReference string `json:"expectedImageReference"`

	// ImageReference is the new image, as repository@sha256:….
	ImageReference string `json:"imageReference"`
}

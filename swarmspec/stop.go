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
// down, failed or rejected. Only the state that a node reported counts, not the desired one, and orphaned
// is not stopped: the container may run on. Tasks of other services are ignored.
//
// Its error is a [*ProofError]: [ErrFailed] if the service is not replicated or not at 0, and otherwise
// [ErrPending], with each task that may still run.
func CheckStopped(service Service, tasks []Task) error {
	var v verdict
	switch mode := service.Spec.Mode.Replicated; {
	case service.ID == "" || mode == nil:
		v.fail(nil, CauseMode, "is not an inspected replicated service")
	case mode.Replicas == nil:
		v.fail(nil, CauseReplicas, "does not say how many replicas it has")
	case *mode.Replicas != 0:
		v.fail(nil, CauseReplicas, "is scaled to %d, not 0", *mode.Replicas)
	}
	for i := range tasks {
		if task := &tasks[i]; mayStillRun(&service, task) {
			v.wait(task, CauseNotStopped, "is still %s", stateOf(task))
		}
	}
	return v.err()
}

// mayStillRun reports whether a task has not stopped, and is not known to be another service's.
func mayStillRun(service *Service, task *Task) bool {
	switch task.Status.State {
	case swarm.TaskStateComplete, swarm.TaskStateShutdown, swarm.TaskStateFailed, swarm.TaskStateRejected:
		return false
	}
	return task.ServiceID == service.ID || task.ServiceID == ""
}

// StopOptions says how package engine stops a service. In JSON the spans are timeoutMs and
// pollIntervalMs, in milliseconds, and every member is optional.
type StopOptions struct {
	// Timeout bounds the whole stop. The default is 30 s.
	Timeout time.Duration

	// PollInterval is the pause between two looks at the tasks. The default is 250 ms.
	PollInterval time.Duration

	// ExpectedVersionIndex, unless nil, must be the service's Version.Index before it is touched.
	ExpectedVersionIndex *int64

	// RequiredLabels must be on the service before it is touched.
	RequiredLabels map[string]string
}

type stopOptionsJSON struct {
	Timeout              float64           `json:"timeoutMs,omitempty"`
	PollInterval         float64           `json:"pollIntervalMs,omitempty"`
	ExpectedVersionIndex *int64            `json:"expectedVersionIndex,omitempty"`
	RequiredLabels       map[string]string `json:"requiredLabels,omitempty"`
}

const nanosPerMilli = float64(time.Millisecond)

// MarshalJSON writes the spans in milliseconds.
func (o StopOptions) MarshalJSON() ([]byte, error) {
	return marshal(stopOptionsJSON{
		float64(o.Timeout) / nanosPerMilli, float64(o.PollInterval) / nanosPerMilli, o.ExpectedVersionIndex, o.RequiredLabels,
	})
}

// UnmarshalJSON reads the spans as milliseconds, and refuses one that is negative or overflows. It
// refuses an unknown member too, since a misspelled guard would guard nothing.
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
	span := func(ms float64) time.Duration { return time.Duration(math.Round(ms * nanosPerMilli)) }
	*o = StopOptions{span(in.Timeout), span(in.PollInterval), in.ExpectedVersionIndex, in.RequiredLabels}
	return nil
}

// PinOptions says which image package engine gives to a stopped service.
type PinOptions struct {
	// ExpectedImageReference must be the service's image now.
	ExpectedImageReference string `json:"expectedImageReference"`

	// ImageReference is the new one, as repository@sha256:….
	ImageReference string `json:"imageReference"`
}

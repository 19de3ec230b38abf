package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// stopLabel is the service label that holds a stopRecord.
const stopLabel = "swarmpact.stop"

// labelFormat is the version of a stored stopRecord or jobRecord, which docs/docker.md describes.
const labelFormat = 1

// stopRecord is what a new process must know to go on with a stop. It is written with the update that it is about.
type stopRecord struct {
	Format int `json:"format"`

	// ServiceVersion is the version that the update replaced, which makes each record differ from the one before.
	ServiceVersion uint64 `json:"serviceVersion"`

	comeback

	// Tasks, by id, may have a container that Swarm stops listing before it has exited.
	Tasks map[string]recordedTask `json:"tasks,omitempty"`
}

// comeback says how a stopped service is to start again.
type comeback struct {
	Replicas int64  `json:"replicas,omitempty"` // before Stop or Upgrade scaled it to 0
	Upgrade  string `json:"upgrade,omitempty"`  // the argument of the Upgrade that has yet to scale it back
}

type recordedTask struct {
	Node  string         `json:"node"`
	Grace *time.Duration `json:"graceNs,omitempty"`

	// Wanted means that this update came while the task was wanted, and so cannot have deleted it.
	Wanted bool `json:"wanted,omitempty"`
}

// readLabel decodes a service label that holds JSON. An absent label leaves record as it is.
func (i *inspection) readLabel(name string, record any) error {
	var head struct{ Format int }
	switch text, ok := i.Spec.Labels[name]; {
	case !ok:
	case json.Unmarshal([]byte(text), &head) == nil && head.Format > labelFormat:
		return precondition("the label %s of %s has the format %d, which needs a later release of swarmpact", name, i.Spec.Name, head.Format)
	case head.Format != labelFormat || json.Unmarshal([]byte(text), record) != nil:
		return precondition("the label %s of %s is damaged; remove it once no container of the service runs", name, i.Spec.Name)
	}
	return nil
}

// withLabel returns a copy of labels in which one holds a record as JSON.
func withLabel(labels map[string]string, name string, record any) map[string]string {
	text, _ := json.Marshal(record) // records have only strings, numbers and booleans
	changed := map[string]string{}
	maps.Copy(changed, labels)
	changed[name] = string(text)
	return changed
}

// stopRecord returns the service's record. Its comeback is void once another writer has scaled the service up and
// left the label, even if it has scaled down again.
func (i *inspection) stopRecord() (r stopRecord, err error) {
	err = i.readLabel(stopLabel, &r)
	if replicasOf(i.Spec.Mode) > 0 || replicasOf(i.PreviousSpec.Mode) > 0 && i.Spec.Labels[stopLabel] == i.PreviousSpec.Labels[stopLabel] {
		r.comeback = comeback{}
	}
	return r, err
}

// recordIsLatest reports whether the service's last change wrote its record. An update clears UpdateStatus, which a
// rollback sets, and so does each step of a rolling update.
func (i *inspection) recordIsLatest() bool {
	return i.UpdateStatus == nil && i.Spec.Labels[stopLabel] != i.PreviousSpec.Labels[stopLabel]
}

// rewrite updates a service, unless it has changed since the census began, and records with that update every task
// that Swarm may delete before its container has exited. If the update takes replicas away, that is all of them,
// since Swarm chooses which.
func (e *Engine) rewrite(ctx context.Context, c *census, to change, back comeback) error {
	stops := orZero(to.replicas) == 0
	// With more wanted tasks than replicas, Swarm has yet to act on an earlier update.
	settled := c.after.Spec.Mode.Replicated == nil || c.wanted() <= replicasOf(c.after.Spec.Mode)
	r := stopRecord{Format: labelFormat, ServiceVersion: c.before.Version.Index, comeback: back, Tasks: map[string]recordedTask{}}
	for id, t := range c.live {
		if wanted := !isStopping(t.Task); stops || *to.replicas < replicasOf(c.after.Spec.Mode) || !wanted {
			r.Tasks[id] = recordedTask{t.NodeID, t.grace, wanted && settled}
		}
	}
	if to.labels == nil {
		to.labels = c.after.Spec.Labels
	}
	if to.labels = withLabel(to.labels, stopLabel, r); len(r.Tasks) == 0 && back == (comeback{}) {
		delete(to.labels, stopLabel)
	}
	if maps.Equal(to.labels, c.before.Spec.Labels) {
		to.labels = nil
	}
	if err := e.update(ctx, c.before, to); err != nil || !stops || len(c.live) == 0 {
		return err
	}
	// A task that is seen stopping needs no inference, and one that stops at once is listed only for a moment.
	for range 20 {
		l, err := e.listTasks(ctx, c.after.ID)
		if err == nil {
			_, _, err = e.memory.note(c.after.ID, l, r)
		}
		if err != nil || !slices.ContainsFunc(l.tasks, func(task swarmspec.Task) bool { return mayHaveContainer(task) && !isStopping(task) }) {
			break
		}
		sleep(ctx, 20*time.Millisecond)
	}
	return nil
}

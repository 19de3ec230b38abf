package swarmspec

import (
	"encoding/json"

	"github.com/moby/moby/api/types/swarm"
)

// Service holds the fields of an inspected service that a proof needs. Decode the body of GET /services/ID into it with
// encoding/json, or convert moby's type with [ServiceFrom].
type Service struct {
	// ID is the service's full id.
	ID string `json:"ID"`

	// Version changes with every update, and also when the engine allocates networks or ports.
	Version swarm.Version `json:"Version"`

	// Spec is the service's current spec.
	Spec ServiceSpec `json:"Spec"`

	// JobStatus holds a job's current iteration, and is nil for other services.
	JobStatus *swarm.JobStatus `json:"JobStatus,omitempty"`
}

// ServiceSpec holds the fields of a service's spec that a proof needs.
type ServiceSpec struct {
	// Name is the service's name.
	Name string `json:"Name,omitempty"`

	// Labels are the service's own, not its containers'.
	Labels map[string]string `json:"Labels,omitempty"`

	// Mode has one member set.
	Mode swarm.ServiceMode `json:"Mode"`

	// TaskTemplate is what new tasks are made from.
	TaskTemplate TaskSpec `json:"TaskTemplate"`
}

// Task holds the fields of a task that a proof needs. Decode the body of GET /tasks into a slice of them with
// encoding/json, or convert moby's type with [TasksFrom].
type Task struct {
	// ID is the task's id.
	ID string `json:"ID,omitempty"`

	// ServiceID is the full id of its service.
	ServiceID string `json:"ServiceID,omitempty"`

	// NodeID is empty until it is scheduled.
	NodeID string `json:"NodeID,omitempty"`

	// Slot numbers the replicas of a replicated service, from 1.
	Slot int `json:"Slot,omitempty"`

	// JobIteration identifies the run of the job that it belongs to, and is nil for other tasks. Docker
	// writes the first run as {}.
	JobIteration *swarm.Version `json:"JobIteration,omitempty"`

	// DesiredState is the state that the managers want. It says nothing about what the container is doing.
	DesiredState swarm.TaskState `json:"DesiredState,omitempty"`

	// Spec is the service's template as it was when the task was made.
	Spec TaskSpec `json:"Spec,omitzero"`

	// Status is its node's last report, unless a manager has overwritten that.
	Status TaskStatus `json:"Status,omitzero"`
}

// Evicted reports whether a manager marked the task as rejected without asking its node, because the node no
// longer met a constraint or a volume was drained. Its container may still run. Swarm discards the node's
// later reports, so the listing never shows that the container has exited.
func (t Task) Evicted() bool {
	// A node rejects only a task that has not started, so a PID shows that the state was overwritten. A
	// container that awaits its first health check has no PID listed, so the managers' two errors count too.
	return t.Status.State == swarm.TaskStateRejected && (t.Status.ContainerStatus != nil && t.Status.ContainerStatus.PID > 0 ||
		t.Status.Err == "assigned node no longer meets constraints" ||
		t.Status.Err == "attached to volume which is being drained")
}

// TaskSpec says what a task runs, and where.
type TaskSpec struct {
	// ContainerSpec describes its container.
	ContainerSpec *ContainerSpec `json:"ContainerSpec,omitempty"`

	// RestartPolicy is nil for Docker's default, which restarts.
	RestartPolicy *swarm.RestartPolicy `json:"RestartPolicy,omitempty"`

	// Placement limits the nodes on which it can run.
	Placement *swarm.Placement `json:"Placement,omitempty"`
}

// ContainerSpec says what a container runs.
type ContainerSpec struct {
	// Image is the reference that the node pulls.
	Image string `json:"Image,omitempty"`

	// Command replaces the image's entrypoint.
	Command []string `json:"Command,omitempty"`

	// Args replaces the image's command.
	Args []string `json:"Args,omitempty"`

	// Mounts lists its mounts, of all types.
	Mounts []TaskMount `json:"Mounts,omitempty"`
}

// TaskMount is one mount of a container.
type TaskMount struct {
	// Target is the path in the container.
	Target string `json:"Target,omitempty"`

	// Source is the path on the node, or a volume's name.
	Source string `json:"Source,omitempty"`

	// Type is "bind" when empty.
	Type string `json:"Type,omitempty"`

	// ReadOnly keeps the container from writing there.
	ReadOnly bool `json:"ReadOnly,omitempty"`

	// Consistency is ignored by proofs.
	Consistency string `json:"Consistency,omitempty"`

	// BindOptions is ignored by proofs.
	BindOptions map[string]any `json:"BindOptions,omitzero"`
}

// TaskStatus is what a node last reported of a task.
type TaskStatus struct {
	// State is how far the task has come.
	State swarm.TaskState `json:"State,omitempty"`

	// Err is the engine's explanation of a failure or a delay.
	Err string `json:"Err,omitempty"`

	// ContainerStatus is nil until there is a container.
	ContainerStatus *ContainerStatus `json:"ContainerStatus,omitempty"`
}

// ContainerStatus is what a node last reported of a task's container.
type ContainerStatus struct {
	// ContainerID is the container's id on its node.
	ContainerID string `json:"ContainerID,omitempty"`

	// Image is ignored by proofs, since no engine sends it.
	Image string `json:"Image,omitempty"`

	// ImageID is ignored by proofs, since no engine sends it.
	ImageID string `json:"ImageID,omitempty"`

	// PID is the container's process on its node. It is 0 until the node reports that it runs, and again
	// once the node reports that it has exited.
	PID int `json:"PID,omitempty"`

	// ExitCode is also 0 while the container runs and when it never started. Old engines leave a 0 out.
	ExitCode int `json:"ExitCode"`
}

// ServiceFrom converts moby's service. The result shares slices, maps and pointers with it.
func ServiceFrom(service swarm.Service) Service {
	return Service{
		ID:      service.ID,
		Version: service.Version,
		Spec: ServiceSpec{
			Name:         service.Spec.Name,
			Labels:       service.Spec.Labels,
			Mode:         service.Spec.Mode,
			TaskTemplate: taskSpecFrom(&service.Spec.TaskTemplate),
		},
		JobStatus: service.JobStatus,
	}
}

// TasksFrom converts moby's tasks. The result shares slices and pointers with them.
func TasksFrom(tasks []swarm.Task) []Task {
	converted := make([]Task, len(tasks))
	for i := range tasks {
		task := &tasks[i]
		converted[i] = Task{
			ID:           task.ID,
			ServiceID:    task.ServiceID,
			NodeID:       task.NodeID,
			Slot:         task.Slot,
			JobIteration: task.JobIteration,
			DesiredState: task.DesiredState,
			Spec:         taskSpecFrom(&task.Spec),
			Status:       TaskStatus{State: task.Status.State, Err: task.Status.Err},
		}
		if status := task.Status.ContainerStatus; status != nil {
			converted[i].Status.ContainerStatus = &ContainerStatus{ContainerID: status.ContainerID, PID: status.PID, ExitCode: status.ExitCode}
		}
	}
	return converted
}

func taskSpecFrom(spec *swarm.TaskSpec) TaskSpec {
	converted := TaskSpec{RestartPolicy: spec.RestartPolicy, Placement: spec.Placement}
	if spec.ContainerSpec == nil {
		return converted
	}
	container := &ContainerSpec{Image: spec.ContainerSpec.Image, Command: spec.ContainerSpec.Command, Args: spec.ContainerSpec.Args}
	for _, m := range spec.ContainerSpec.Mounts {
		mount := TaskMount{Target: m.Target, Source: m.Source, Type: string(m.Type), ReadOnly: m.ReadOnly, Consistency: string(m.Consistency)}
		if m.BindOptions != nil {
			options, _ := json.Marshal(m.BindOptions) // strings and booleans always marshal
			_ = json.Unmarshal(options, &mount.BindOptions)
		}
		container.Mounts = append(container.Mounts, mount)
	}
	converted.ContainerSpec = container
	return converted
}

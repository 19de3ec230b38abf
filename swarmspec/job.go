package swarmspec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// JobProof says that one run of a global job completed, once and with exit code 0, on each target and on
// no other node. It records what the managers listed at one moment, and is not signed.
type JobProof struct {
	// ServiceID is the job's full id.
	ServiceID string `json:"serviceId"`

	// ServiceVersionIndex is its Version.Index.
	ServiceVersionIndex int64 `json:"serviceVersionIndex"`

	// JobIterationIndex identifies the run of the job.
	JobIterationIndex int64 `json:"jobIterationIndex"`

	// ImageReference is the image, as the options spelled it.
	ImageReference string `json:"imageReference"`

	// Args is the containers' arguments.
	Args contract.List[string] `json:"args"`

	// WritableBindMounts lists the containers' writable bind mounts, sorted by container path.
	WritableBindMounts contract.List[VolumeMount] `json:"writableBindMounts"`

	// PlacementConstraints is the job's constraints, in order.
	PlacementConstraints contract.List[string] `json:"placementConstraints"`

	// TargetNodeIDs lists the ids of the target nodes, sorted.
	TargetNodeIDs contract.List[string] `json:"targetNodeIds"`

	// Tasks has one entry for each target, in the same order.
	Tasks contract.List[TaskEvidence] `json:"tasks"`
}

// TaskEvidence is the task that completed on one target.
type TaskEvidence struct {
	// TaskID is the task's id.
	TaskID string `json:"taskId"`

	// NodeID is the target node's id.
	NodeID string `json:"nodeId"`

	// JobIterationIndex is the same as the proof's.
	JobIterationIndex int64 `json:"jobIterationIndex"`

	// DesiredState is always "complete".
	DesiredState swarm.TaskState `json:"desiredState"`

	// State is always "complete".
	State swarm.TaskState `json:"state"`

	// ExitCode is always 0.
	ExitCode int `json:"exitCode"`
}

// ProveJob proves that a global job completed on exactly the expected nodes. Pass all the service's tasks,
// listed while it had this version. Tasks of other services are ignored.
//
// When there is no proof, the error is a [*ProofError], which matches [ErrPending] or [ErrFailed]. For invalid
// options it wraps a validate.Problems. Remove a job that has failed: Swarm runs it again on the failed nodes,
// and does so forever if it keeps failing on two of them.
func ProveJob(options JobProofOptions, service Service, tasks []Task) (JobProof, error) {
	if err := CheckJobProofOptions(options); err != nil {
		return JobProof{}, fmt.Errorf("invalid proof options: %w", err)
	}
	p := newJobProver(&options)
	p.checkService(&service)
	for i := range tasks {
		switch task := &tasks[i]; {
		case task.ServiceID == service.ID && isIteration(task.JobIteration, options.ExpectedJobIterationIndex):
			p.checkSpec(task, &task.Spec)
			p.checkNode(task)
			p.checkResult(task)
		default:
			p.requireStopped(&service, task, "belongs to another iteration and ")
		}
	}
	for i := range p.placed {
		if p.placed[i].NodeID == "" {
			p.pending = append(p.pending, Reason{NodeID: p.targets[i], Cause: CauseNoTask, Message: "has no task yet"})
		}
	}
	if err := p.err(); err != nil {
		return JobProof{}, err
	}
	return p.proof(service.ID), nil
}

type jobProver struct {
	reasonList
	options *JobProofOptions
	image   imageref.Ref
	mounts  []VolumeMount  // the expected set
	targets []string       // sorted
	index   map[string]int // of each target
	placed  []TaskEvidence // of each target's first task; zero until it has one

	sameImage string        // the last spelling found to be the expected image, since parsing one is slow
	binds     []VolumeMount // a buffer
}

func newJobProver(options *JobProofOptions) *jobProver {
	p := &jobProver{
		options:   options,
		mounts:    mountSet(slices.Clone(options.ExpectedWritableBindMounts)),
		targets:   slices.Clone(options.ExpectedTargetNodeIDs),
		index:     make(map[string]int, len(options.ExpectedTargetNodeIDs)),
		placed:    make([]TaskEvidence, len(options.ExpectedTargetNodeIDs)),
		sameImage: options.ExpectedImageReference,
	}
	p.image, _ = imageref.Parse(options.ExpectedImageReference) // the options have been checked
	slices.Sort(p.targets)
	for i, id := range p.targets {
		p.index[id] = i
	}
	return p
}

func isIteration(iteration *swarm.Version, index int64) bool {
	return iteration != nil && iteration.Index == uint64(index)
}

func (p *jobProver) checkService(s *Service) {
	o := p.options
	if s.ID == "" || s.Spec.Mode.GlobalJob == nil {
		p.fail(nil, CauseMode, "is not a global job, or has no ID")
	}
	if s.Version.Index != uint64(o.ExpectedServiceVersionIndex) {
		p.fail(nil, CauseVersion, "has version %d, not %d", s.Version.Index, o.ExpectedServiceVersionIndex)
	}
	if s.JobStatus == nil {
		p.fail(nil, CauseIteration, "has no job iteration")
	} else if at := &s.JobStatus.JobIteration; !isIteration(at, o.ExpectedJobIterationIndex) {
		p.fail(nil, CauseIteration, "is at job iteration %d, not %d", at.Index, o.ExpectedJobIterationIndex)
	}
	for _, name := range slices.Sorted(maps.Keys(o.RequiredServiceLabels)) {
		if value, ok := s.Spec.Labels[name]; !ok {
			p.fail(nil, CauseLabel, "lacks the label %.64q", name)
		} else if value != o.RequiredServiceLabels[name] {
			p.fail(nil, CauseLabel, "has a different value for the label %.64q", name)
		}
	}
	p.checkSpec(nil, &s.Spec.TaskTemplate)
}

// checkSpec compares a task's spec, or with a nil task the service's template, with what is expected.
func (p *jobProver) checkSpec(task *Task, spec *TaskSpec) {
	container := valueOr(spec.ContainerSpec, ContainerSpec{})
	if container.Image == p.sameImage || p.image.Is(container.Image) {
		p.sameImage = container.Image
	} else {
		p.fail(task, CauseImage, "has the image %.400q, not the expected one", container.Image)
	}
	if !slices.Equal(container.Args, p.options.ExpectedArgs) {
		p.fail(task, CauseArgs, "does not have the expected arguments")
	}
	if len(container.Command) > 0 {
		p.fail(task, CauseCommand, "replaces the image's entrypoint")
	}
	var others bool
	if p.binds, others = writableMounts(p.binds, container.Mounts); !slices.Equal(p.binds, p.mounts) {
		p.fail(task, CauseMounts, "does not have the expected writable bind mounts")
	}
	if others {
		p.fail(task, CauseMounts, "has a writable mount that is not a bind")
	}
	if !slices.Equal(valueOr(spec.Placement, swarm.Placement{}).Constraints, p.options.ExpectedPlacementConstraints) {
		p.fail(task, CauseConstraints, "does not have the expected placement constraints")
	}
	if spec.RestartPolicy == nil || spec.RestartPolicy.Condition != swarm.RestartPolicyConditionNone {
		p.fail(task, CauseRestartPolicy, `does not have the restart condition "none"`)
	}
}

func (p *jobProver) checkNode(task *Task) {
	switch i, isTarget := p.index[task.NodeID]; {
	case task.NodeID == "":
		if task.Status.State == swarm.TaskStateComplete {
			p.fail(task, CauseNotTarget, "is complete, but has no node")
		}
	case !isTarget:
		p.fail(task, CauseNotTarget, "is on a node that is not a target")
	case p.placed[i].NodeID != "":
		p.fail(task, CauseRepeated, "shares its node with task %s of this iteration", p.placed[i].TaskID)
	default:
		p.placed[i] = TaskEvidence{
			TaskID:            task.ID,
			NodeID:            task.NodeID,
			JobIterationIndex: p.options.ExpectedJobIterationIndex,
			DesiredState:      task.DesiredState,
			State:             task.Status.State,
			ExitCode:          valueOr(task.Status.ContainerStatus, ContainerStatus{}).ExitCode,
		}
	}
}

// checkResult looks at the state first, since a running or rejected task has exit code 0 too.
func (p *jobProver) checkResult(task *Task) {
	switch state, container := task.Status.State, task.Status.ContainerStatus; {
	case state == swarm.TaskStateFailed, state == swarm.TaskStateRejected,
		state == swarm.TaskStateShutdown, state == swarm.TaskStateOrphaned:
		p.fail(task, CauseUnsuccessful, "is %s", stateOf(task))
	case task.DesiredState != swarm.TaskStateComplete:
		p.fail(task, CauseUnsuccessful, `has the desired state %.64q, not "complete"`, task.DesiredState)
	case state != swarm.TaskStateComplete:
		p.addPending(task, CauseUnfinished, "is still %s", stateOf(task))
	case container == nil:
		p.fail(task, CauseUnsuccessful, "is complete without an exit code")
	case container.ExitCode != 0:
		p.fail(task, CauseUnsuccessful, "is complete with exit code %d", container.ExitCode)
	}
}

func (p *jobProver) proof(serviceID string) JobProof {
	o := p.options
	return JobProof{
		ServiceID:            serviceID,
		ServiceVersionIndex:  o.ExpectedServiceVersionIndex,
		JobIterationIndex:    o.ExpectedJobIterationIndex,
		ImageReference:       o.ExpectedImageReference,
		Args:                 slices.Clone(o.ExpectedArgs),
		WritableBindMounts:   append([]VolumeMount{}, p.mounts...),
		PlacementConstraints: append([]string{}, o.ExpectedPlacementConstraints...),
		TargetNodeIDs:        p.targets,
		Tasks:                p.placed,
	}
}

package swarmspec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// JobProofOptions says which run of which job is to be proven, and on which nodes. Build it from the spec that
// you sent, as [NewJobProofOptions] does. Options read back from the service would accept another writer's change.
type JobProofOptions struct {
	// ExpectedServiceVersionIndex is the service's Version.Index, read after Swarm has allocated its networks.
	ExpectedServiceVersionIndex int64 `json:"expectedServiceVersionIndex" yaml:"expectedServiceVersionIndex" validate:"min=0,max=9007199254740991"`

	// ExpectedJobIterationIndex identifies the run of the job. It is 0 for a new service.
	ExpectedJobIterationIndex int64 `json:"expectedJobIterationIndex" yaml:"expectedJobIterationIndex" validate:"min=0,max=9007199254740991"`

	// ExpectedImageReference is the image, as repository@sha256:….
	ExpectedImageReference string `json:"expectedImageReference" yaml:"expectedImageReference" validate:"max=65536"`

	// ExpectedArgs is the container's arguments, at least one.
	ExpectedArgs contract.List[string] `json:"expectedArgs" yaml:"expectedArgs" validate:"min=1,dive,max=65536"`

	// ExpectedWritableBindMounts lists every writable bind mount of the container, in any order.
	ExpectedWritableBindMounts contract.List[VolumeMount] `json:"expectedWritableBindMounts" yaml:"expectedWritableBindMounts" validate:"dive"`

	// ExpectedPlacementConstraints lists every constraint, in order and spelled exactly as in the spec.
	ExpectedPlacementConstraints contract.List[string] `json:"expectedPlacementConstraints" yaml:"expectedPlacementConstraints" validate:"dive,max=65536"`

	// RequiredServiceLabels must be on the service, which may have others too.
	RequiredServiceLabels Labels `json:"requiredServiceLabels" yaml:"requiredServiceLabels" validate:"dive,max=65536"`

	// ExpectedTargetNodeIDs lists every node that must run the job. It must not be empty or repeat a node.
	ExpectedTargetNodeIDs contract.List[string] `json:"expectedTargetNodeIds" yaml:"expectedTargetNodeIds" validate:"min=1,dive,required,max=128" swarmpact:"id"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// VolumeMount is a writable bind mount, as a proof names it. A descriptor has [BindMount] instead.
type VolumeMount struct {
	// HostFSPath is the path on the node.
	HostFSPath string `json:"hostFsPath" yaml:"hostFsPath" validate:"max=65536"`

	// ContainerFSPath is the path in the container.
	ContainerFSPath string `json:"containerFsPath" yaml:"containerFsPath" validate:"max=65536"`
}

// NewJobProofOptions returns the options that match the job created from spec. They require all of its labels.
func NewJobProofOptions(spec swarm.ServiceSpec, versionIndex, iterationIndex int64, targetNodeIDs []string) JobProofOptions {
	template := taskSpecFrom(&spec.TaskTemplate)
	container := valueOr(template.ContainerSpec, ContainerSpec{})
	binds, _ := writableMounts(nil, container.Mounts)
	return JobProofOptions{
		ExpectedServiceVersionIndex:  versionIndex,
		ExpectedJobIterationIndex:    iterationIndex,
		ExpectedImageReference:       container.Image,
		ExpectedArgs:                 slices.Clone(container.Args),
		ExpectedWritableBindMounts:   binds,
		ExpectedPlacementConstraints: slices.Clone(valueOr(template.Placement, swarm.Placement{}).Constraints),
		RequiredServiceLabels:        maps.Clone(spec.Labels),
		ExpectedTargetNodeIDs:        slices.Clone(targetNodeIDs),
	}
}

// ParseJobProofOptions reads options from JSON. Every member is required, and unknown members are
// refused. Its error is always a validate.Problems.
func ParseJobProofOptions(data []byte) (JobProofOptions, error) {
	var options JobProofOptions
	c := checker{wire.Decode(data, &options, wire.Options{})}
	c.checkJobOptions(&options)
	if err := c.err(); err != nil {
		return JobProofOptions{}, err
	}
	return options, nil
}

// CheckJobProofOptions validates a Go value by the same rules as [ParseJobProofOptions].
func CheckJobProofOptions(options JobProofOptions) error {
	c := checker{wire.Check(&options)}
	c.checkJobOptions(&options)
	return c.err()
}

func (c *checker) checkJobOptions(o *JobProofOptions) {
	const imageAt, targetsAt = "$.expectedImageReference", "$.expectedTargetNodeIds"
	if ref, _ := imageref.Parse(o.ExpectedImageReference); ref.Digest == "" && c.Clean(imageAt) {
		c.Add(imageAt, wire.RuleFormat, "must be repository@sha256:…, since a tag can move")
	}
	seen := make(map[string]bool, len(o.ExpectedTargetNodeIDs))
	for i, id := range o.ExpectedTargetNodeIDs {
		if seen[id] && c.Clean(wire.Index(targetsAt, i)) {
			c.inconsistent(wire.Index(targetsAt, i), "must not repeat a target")
		}
		seen[id] = true
	}
}

// writableMounts returns the set of writable binds, in the given buffer, and whether anything else is writable.
func writableMounts(buffer []VolumeMount, mounts []TaskMount) (binds []VolumeMount, others bool) {
	binds = buffer[:0]
	for _, m := range mounts {
		switch {
		case m.ReadOnly:
		case m.Type == "" || m.Type == string(mount.TypeBind):
			binds = append(binds, VolumeMount{HostFSPath: m.Source, ContainerFSPath: m.Target})
		default:
			others = true
		}
	}
	return mountSet(binds), others
}

// mountSet sorts mounts in place and drops repeats.
func mountSet(mounts []VolumeMount) []VolumeMount {
	slices.SortFunc(mounts, func(a, b VolumeMount) int {
		return cmp.Or(strings.Compare(a.ContainerFSPath, b.ContainerFSPath), strings.Compare(a.HostFSPath, b.HostFSPath))
	})
	return slices.Compact(mounts)
}

package swarmspec

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// Compile returns the spec that creates the service. Its error is a validate.Problems, which lists
// everything that [CheckDescriptor] finds and every name that is missing from resolved. The spec shares no
// memory with d.
func Compile(d Descriptor, resolved Resolved) (swarm.ServiceSpec, error) {
	return compile(&d, &resolved, checker{wire.Check(&d)})
}

// CompileJSON is [ParseDescriptor] and [Compile] in one step, and reports the problems of both together.
func CompileJSON(descriptor []byte, resolved Resolved) (swarm.ServiceSpec, error) {
	var d Descriptor
	return compile(&d, &resolved, checker{wire.Decode(descriptor, &d, wire.Options{})})
}

func compile(d *Descriptor, r *Resolved, c checker) (swarm.ServiceSpec, error) {
	c.checkDescriptor(d)
	c.checkNames(d, r)
	if err := c.err(); err != nil {
		return swarm.ServiceSpec{}, err
	}
	return swarm.ServiceSpec{
		Annotations:  swarm.Annotations{Name: d.Name, Labels: maps.Clone(orEmptyMap(d.Labels))},
		TaskTemplate: compileTask(d, r),
		Mode:         compileMode(d.Mode),
		EndpointSpec: compilePorts(d.Ports),
	}, nil
}

func compileTask(d *Descriptor, r *Resolved) swarm.TaskSpec {
	task := swarm.TaskSpec{ContainerSpec: compileContainer(d, r)}
	for _, name := range d.Networks {
		attachment := swarm.NetworkAttachmentConfig{Target: r.Networks[name]}
		if d.NetworkAlias != "" {
			attachment.Aliases = []string{d.NetworkAlias}
		}
		task.Networks = append(task.Networks, attachment)
	}
	if d.Resources != nil && d.Resources.MemorySizeMB != nil {
		task.Resources = &swarm.ResourceRequirements{Limits: &swarm.Limit{MemoryBytes: *d.Resources.MemorySizeMB * 1_000_000}}
	}
	if d.Placement != nil {
		task.Placement = &swarm.Placement{Constraints: slices.Clone(d.Placement.Constraints)}
	}
	if d.RestartPolicy != nil {
		task.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
	}
	return task
}

func compileContainer(d *Descriptor, r *Resolved) *swarm.ContainerSpec {
	spec := &swarm.ContainerSpec{
		Image:       cmp.Or(d.ImmutableImageReference, d.MutableImageReference, r.Image.referenceFor(d.Image)),
		Labels:      maps.Clone(d.Labels),
		Args:        slices.Clone(d.Args),
		Mounts:      compileMounts(d),
		Healthcheck: compileHealthcheck(d.Healthcheck),
	}
	for _, s := range d.Secrets {
		file := compileFile(s.Secret, s.File)
		spec.Secrets = append(spec.Secrets, &swarm.SecretReference{SecretID: r.Secrets[s.Secret], SecretName: s.Secret, File: &file})
	}
	for _, c := range d.Configs {
		file := swarm.ConfigReferenceFileTarget(compileFile(c.Config, c.File))
		spec.Configs = append(spec.Configs, &swarm.ConfigReference{ConfigID: r.Configs[c.Config], ConfigName: c.Config, File: &file})
	}
	return spec
}

func compileFile(resource string, target *FileTarget) swarm.SecretReferenceFileTarget {
	file := valueOr(target, FileTarget{Name: resource})
	return swarm.SecretReferenceFileTarget{
		Name: file.Name,
		UID:  cmp.Or(file.UID, "0"),
		GID:  cmp.Or(file.GID, "0"),
		Mode: os.FileMode(valueOr(file.Mode, 0o444)),
	}
}

func compileMounts(d *Descriptor) []mount.Mount {
	var mounts []mount.Mount
	if valueOr(d.AccessHostDockerSock, false) {
		mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: dockerSocket, Target: dockerSocket})
	}
	for _, m := range valueOr(d.Resources, Resources{}).VolumeMounts {
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeBind, Source: m.HostFSPath, Target: m.ContainerFSPath, ReadOnly: valueOr(m.ReadOnly, false),
		})
	}
	return mounts
}

func compileHealthcheck(check *Healthcheck) *container.HealthConfig {
	if check == nil {
		return nil
	}
	duration := func(ms *int64) time.Duration { return time.Duration(valueOr(ms, 0)) * time.Millisecond }
	return &container.HealthConfig{
		Test:        slices.Clone(check.Test),
		Interval:    duration(check.IntervalMS),
		Timeout:     duration(check.TimeoutMS),
		StartPeriod: duration(check.StartPeriodMS),
		Retries:     valueOr(check.Retries, 0),
	}
}

func compileMode(mode *Mode) swarm.ServiceMode {
	switch {
	case mode == nil:
		return swarm.ServiceMode{}
	case mode.Type == ModeTypeGlobalJob:
		return swarm.ServiceMode{GlobalJob: &swarm.GlobalJob{}}
	}
	// Docker reads an absent Replicas as 1, so a 0 is written out.
	return swarm.ServiceMode{Replicated: &swarm.ReplicatedService{Replicas: new(uint64(mode.Replicas))}}
}

func compilePorts(ports []string) *swarm.EndpointSpec {
	if len(ports) == 0 {
		return nil
	}
	number := func(digits string) uint32 {
		n, _ := strconv.ParseUint(digits, 10, 16) // the port has been validated
		return uint32(n)
	}
	endpoint := &swarm.EndpointSpec{}
	for _, port := range ports {
		published, target, protocol := splitPort(port)
		endpoint.Ports = append(endpoint.Ports, swarm.PortConfig{
			Protocol: network.IPProtocol(protocol), PublishedPort: number(published), TargetPort: number(target),
		})
	}
	return endpoint
}

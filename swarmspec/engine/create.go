package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// CreateOptions holds the settings of [Engine.Create].
type CreateOptions struct {
	// Image is what [Engine.Pull] returned. With nil the engine must have the descriptor's image already.
	Image *Image

	// Timeout bounds the whole call. The default is 30 s.
	Timeout time.Duration
}

// Create resolves and compiles a descriptor, creates the service, and returns it once its version has
// settled: the engine moves the version once more when it allocates networks and ports. It does not wait
// for tasks. The registry's credentials go with the service, so that every node can pull.
//
// An invalid descriptor gets all its problems as a validate.Problems, and nothing is created. A name or a
// published port that is taken is [ErrConflict]. When an error comes after the creation, the result has
// the ID and the service exists, and the caller should remove it. After a time-out or a broken connection
// it may exist even without an ID; look for it by name.
func (e *Engine) Create(ctx context.Context, d swarmspec.Descriptor, options CreateOptions) (Service, error) {
	return e.CreateWith(ctx, d, options, nil)
}

// CreateWith is [Engine.Create], and lets adjust change the compiled spec before it is sent. Use it for what a
// descriptor cannot say, such as the environment, the user or the update policy. The spec's
// TaskTemplate.ContainerSpec is never nil, and adjust may be.
//
// The descriptor's rules do not cover what adjust changes. A setting that the daemon would clear because the
// API version in use is too old, such as NoNewPrivileges below 1.44, is [ErrPrecondition].
func (e *Engine) CreateWith(ctx context.Context, d swarmspec.Descriptor, options CreateOptions, adjust func(*swarm.ServiceSpec)) (Service, error) {
	wait, err := WaitOptions{options.Timeout, 10 * time.Millisecond}.withDefaults(30 * time.Second)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	resolved, err := e.Resolve(ctx, d, options.Image)
	if err != nil {
		return Service{}, err
	}
	spec, err := swarmspec.Compile(d, resolved)
	if err != nil {
		return Service{}, invalid("the descriptor:\n%w", err)
	}
	if adjust != nil {
		adjust(&spec)
	}
	if _, ok := imageref.Parse(imageOf(spec)); !ok {
		return Service{}, invalid("the adjusted spec must have a container with an image reference")
	}
	if err := checkAPIKeeps(e.docker(), &spec); err != nil {
		return Service{}, err
	}
	auth, err := e.registryAuth(ctx, imageOf(spec))
	if err != nil {
		return Service{}, err
	}
	created, err := e.docker().ServiceCreate(ctx, client.ServiceCreateOptions{Spec: withOwnContainer(spec), EncodedRegistryAuth: auth})
	if err != nil {
		return Service{}, failure("create the service "+spec.Name, err)
	}
	e.wasManager.Store(true)

	service := Service{ID: created.ID, Spec: spec}
	err = e.poll(ctx, wait.PollInterval, func() error {
		found, err := e.inspect(ctx, created.ID)
		if err != nil {
			return err
		}
		switch whole, err := found.whole(); {
		case err != nil:
			return err
		case whole.PreviousSpec != nil || found.iteration() != 0:
			return fmt.Errorf("%w: another writer has updated the new service %s", ErrConflict, spec.Name)
		case !allocated(&whole):
			return fmt.Errorf("%w: the swarm has not allocated the networks and ports of %s", ErrPending, spec.Name)
		}
		service.VersionIndex = int64(found.Version.Index)
		return nil
	})
	return service, err
}

// allocated reports whether the allocator, which writes all at once, has nothing more to write.
func allocated(s *swarm.Service) bool {
	needed := len(s.Spec.TaskTemplate.Networks) > 0 || s.Spec.EndpointSpec != nil && len(s.Spec.EndpointSpec.Ports) > 0
	if s.Spec.EndpointSpec != nil && s.Spec.EndpointSpec.Mode == swarm.ResolutionModeDNSRR {
		needed = len(s.Spec.EndpointSpec.Ports) > 0 // such a service gets no virtual IPs
	}
	return !needed || len(s.Endpoint.VirtualIPs) > 0 || len(s.Endpoint.Ports) > 0
}

// withOwnContainer copies the part of a spec in which the client respells the image.
func withOwnContainer(spec swarm.ServiceSpec) swarm.ServiceSpec {
	if container := spec.TaskTemplate.ContainerSpec; container != nil {
		spec.TaskTemplate.ContainerSpec = new(*container)
	}
	return spec
}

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

	// Timeout bounds the full call. The default is 30 s.
	Timeout time.Duration
}

// Create resolves and compiles a descriptor, creates the service, and returns it. It waits until Swarm has
// allocated the service's networks and ports, because that changes the service's version. It does not wait
// for tasks. The registry's credentials are stored with the service, so that every node can pull the image.
//
// For an invalid descriptor, the error wraps a validate.Problems and nothing is created. If the name or a
// published port is taken, the error is [ErrConflict]. If an error comes with a result that has an ID, the
// service exists and the caller should remove it. After a time-out or a broken connection the service may
// exist even though the result has no ID; look for it by name.
func (e *Engine) Create(ctx context.Context, d swarmspec.Descriptor, options CreateOptions) (Service, error) {
	return e.CreateWith(ctx, d, options, nil)
}

// CreateWith is [Engine.Create], and lets adjust change the compiled spec before it is sent. Use it for what a
// descriptor cannot say, such as the environment, the user or the update policy. In the spec that adjust
// receives, TaskTemplate.ContainerSpec is never nil. A nil adjust changes nothing.
//
// The descriptor's rules do not cover what adjust changes. If the daemon would clear a setting because the API
// version in use is too old, as it does with NoNewPrivileges below 1.44, the error is [ErrPrecondition].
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
	if err := checkAPIVersion(e.docker(), &spec); err != nil {
		return Service{}, err
	}
	auth, err := e.registryAuth(ctx, imageOf(spec))
	if err != nil {
		return Service{}, err
	}
	created, err := e.docker().ServiceCreate(ctx, client.ServiceCreateOptions{Spec: cloneContainerSpec(spec), EncodedRegistryAuth: auth})
	if err != nil {
		return Service{}, wrapError("create the service "+spec.Name, err)
	}
	e.wasManager.Store(true)

	service := Service{ID: created.ID, Spec: spec}
	err = e.poll(ctx, wait.PollInterval, func() error {
		found, err := e.inspect(ctx, created.ID)
		if err != nil {
			return err
		}
		switch full, err := found.decode(); {
		case err != nil:
			return err
		case full.PreviousSpec != nil || found.iteration() != 0:
			return fmt.Errorf("%w: another writer has updated the new service %s", ErrConflict, spec.Name)
		case !allocated(&full):
			return fmt.Errorf("%w: the swarm has not allocated the networks and ports of %s", ErrPending, spec.Name)
		}
		service.VersionIndex = int64(found.Version.Index)
		return nil
	})
	return service, err
}

// allocated reports whether Swarm has allocated the service's networks and ports, which it does in one update.
func allocated(s *swarm.Service) bool {
	needed := len(s.Spec.TaskTemplate.Networks) > 0 || s.Spec.EndpointSpec != nil && len(s.Spec.EndpointSpec.Ports) > 0
	if s.Spec.EndpointSpec != nil && s.Spec.EndpointSpec.Mode == swarm.ResolutionModeDNSRR {
		needed = len(s.Spec.EndpointSpec.Ports) > 0 // such a service gets no virtual IPs
	}
	return !needed || len(s.Endpoint.VirtualIPs) > 0 || len(s.Endpoint.Ports) > 0
}

// cloneContainerSpec copies the ContainerSpec, because the moby client rewrites its Image in place.
func cloneContainerSpec(spec swarm.ServiceSpec) swarm.ServiceSpec {
	if container := spec.TaskTemplate.ContainerSpec; container != nil {
		spec.TaskTemplate.ContainerSpec = new(*container)
	}
	return spec
}

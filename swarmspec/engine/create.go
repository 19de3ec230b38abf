package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/swarmspec"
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
// A wrong descriptor gets all its problems as a validate.Problems, and nothing is created. A name or a
// published port that is taken is [ErrConflict]. When an error comes after the creation, the result has
// the ID and the service exists: it is for the caller to remove. After a time-out or a broken connection
// it may exist even without an ID; look for it by name.
func (e *Engine) Create(ctx context.Context, d swarmspec.Descriptor, options CreateOptions) (Service, error) {
	pace, err := newPace(options.Timeout, 30*time.Second, 10*time.Millisecond)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, pace.timeout)
	defer cancel()

	resolved, err := e.Resolve(ctx, d, options.Image)
	if err != nil {
		return Service{}, err
	}
	spec, err := swarmspec.Compile(d, resolved)
	if err != nil {
		return Service{}, invalid("the descriptor:\n%w", err)
	}
	auth, err := e.registryAuth(ctx, spec.TaskTemplate.ContainerSpec.Image)
	if err != nil {
		return Service{}, err
	}
	created, err := e.docker.ServiceCreate(ctx, client.ServiceCreateOptions{Spec: withOwnContainer(spec), EncodedRegistryAuth: auth})
	if err != nil {
		return Service{}, failure("create the service "+d.Name, err)
	}

	service := Service{ID: created.ID}
	err = e.poll(ctx, pace.interval, func() error {
		found, err := e.inspect(ctx, created.ID)
		switch {
		case err != nil:
			return err
		case found.Service.PreviousSpec != nil || serviceOf(&found.Service).JobIterationIndex != 0:
			return fmt.Errorf("%w: another writer has updated the new service %s", ErrConflict, d.Name)
		case !allocated(&found.Service):
			return fmt.Errorf("%w: the swarm has not allocated the networks and ports of %s", ErrPending, d.Name)
		}
		service = serviceOf(&found.Service)
		return nil
	})
	service.Spec = spec
	return service, err
}

// allocated reports whether the allocator, which writes all at once, has nothing more to write.
func allocated(s *swarm.Service) bool {
	needed := len(s.Spec.TaskTemplate.Networks) > 0 || s.Spec.EndpointSpec != nil && len(s.Spec.EndpointSpec.Ports) > 0
	return !needed || len(s.Endpoint.VirtualIPs) > 0 || len(s.Endpoint.Ports) > 0
}

// withOwnContainer copies the part of a spec in which the client respells the image.
func withOwnContainer(spec swarm.ServiceSpec) swarm.ServiceSpec {
	if container := spec.TaskTemplate.ContainerSpec; container != nil {
		spec.TaskTemplate.ContainerSpec = new(*container)
	}
	return spec
}

package engine

import (
	"cmp"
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
// The descriptor's rules do not cover what adjust changes. A setting that Docker is known to drop, such as a volume's
// Subpath before 26.1, gives [ErrPrecondition]. So does any other that it did not store as it was sent; that service
// is removed again.
func (e *Engine) CreateWith(ctx context.Context, d swarmspec.Descriptor, options CreateOptions, adjust func(*swarm.ServiceSpec)) (Service, error) {
	wait, err := WaitOptions{Timeout: options.Timeout}.withDefaults(30 * time.Second)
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
	if err := cmp.Or(checkAPIVersion(e.docker(), &spec), e.checkMounts(ctx, &spec)); err != nil {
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
	var lost string
	err = e.poll(ctx, 10*time.Millisecond, func() error {
		found, err := e.inspect(ctx, created.ID)
		if err != nil {
			return err
		}
		var unallocated error
		switch full, err := found.decode(); {
		case err != nil:
			return err
		case full.PreviousSpec != nil || found.iteration() != 0:
			return fmt.Errorf("%w: another writer has updated the new service %s", ErrConflict, spec.Name)
		case !allocated(&full):
			unallocated = fmt.Errorf("%w: the swarm has not allocated the networks and ports of %s", ErrPending, spec.Name)
		default:
			service.VersionIndex = int64(found.Version.Index)
		}
		if lost, err = notStored(spec, found); err != nil || lost != "" {
			return err
		}
		return unallocated
	})
	if lost != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		if err := e.delete(ctx, created.ID, spec.Name); err != nil {
			return service, fmt.Errorf("%s was not stored as it was sent: %w", lost, err)
		}
		return Service{}, precondition("Docker did not store %s as it was sent, so %s was removed again", lost, spec.Name)
	}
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

package engine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Pin gives a stopped service another image, changes nothing else in its spec, and returns the service as
// read back. It pulls nothing. If Config.Credentials has a login for the new image's registry, that
// replaces the one stored with the service.
//
// A service that is not stopped, or has another image than the expected one, is [ErrPrecondition]. A race
// with another writer is [ErrConflict], and is never retried.
func (e *Engine) Pin(ctx context.Context, service string, options swarmspec.PinOptions) (Service, error) {
	expected, ok := imageref.Parse(options.ExpectedImageReference)
	if !ok {
		return Service{}, invalid("ExpectedImageReference must be an image reference")
	}
	pinned, _ := imageref.Parse(options.ImageReference)
	if pinned.Digest == "" {
		return Service{}, invalid("ImageReference must be repository@sha256:…")
	}
	auth, err := e.registryAuth(ctx, options.ImageReference)
	if err != nil {
		return Service{}, err
	}
	if err := e.checkAPI(ctx); err != nil {
		return Service{}, err
	}
	v, err := e.look(ctx, service)
	if err != nil {
		return Service{}, err
	}
	if !v.steady() {
		return Service{}, fmt.Errorf("%w: %s changed while its tasks were listed", ErrConflict, service)
	}
	if err := v.stopped(); err != nil {
		return Service{}, precondition("%s is not stopped: %w", service, err)
	}
	spec := withOwnContainer(v.after.Service.Spec)
	if !expected.Is(imageOf(spec)) {
		return Service{}, precondition("%s has the image %q, not %q", service, imageOf(spec), options.ExpectedImageReference)
	}

	spec.TaskTemplate.ContainerSpec.Image = options.ImageReference
	if err := e.update(ctx, v.after, spec, auth); err != nil {
		return Service{}, err
	}
	now, err := e.inspect(ctx, v.after.Service.ID)
	if err != nil {
		return Service{}, fmt.Errorf("the image was set, but not read back: %w", err)
	}
	image := imageOf(now.Service.Spec)
	spec.TaskTemplate.ContainerSpec.Image = image // which the client may have respelled
	if !pinned.Is(image) || !reflect.DeepEqual(spec, now.Service.Spec) {
		return Service{}, fmt.Errorf("%w: the image was set, but %s has changed again", ErrConflict, service)
	}
	return serviceOf(&now.Service), nil
}

func imageOf(spec swarm.ServiceSpec) string {
	if spec.TaskTemplate.ContainerSpec == nil {
		return ""
	}
	return spec.TaskTemplate.ContainerSpec.Image
}

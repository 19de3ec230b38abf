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
// read back. It pulls nothing.
//
// If Config.Credentials has a login for the new image's registry, that replaces the one stored with the
// service. Without one, the stored login is kept for the same registry and erased for a different one, so
// that it is never sent to the wrong registry.
//
// The error is [ErrPrecondition] if the service is not stopped, does not have the expected image, or would lose
// a field (see "Updates" in the package documentation). A race with another writer gives [ErrConflict], and is
// never retried.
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
	if err := e.negotiate(ctx); err != nil {
		return Service{}, err
	}
	if auth == "" && pinned.Registry != expected.Registry {
		auth = noLogin
	}
	v, err := e.view(ctx, service)
	if err != nil {
		return Service{}, err
	}
	if !v.consistent() {
		return Service{}, fmt.Errorf("%w: %s changed while its tasks were listed", ErrConflict, service)
	}
	if err := e.checkStopped(ctx, v); err != nil {
		return Service{}, precondition("%s is not stopped: %w", service, err)
	}
	before, err := v.after.decode()
	if err != nil {
		return Service{}, precondition("an update is not possible: %w", err)
	}
	spec := before.Spec
	if !expected.Is(imageOf(spec)) {
		return Service{}, precondition("%s has the image %q, not %q", service, imageOf(spec), options.ExpectedImageReference)
	}

	if err := e.update(ctx, v.after, change{image: options.ImageReference, auth: auth}); err != nil {
		return Service{}, err
	}
	now, err := e.Inspect(ctx, v.after.ID)
	if err != nil {
		return Service{}, fmt.Errorf("the image was set, but not read back: %w", err)
	}
	spec.TaskTemplate.ContainerSpec.Image = imageOf(now.Spec) // the update may have shortened its spelling
	if !pinned.Is(imageOf(now.Spec)) || !reflect.DeepEqual(spec, now.Spec) {
		return Service{}, fmt.Errorf("%w: the image was set, but %s has changed again", ErrConflict, service)
	}
	return now, nil
}

// noLogin is the X-Registry-Auth header for {}. The daemon keeps a service's stored login when an update has
// no such header.
const noLogin = "e30="

func imageOf(spec swarm.ServiceSpec) string {
	if spec.TaskTemplate.ContainerSpec == nil {
		return ""
	}
	return spec.TaskTemplate.ContainerSpec.Image
}

package engine

import (
	"context"
	"fmt"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Pin gives a stopped service another image, and returns the service as read back. It pulls nothing.
//
// A login from Config.Credentials replaces the one stored with the service. Without one, the stored login is kept
// for the same registry and erased for a different one, so that it is never sent to the wrong registry.
//
// The error is [ErrPrecondition] if the service is not stopped, does not have the expected image, or would lose
// a field (see "Updates" in the package documentation). A race with another writer gives [ErrConflict], and is
// never retried.
func (e *Engine) Pin(ctx context.Context, service string, options swarmspec.PinOptions) (Service, error) {
	expected, ok := imageref.Parse(options.ExpectedImageReference)
	if !ok {
		return Service{}, invalid("ExpectedImageReference must be an image reference")
	}
	if pinned, _ := imageref.Parse(options.ImageReference); pinned.Digest == "" {
		return Service{}, invalid("ImageReference must be repository@sha256:…")
	}
	auth, err := e.authForChange(ctx, options.ExpectedImageReference, options.ImageReference)
	if err != nil {
		return Service{}, err
	}
	c, err := e.freshCensus(ctx, service)
	if err != nil {
		return Service{}, err
	}
	if !c.consistent() {
		return Service{}, fmt.Errorf("%w: %s changed while its tasks were listed", ErrConflict, service)
	}
	if err := e.checkStopped(ctx, c); err != nil {
		return Service{}, precondition("%s is not stopped: %w", service, err)
	}
	if !expected.Is(c.after.image()) {
		return Service{}, precondition("%s has the image %q, not %q", service, c.after.image(), options.ExpectedImageReference)
	}
	if err := e.rewrite(ctx, c, change{image: options.ImageReference, auth: auth}, c.record.comeback); err != nil {
		return Service{}, err
	}
	return e.readBack(ctx, c, 0, options.ImageReference)
}

// authForChange returns the X-Registry-Auth header of an update from one image to another.
func (e *Engine) authForChange(ctx context.Context, from, to string) (string, error) {
	auth, err := e.registryAuth(ctx, to)
	before, _ := imageref.Parse(from)
	if after, _ := imageref.Parse(to); auth == "" && after.Registry != before.Registry {
		auth = noLogin
	}
	return auth, err
}

// noLogin is the X-Registry-Auth header for {}. The daemon keeps a service's stored login when an update has
// no such header.
const noLogin = "e30="

func imageOf(spec swarm.ServiceSpec) string { return orZero(spec.TaskTemplate.ContainerSpec).Image }

package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Resolve looks up the names in a descriptor, for [swarmspec.Compile]. A name must match exactly, including
// its case. A name that is not found is left out, so that Compile reports it with the descriptor's other problems.
// Only swarm-scoped networks are found, and not the ingress network.
//
// Pass the image that [Engine.Pull] returned. If image is nil, Resolve inspects the engine's local copy and pulls
// nothing. A descriptor with a MutableImageReference needs a pulled image.
func (e *Engine) Resolve(ctx context.Context, d swarmspec.Descriptor, image *Image) (swarmspec.Resolved, error) {
	if err := e.negotiate(ctx); err != nil {
		return swarmspec.Resolved{}, err
	}
	var r swarmspec.Resolved
	var err error
	if r.Image, err = e.resolveImage(ctx, &d, image); err != nil {
		return swarmspec.Resolved{}, err
	}
	if r.Networks, err = e.resolveNetworks(ctx, d.Networks); err != nil {
		return swarmspec.Resolved{}, err
	}
	var secrets, configs []string
	for _, reference := range d.Secrets {
		secrets = append(secrets, reference.Secret)
	}
	for _, reference := range d.Configs {
		configs = append(configs, reference.Config)
	}
	if r.Secrets, err = e.resolveFiles(ctx, "secrets", secrets); err != nil {
		return swarmspec.Resolved{}, err
	}
	if r.Configs, err = e.resolveFiles(ctx, "configs", configs); err != nil {
		return swarmspec.Resolved{}, err
	}
	return r, nil
}

func (e *Engine) resolveImage(ctx context.Context, d *swarmspec.Descriptor, pulled *Image) (swarmspec.ResolvedImage, error) {
	if pulled != nil {
		return pulled.Evidence, nil
	}
	if _, ok := imageref.Parse(d.Image); !ok {
		return swarmspec.ResolvedImage{}, nil
	}
	evidence, err := e.inspectImage(ctx, d.Image)
	if errors.Is(err, ErrNotFound) {
		return evidence, nil
	}
	return evidence, err
}

func (e *Engine) resolveNetworks(ctx context.Context, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var networks []struct {
		ID, Name, Created string
		Ingress           bool
	}
	_, err := e.get(ctx, "list the networks", &networks, "/networks", client.Filters{}.Add("scope", "swarm"))
	// A node can go on listing its own copy of a removed network, so of two with one name the newer counts.
	ids, created := map[string]string{}, map[string]time.Time{}
	for _, network := range networks {
		if name, at := network.Name, timeOf(network.Created); !network.Ingress && slices.Contains(names, name) && !at.Before(created[name]) {
			ids[name], created[name] = network.ID, at
		}
	}
	return ids, err
}

// resolveFiles returns the ids of the secrets or configs that have exactly one of the names.
func (e *Engine) resolveFiles(ctx context.Context, kind string, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var listed []struct {
		ID   string
		Spec struct{ Name string }
	}
	filters := client.Filters{}.Add("name", names...)
	_, err := e.get(ctx, "list the "+kind, &listed, "/"+kind, filters)
	ids := map[string]string{}
	for _, item := range listed {
		if filters["name"][item.Spec.Name] { // the engine's filter matches prefixes
			ids[item.Spec.Name] = item.ID
		}
	}
	return ids, err
}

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

// Resolve looks up the names in a descriptor, for [swarmspec.Compile]. A name must match in full and in
// case; one that does not is left out, so that Compile reports it with the descriptor's other problems.
// Networks are those of the swarm's scope, the ingress network aside.
//
// The image is the one that [Engine.Pull] returned. With nil, the engine's own copy is inspected, and
// nothing is pulled; that will not do for a MutableImageReference.
func (e *Engine) Resolve(ctx context.Context, d swarmspec.Descriptor, image *Image) (swarmspec.Resolved, error) {
	if err := e.checkAPI(ctx); err != nil {
		return swarmspec.Resolved{}, err
	}
	var r swarmspec.Resolved
	var err error
	if r.Image, err = e.resolveImage(ctx, &d, image); err != nil {
		return swarmspec.Resolved{}, err
	}
	if r.Networks, err = e.resolveNetworks(ctx, d.Networks); err != nil {
		return swarmspec.Resolved{}, failure("list the networks", err)
	}
	if r.Secrets, err = e.resolveSecrets(ctx, d.Secrets); err != nil {
		return swarmspec.Resolved{}, failure("list the secrets", err)
	}
	if r.Configs, err = e.resolveConfigs(ctx, d.Configs); err != nil {
		return swarmspec.Resolved{}, failure("list the configs", err)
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
	networks, err := e.docker.NetworkList(ctx, client.NetworkListOptions{Filters: client.Filters{}.Add("scope", "swarm")})
	// A node can go on listing its own copy of a removed network, so of two with one name the newer counts.
	ids, created := map[string]string{}, map[string]time.Time{}
	for _, network := range networks.Items {
		if name := network.Name; !network.Ingress && slices.Contains(names, name) && !network.Created.Before(created[name]) {
			ids[name], created[name] = network.ID, network.Created
		}
	}
	return ids, err
}

func (e *Engine) resolveSecrets(ctx context.Context, wanted []swarmspec.SecretReference) (map[string]string, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	filter := client.Filters{}
	for _, reference := range wanted {
		filter.Add("name", reference.Secret)
	}
	secrets, err := e.docker.SecretList(ctx, client.SecretListOptions{Filters: filter})
	ids := map[string]string{}
	for _, secret := range secrets.Items {
		if filter["name"][secret.Spec.Name] { // the engine matches prefixes
			ids[secret.Spec.Name] = secret.ID
		}
	}
	return ids, err
}

func (e *Engine) resolveConfigs(ctx context.Context, wanted []swarmspec.ConfigReference) (map[string]string, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	filter := client.Filters{}
	for _, reference := range wanted {
		filter.Add("name", reference.Config)
	}
	configs, err := e.docker.ConfigList(ctx, client.ConfigListOptions{Filters: filter})
	ids := map[string]string{}
	for _, config := range configs.Items {
		if filter["name"][config.Spec.Name] {
			ids[config.Spec.Name] = config.ID
		}
	}
	return ids, err
}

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
	if r.Secrets, err = e.resolveSecrets(ctx, d.Secrets); err != nil {
		return swarmspec.Resolved{}, err
	}
	if r.Configs, err = e.resolveConfigs(ctx, d.Configs); err != nil {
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
	_, err := e.get(ctx, "list the networks", &networks, func(ctx context.Context, docker *client.Client) (any, error) {
		answer, err := docker.NetworkList(ctx, client.NetworkListOptions{Filters: client.Filters{}.Add("scope", "swarm")})
		return answer.Items, err
	})
	// A node can go on listing its own copy of a removed network, so of two with one name the newer counts.
	ids, created := map[string]string{}, map[string]time.Time{}
	for _, network := range networks {
		if name, at := network.Name, timeOf(network.Created); !network.Ingress && slices.Contains(names, name) && !at.Before(created[name]) {
			ids[name], created[name] = network.ID, at
		}
	}
	return ids, err
}

func (e *Engine) resolveSecrets(ctx context.Context, wanted []swarmspec.SecretReference) (map[string]string, error) {
	filter := client.Filters{}
	for _, reference := range wanted {
		filter.Add("name", reference.Secret)
	}
	return e.resolveNames(ctx, "list the secrets", filter["name"], func(ctx context.Context, docker *client.Client) (any, error) {
		answer, err := docker.SecretList(ctx, client.SecretListOptions{Filters: filter})
		return answer.Items, err
	})
}

func (e *Engine) resolveConfigs(ctx context.Context, wanted []swarmspec.ConfigReference) (map[string]string, error) {
	filter := client.Filters{}
	for _, reference := range wanted {
		filter.Add("name", reference.Config)
	}
	return e.resolveNames(ctx, "list the configs", filter["name"], func(ctx context.Context, docker *client.Client) (any, error) {
		answer, err := docker.ConfigList(ctx, client.ConfigListOptions{Filters: filter})
		return answer.Items, err
	})
}

// resolveNames returns the ids of the listed secrets or configs that have exactly one of the names.
func (e *Engine) resolveNames(ctx context.Context, doing string, names map[string]bool, list query) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var listed []struct {
		ID   string
		Spec struct{ Name string }
	}
	_, err := e.get(ctx, doing, &listed, list)
	ids := map[string]string{}
	for _, item := range listed {
		if names[item.Spec.Name] { // the engine's filter matches prefixes
			ids[item.Spec.Name] = item.ID
		}
	}
	return ids, err
}

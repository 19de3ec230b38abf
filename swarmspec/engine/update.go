package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client/pkg/versions"
)

// change is what an update sets. A zero member keeps what the service has.
type change struct {
	replicas  *int64
	image     string
	labels    map[string]string // all of the service's labels
	placement *swarm.Placement
	auth      string // the X-Registry-Auth header
}

// update changes a service, if that still has the inspected version. The engine takes only whole specs, and replaces
// every task whose template then differs, so the rest of the spec goes back as the JSON that came.
func (e *Engine) update(ctx context.Context, found inspection, c change) error {
	if err := e.checkUpdatable(found); err != nil {
		return err
	}
	spec, err := specIn(found.body)
	if err != nil {
		return err
	}
	if c.replicas != nil {
		spec["Mode"] = map[string]any{"Replicated": map[string]any{"Replicas": *c.replicas}}
	}
	if c.labels != nil {
		spec["Labels"] = c.labels
	}
	template, _ := spec["TaskTemplate"].(map[string]any)
	if c.placement != nil && template != nil {
		template["Placement"] = c.placement
	}
	if c.image != "" {
		container, ok := template["ContainerSpec"].(map[string]any)
		named, err := reference.ParseNormalizedNamed(c.image)
		if !ok || err != nil {
			return precondition("%s cannot take the image %q", found.Spec.Name, c.image)
		}
		container["Image"] = reference.FamiliarString(named) // any other spelling, Docker's CLI changes at its next update
	}
	r := request{method: http.MethodPost, path: "/services/" + found.ID + "/update", query: url.Values{"version": {found.Version.String()}}}
	if c.auth != "" {
		r.header = http.Header{registry.AuthHeader: {c.auth}}
	}
	if r.body, err = json.Marshal(spec); err == nil {
		_, err = e.send(ctx, r)
	}
	if err != nil {
		return wrapError("update the service "+found.Spec.Name, err)
	}
	return nil
}

// specIn returns the Spec in a service's JSON, with every member and exact numbers.
func specIn(body []byte) (map[string]any, error) {
	service := struct{ Spec map[string]any }{map[string]any{}}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&service); err != nil {
		return nil, fmt.Errorf("read a service's spec: %w", err)
	}
	return service.Spec, nil
}

// checkUpdatable refuses a service that an update would take a member from, or that could not be returned after it.
func (e *Engine) checkUpdatable(found inspection) error {
	full, err := found.decode()
	if err != nil {
		return precondition("an update is not possible: %w", err)
	}
	docker := e.docker()
	if versions.LessThan(docker.ClientVersion(), docker.engineVersion) {
		stored, kept, err := bothSpecs(found, full.Spec)
		if err != nil {
			return err
		}
		delete(stored, "Networks") // older than moby's types, not newer
		if path := firstLost("Spec", stored, kept); path != "" {
			return precondition("an update of %s may drop %s, which is newer than Docker API %s and moby's types", found.Spec.Name, path, docker.ClientVersion())
		}
	}
	return checkAPIVersion(docker, &full.Spec)
}

package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client/pkg/versions"
)

// change is what an update sets. A zero member keeps what the service has.
type change struct {
	replicas *int64
	image    string
	labels   map[string]string // all of the service's labels
	auth     string            // the X-Registry-Auth header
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
	if c.image != "" {
		template, _ := spec["TaskTemplate"].(map[string]any)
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
		known, err := json.Marshal(full)
		stored, storedErr := specIn(found.body)
		kept, keptErr := specIn(known)
		if err := errors.Join(err, storedErr, keptErr); err != nil {
			return err
		}
		delete(stored, "Networks") // older than moby's types, not newer
		if path := firstLost("Spec", stored, kept); path != "" {
			return precondition("an update of %s may drop %s, which is newer than Docker API %s and moby's types", found.Spec.Name, path, docker.ClientVersion())
		}
	}
	return checkAPIVersion(docker, &full.Spec)
}

// checkAPIVersion refuses a spec with members that are newer than the client's API version. The daemon shows them
// to such a client, but silently clears them in what the client sends. The list is that of adjustForAPIVersion in moby,
// from 1.41 on.
func checkAPIVersion(docker *connection, spec *swarm.ServiceSpec) error {
	container, resources := orZero(spec.TaskTemplate.ContainerSpec), orZero(spec.TaskTemplate.Resources)
	privileges := orZero(container.Privileges)
	var lost []string
	for _, member := range []struct {
		since, path string
		present     bool
	}{
		{"1.44", "ContainerSpec.Privileges.NoNewPrivileges", privileges.NoNewPrivileges},
		{"1.44", "ContainerSpec.Privileges.Seccomp", privileges.Seccomp != nil},
		{"1.44", "ContainerSpec.Privileges.AppArmor", privileges.AppArmor != nil},
		{"1.44", "ContainerSpec.Healthcheck.StartInterval", orZero(container.Healthcheck).StartInterval != 0},
		{"1.46", "ContainerSpec.OomScoreAdj", container.OomScoreAdj != 0},
		{"1.46", "ContainerSpec.Mounts[].TmpfsOptions.Options", slices.ContainsFunc(container.Mounts, func(m mount.Mount) bool {
			return len(orZero(m.TmpfsOptions).Options) > 0
		})},
		{"1.52", "Resources.SwapBytes", resources.SwapBytes != nil},
		{"1.52", "Resources.MemorySwappiness", resources.MemorySwappiness != nil},
	} {
		if member.present && versions.LessThan(docker.ClientVersion(), member.since) {
			lost = append(lost, fmt.Sprintf("Spec.TaskTemplate.%s (API %s)", member.path, member.since))
		}
	}
	if len(lost) > 0 {
		return precondition("%s would lose %s, because Docker API %s is in use; do not pin the client to that version, or upgrade the engine",
			spec.Name, strings.Join(lost, ", "), docker.ClientVersion())
	}
	return nil
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		return *optional
	}
	return value
}

// firstLost returns the path of the first non-zero value in sent that is missing from kept, or "".
func firstLost(path string, sent, kept any) string {
	switch sent := sent.(type) {
	case map[string]any:
		members, _ := kept.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(sent)) {
			if lost := firstLost(path+"."+name, sent[name], members[name]); lost != "" {
				return lost
			}
		}
	case []any:
		elements, _ := kept.([]any)
		elements = append(elements, make([]any, max(0, len(sent)-len(elements)))...)
		for i := range sent {
			if lost := firstLost(fmt.Sprintf("%s[%d]", path, i), sent[i], elements[i]); lost != "" {
				return lost
			}
		}
	default:
		if kept == nil && sent != nil && sent != false && sent != json.Number("0") && sent != "" {
			return path
		}
	}
	return ""
}

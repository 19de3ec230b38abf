package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
)

// specToUpdate returns a copy of a service's spec to change and send back. The engine takes only whole specs,
// so it refuses one that would lose a member on the way: in moby's types, or in the daemon.
func (e *Engine) specToUpdate(found inspection) (swarm.ServiceSpec, error) {
	full, err := found.decode()
	if err != nil {
		return swarm.ServiceSpec{}, precondition("an update is not possible: %w", err)
	}
	var sent, kept struct{ Spec any }
	again, err := json.Marshal(full)
	if err == nil {
		err = errors.Join(json.Unmarshal(found.body, &sent), json.Unmarshal(again, &kept))
	}
	if err != nil {
		return swarm.ServiceSpec{}, fmt.Errorf("read the spec of %s: %w", found.Spec.Name, err)
	}
	if path := firstLost("Spec", sent.Spec, kept.Spec); path != "" {
		return swarm.ServiceSpec{}, precondition("an update of %s would drop %s, which this version of moby's API types does not have", found.Spec.Name, path)
	}
	return full.Spec, checkAPIVersion(e.docker(), &full.Spec)
}

// update replaces the spec of a service, if that still has the inspected version.
func (e *Engine) update(ctx context.Context, found inspection, spec swarm.ServiceSpec, auth string) error {
	_, err := e.docker().ServiceUpdate(ctx, found.ID, client.ServiceUpdateOptions{
		Version: found.Version, Spec: cloneContainerSpec(spec), EncodedRegistryAuth: auth,
	})
	if err != nil {
		return wrapError("update the service "+found.Spec.Name, err)
	}
	return nil
}

// checkAPIVersion refuses a spec with members that are newer than the client's API version. The daemon shows them
// to such a client, but silently clears them in what the client sends. The list is that of adjustForAPIVersion in moby,
// from 1.41 on. Members newer than moby's types are found by firstLost.
func checkAPIVersion(docker *client.Client, spec *swarm.ServiceSpec) error {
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
		if kept == nil && sent != nil && sent != false && sent != 0.0 && sent != "" {
			return path
		}
	}
	return ""
}

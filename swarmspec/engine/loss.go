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
	"github.com/moby/moby/client/pkg/versions"
)

// Docker answers a spec with success even when it drops some of it. This file finds such settings.

// checkMounts refuses the mount settings that moby's types have, but that would not reach a container.
func (e *Engine) checkMounts(ctx context.Context, spec *swarm.ServiceSpec) error {
	const mounts = "Spec.TaskTemplate.ContainerSpec.Mounts"
	subpath := -1
	for i, m := range orZero(spec.TaskTemplate.ContainerSpec).Mounts {
		if bind := orZero(m.BindOptions); bind.CreateMountpoint || bind.ReadOnlyNonRecursive || bind.ReadOnlyForceRecursive {
			return precondition("%s[%d].BindOptions: Docker drops CreateMountpoint, ReadOnlyNonRecursive and ReadOnlyForceRecursive from a service", mounts, i)
		}
		if orZero(m.VolumeOptions).Subpath != "" {
			subpath = i
		}
	}
	if subpath < 0 {
		return nil
	}
	// An older worker drops it even though the managers have stored it.
	nodes, err := e.nodes(ctx)
	for _, n := range nodes {
		if release := n.Description.Engine.EngineVersion; versions.GreaterThan(release, "1") && versions.LessThan(release, "26.1") {
			return precondition("%s[%d].VolumeOptions.Subpath needs Docker 26.1, but node %s has %s and would mount the whole volume", mounts, subpath, n.ID, release)
		}
	}
	return err
}

// notStored returns the path of a setting that a new service lacks, or "".
func notStored(spec swarm.ServiceSpec, found inspection) (string, error) {
	// Docker respells the image and turns networks' names into ids. Consistency has no effect in a swarm.
	spec = cloneContainerSpec(spec)
	container := spec.TaskTemplate.ContainerSpec
	container.Image, container.Mounts, spec.TaskTemplate.Networks = "", slices.Clone(container.Mounts), slices.Clone(spec.TaskTemplate.Networks)
	for i := range container.Mounts {
		container.Mounts[i].Consistency = ""
	}
	for i := range spec.TaskTemplate.Networks {
		spec.TaskTemplate.Networks[i].Target = ""
	}
	stored, sent, err := bothSpecs(found, spec)
	if err != nil {
		return "", err
	}
	return firstLost("Spec", sent, stored), nil
}

// bothSpecs returns an inspected service's spec and another, in the form that firstLost takes.
func bothSpecs(found inspection, spec swarm.ServiceSpec) (stored, other map[string]any, err error) {
	encoded, err := json.Marshal(swarm.Service{Spec: spec})
	stored, storedErr := specIn(found.body)
	other, otherErr := specIn(encoded)
	return stored, other, errors.Join(err, storedErr, otherErr)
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

// firstLost returns the path of the first non-zero value in sent that kept lacks or has changed, or "". The daemon
// folds the case of its keywords.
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
		zero := sent == nil || sent == false || sent == json.Number("0") || sent == ""
		if !zero && (kept == nil || !strings.EqualFold(fmt.Sprint(sent), fmt.Sprint(kept))) {
			return path
		}
	}
	return ""
}

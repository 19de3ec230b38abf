package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
)

// update replaces the spec of a service, if that still has the inspected version.
//
// The engine takes only whole specs, so a member that moby's types do not know would be deleted by the
// update. Such a service is refused.
func (e *Engine) update(ctx context.Context, found client.ServiceInspectResult, spec swarm.ServiceSpec, auth string) error {
	name := found.Service.Spec.Name
	var sent, kept struct{ Spec any }
	again, err := json.Marshal(found.Service)
	if err == nil {
		err = errors.Join(json.Unmarshal(found.Raw, &sent), json.Unmarshal(again, &kept))
	}
	if err != nil {
		return fmt.Errorf("read the spec of %s: %w", name, err)
	}
	if path := firstLost("Spec", sent.Spec, kept.Spec); path != "" {
		return precondition("an update of %s would drop %s, which this version of moby's API types does not have", name, path)
	}
	_, err = e.docker.ServiceUpdate(ctx, found.Service.ID, client.ServiceUpdateOptions{
		Version: found.Service.Version, Spec: withOwnContainer(spec), EncodedRegistryAuth: auth,
	})
	if err != nil {
		return failure("update the service "+name, err)
	}
	return nil
}

// firstLost returns the path of a value in sent, other than a zero, that has no counterpart in kept, or "".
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

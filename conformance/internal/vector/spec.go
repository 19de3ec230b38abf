package vector

import "strings"

// engineDefaults holds the values that an engine fills in by itself, by their path in a service spec.
// An array adds nothing to a path.
var engineDefaults = map[string]any{
	".TaskTemplate.Runtime":                          "container",
	".TaskTemplate.ContainerSpec.Isolation":          "default",
	".TaskTemplate.ContainerSpec.Mounts.Type":        "bind",
	".TaskTemplate.ContainerSpec.Mounts.Consistency": "default",
	".EndpointSpec.Mode":                             "vip",
	".EndpointSpec.Ports.Protocol":                   "tcp",
	".EndpointSpec.Ports.PublishMode":                "ingress",
}

// normalSpec returns a decoded service spec without what makes no difference to an engine. From the
// leaves up, it drops each member of an object that is null, false, 0, "", [] or {}, or has its value in
// engineDefaults. Elements of arrays always stay. So do these members, unless they are null:
//
//   - those of Labels, where an empty value is still a label;
//   - all below the spec's Mode, where Replicas: 0 and GlobalJob: {} say something.
func normalSpec(spec any) any { return normalAt("", spec) }

func normalAt(path string, value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = normalAt(path, element)
		}
		return list
	case map[string]any:
		keepEmpty := strings.HasSuffix(path, ".Labels") || strings.HasPrefix(path+".", ".Mode.")
		object := map[string]any{}
		for name, member := range value {
			at := path + "." + name
			if member = normalAt(at, member); member != nil && (keepEmpty || !isEmpty(member) && !isDefault(at, member)) {
				object[name] = member
			}
		}
		return object
	}
	return value
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == false || value == 0.0 || value == ""
}

func isDefault(path string, value any) bool {
	text, ok := value.(string)
	return ok && engineDefaults[path] == text
}

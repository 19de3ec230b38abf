package schema

import (
	"maps"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// crossField states the cross-field rules of the named variant, as far as a schema can. It narrows properties, or
// returns keywords for the object. It does without allOf and anyOf, which code generators take for types.
func crossField(name string, properties object) object {
	member := func(name string, schema any) object { return object{"properties": object{name: schema}} }
	narrow := func(name string, keywords object) { maps.Copy(properties[name].(object), keywords) }
	switch name {
	case "ManagerSnapshot":
		narrow("nodes", object{
			"minItems": 1,
			"contains": has("role", contract.SwarmRoleManager),
			"not":      object{"contains": with("managerStatus", has("leader", true)), "minContains": 2},
		})
	case "SnapshotNode":
		return object{
			"if":   has("role", contract.SwarmRoleManager),
			"then": object{"required": list{"managerStatus"}},
			"else": member("managerStatus", false),
		}
	case "ObservationV1Member":
		return object{"if": has("controlAvailable", false), "then": member("managerSnapshot", false)}
	case "ObservationV2ResponseRejected":
		var retryable list
		for _, code := range contract.RejectionCode("").Values() {
			if code.Retryable() {
				retryable = append(retryable, code)
			}
		}
		return object{"if": with("code", object{"enum": retryable}), "then": has("retryable", true), "else": has("retryable", false)}
	case "TargetSetReady":
		narrow("generation", object{"minimum": 1})
		narrow("targets", object{"minItems": 1})
	case "NodeAction":
		return object{"if": with("payload", has("drainFirst", true)), "then": has("actionName", contract.NodeActionNameReboot)}
	case "Descriptor":
		return object{
			"not":  object{"required": list{"immutableImageReference", "mutableImageReference"}},
			"if":   with("mode", has("type", swarmspec.ModeTypeGlobalJob)),
			"then": member("ports", object{"maxItems": 0}),
		}
	case "Healthcheck":
		narrow("test", object{
			"if":   object{"prefixItems": list{object{"const": "NONE"}}},
			"else": object{"prefixItems": list{object{"enum": list{"CMD", "CMD-SHELL"}}}, "minItems": 2},
		})
	}
	return nil
}

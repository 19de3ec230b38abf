package schema

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// crossField returns the cross-field rules of the named Go type, as far as a schema can state them.
func crossField(typeName string) list {
	member := func(name string, schema any) object { return object{"properties": object{name: schema}} }
	switch typeName {
	case "ManagerSnapshot":
		return list{
			member("nodes", object{"minItems": 1, "contains": has("role", contract.SwarmRoleManager)}),
			member("nodes", object{"contains": with("managerStatus", has("leader", true)), "minContains": 0, "maxContains": 1}),
		}
	case "SnapshotNode":
		return list{object{
			"if":   has("role", contract.SwarmRoleManager),
			"then": object{"required": list{"managerStatus"}},
			"else": member("managerStatus", false),
		}}
	case "ObservationV1":
		return list{object{"if": has("controlAvailable", false), "then": member("managerSnapshot", false)}}
	case "ObservationV2Response":
		var retryable list
		for _, code := range contract.RejectionCode("").Values() {
			if code.Retryable() {
				retryable = append(retryable, code)
			}
		}
		return list{object{
			"if":   with("code", object{"enum": retryable}),
			"then": member("retryable", object{"const": true}),
			"else": member("retryable", object{"const": false}),
		}}
	case "TargetSet":
		return list{object{
			"if":   has("state", contract.TargetSetStateReady),
			"then": object{"properties": object{"generation": object{"minimum": 1}, "targets": object{"minItems": 1}}},
		}}
	case "NodeAction":
		return list{object{
			"if":   with("payload", has("drainFirst", true)),
			"then": has("actionName", contract.NodeActionNameReboot),
		}}
	case "Descriptor":
		return list{
			object{"not": object{"required": list{"immutableImageReference", "mutableImageReference"}}},
			object{"if": with("mode", has("type", swarmspec.ModeTypeGlobalJob)), "then": member("ports", object{"maxItems": 0})},
		}
	case "Healthcheck":
		return list{member("test", object{"anyOf": list{
			object{"prefixItems": list{object{"const": "NONE"}}},
			object{"prefixItems": list{object{"enum": list{"CMD", "CMD-SHELL"}}}, "minItems": 2},
		}})}
	}
	return nil
}

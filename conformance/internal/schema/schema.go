// Package schema writes a kind's JSON Schema (2020-12) from its Go type.
package schema

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

type (
	object = map[string]any
	list   = []any
)

// For returns the schema of k as an indented file.
func For(k kind.Kind) []byte {
	w := writer{open: k.Open, defs: object{}}
	root := w.object(wire.ShapeOf(k.Type))
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = k.Name
	root["description"] = "A swarmpact " + k.Name + " document. Passing this schema is necessary but not sufficient: " +
		"docs/conformance.md lists the rules that a schema cannot express."
	if len(w.defs) > 0 {
		root["$defs"] = w.defs
	}
	data, _ := json.MarshalIndent(root, "", "  ") // maps, lists and finite scalars always marshal
	return append(data, '\n')
}

type writer struct {
	open bool
	defs object
}

func (w *writer) define(name string, schema object) object {
	w.defs[name] = schema
	return object{"$ref": "#/$defs/" + name}
}

func (w *writer) value(s *wire.Shape) object {
	switch s.Kind {
	case wire.String:
		return w.text(s)
	case wire.Integer:
		if s.Constant {
			return object{"const": s.Min}
		}
		return object{"type": "integer", "minimum": s.Min, "maximum": s.Max}
	case wire.Number:
		return object{"type": "number", "minimum": 0, "maximum": math.MaxFloat64}
	case wire.Boolean:
		return object{"type": "boolean"}
	case wire.Array:
		schema := object{"type": "array", "items": w.value(s.Elem), "maxItems": contract.MaxArrayLength}
		if s.Min > 0 {
			schema["minItems"] = s.Min
		}
		return schema
	case wire.Map:
		return object{"type": "object", "additionalProperties": w.value(s.Elem), "maxProperties": contract.MaxObjectMembers}
	}
	schema := w.define(s.Name, w.object(s))
	if s.Bare {
		return object{"oneOf": list{w.value(s.Members[0].Shape), schema}}
	}
	return schema
}

func (w *writer) text(s *wire.Shape) object {
	if s.Enum != nil {
		return object{"enum": s.Enum}
	}
	format := object{"type": "string", "maxLength": s.Format.MaxLength}
	if s.Format.MinLength > 0 {
		format["minLength"] = s.Format.MinLength
	}
	if s.Format.Pattern != "" {
		format["pattern"] = s.Format.Pattern
		// In Python, Java, .NET and PCRE, $ also matches before a final line break.
		format["not"] = object{"pattern": `\n`}
	}
	schema := w.define(s.Format.Name, format)
	if s.Pattern != nil {
		schema["pattern"] = s.Pattern.String()
	}
	return schema
}

func (w *writer) object(s *wire.Shape) object {
	properties, required := object{}, []string(nil)
	var variants [][]wire.Condition
	for _, m := range s.Members {
		properties[m.Name] = w.value(m.Shape)
		switch {
		case m.When == nil && !m.Optional:
			required = append(required, m.Name)
		case m.When != nil && !slices.ContainsFunc(variants, func(v []wire.Condition) bool { return slices.Equal(v, m.When) }):
			variants = append(variants, m.When)
		}
	}
	schema := object{"type": "object", "properties": properties}
	if required != nil {
		schema["required"] = required
	}
	if !w.open {
		schema["additionalProperties"] = false
	}
	var all list
	for _, when := range variants {
		all = append(all, variant(s, when))
	}
	if all = append(all, crossField(s.Name)...); all != nil {
		schema["allOf"] = all
	}
	return schema
}

// variant demands the members that depend on a condition when it holds, and forbids them otherwise.
func variant(s *wire.Shape, when []wire.Condition) object {
	var conditions list
	for _, c := range when {
		discriminator, value := s.Members[c.Member], any(c.Value)
		if discriminator.Shape.Kind == wire.Boolean {
			value = c.Value == "true"
		}
		conditions = append(conditions, has(discriminator.Name, value))
	}
	required, forbidden := []string{}, object{}
	for _, m := range s.Members {
		if slices.Equal(m.When, when) {
			forbidden[m.Name] = false
			if !m.Optional {
				required = append(required, m.Name)
			}
		}
	}
	condition := conditions[0]
	if len(conditions) > 1 {
		condition = object{"allOf": conditions}
	}
	return object{"if": condition, "then": object{"required": required}, "else": object{"properties": forbidden}}
}

// has matches an object whose member has the value.
func has(name string, value any) object { return with(name, object{"const": value}) }

// with matches an object whose member is there and matches the schema.
func with(name string, schema any) object {
	return object{"required": list{name}, "properties": object{name: schema}}
}

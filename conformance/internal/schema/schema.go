// Package schema writes a kind's JSON Schema (2020-12) from its Go type.
package schema

import (
	"encoding/json"
	"maps"
	"math"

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
	w := writer{open: k.Open, defs: object{}, path: "#/$defs/"}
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

// Components returns the schemas of k and of its parts for an OpenAPI document, by name, and a reference to k's.
// They have OpenAPI's formats and discriminators too, which a strict validator of plain JSON Schema refuses.
func Components(k kind.Kind) (schemas, ref map[string]any) {
	w := writer{open: k.Open, openAPI: true, defs: object{}, path: "#/components/schemas/"}
	return w.defs, w.value(wire.ShapeOf(k.Type))
}

type writer struct {
	open, openAPI bool
	defs          object
	path          string // of defs
}

func (w *writer) define(name string, schema object) object {
	w.defs[name] = schema
	return object{"$ref": w.path + name}
}

func (w *writer) value(s *wire.Shape) object {
	switch s.Kind {
	case wire.String:
		return w.text(s)
	case wire.Integer:
		if s.Constant {
			return w.number("int64", object{"type": "integer", "const": s.Min})
		}
		return w.number("int64", object{"type": "integer", "minimum": s.Min, "maximum": s.Max})
	case wire.Number:
		return w.number("double", object{"type": "number", "minimum": 0, "maximum": math.MaxFloat64})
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

func (w *writer) number(format string, schema object) object {
	if w.openAPI {
		schema["format"] = format
	}
	return schema
}

func (w *writer) text(s *wire.Shape) object {
	if s.Enum != nil {
		return object{"type": "string", "enum": s.Enum}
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

// object writes a union as oneOf its variants, which is the form that code generators turn into a union type.
func (w *writer) object(s *wire.Shape) object {
	variants := variantsOf(s, variant{name: s.Name})
	if len(variants) == 1 {
		return w.variant(s, variants[0])
	}
	var oneOf list
	mapping, discriminator := object{}, ""
	for _, v := range variants {
		oneOf = append(oneOf, w.define(v.name, w.variant(s, v)))
		for member, value := range v.values {
			if len(v.values) == 1 {
				mapping[value], discriminator = w.path+v.name, s.Members[member].Name
			}
		}
	}
	schema := object{"oneOf": oneOf}
	if w.openAPI && len(mapping) == len(variants) {
		schema["discriminator"] = object{"propertyName": discriminator, "mapping": mapping}
	}
	return schema
}

func (w *writer) variant(s *wire.Shape, v variant) object {
	properties := object{}
	var required, foreign list
	for i, m := range s.Members {
		if !v.has(m) {
			foreign = append(foreign, object{"required": list{m.Name}})
			continue
		}
		switch value, selects := v.values[i]; {
		case !selects:
			properties[m.Name] = w.value(m.Shape)
		case m.Shape.Kind == wire.Boolean:
			properties[m.Name] = object{"type": "boolean", "const": value == "true"}
		default:
			properties[m.Name] = object{"type": "string", "const": value}
		}
		if !m.Optional {
			required = append(required, m.Name)
		}
	}
	schema := object{"type": "object", "properties": properties}
	if required != nil {
		schema["required"] = required
	}
	if !w.open {
		schema["additionalProperties"] = false
	} else if foreign != nil {
		schema["not"] = object{"anyOf": foreign}
	}
	maps.Copy(schema, crossField(v.name, properties))
	return schema
}

// has matches an object whose member has the value.
func has(name string, value any) object { return with(name, object{"const": value}) }

// with matches an object whose member is there and matches the schema.
func with(name string, schema any) object {
	return object{"required": list{name}, "properties": object{name: schema}}
}

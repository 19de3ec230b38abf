package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

func isUnion(s *wire.Shape) bool {
	return slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.When != nil })
}

// marshalers writes each union's MarshalJSON as a conversion to a struct without methods. encoding/json scans
// the output of every MarshalJSON again, so the lists inside a union are converted to plain slices too.
func (m *model) marshalers() *file {
	f := &file{pkg: "contract"}
	written := map[string]bool{}
	var plain func(s *wire.Shape)
	plain = func(s *wire.Shape) {
		if written[s.Name] {
			return
		}
		written[s.Name] = true
		var fields, values string
		for _, member := range s.Members {
			if holdsList(member.Shape) {
				defer plain(member.Shape)
			}
			typ, tag, x := plainField(s, member)
			fields += fmt.Sprintf("%s %s `json:%q`\n", member.Field, strings.ReplaceAll(typ, "contract.", ""), member.Name+tag)
			values += fmt.Sprintf("%s: %s,\n", member.Field, x)
		}
		f.line("\ntype plain%s struct {\n%s}", s.Name, fields)
		f.line("\nfunc newPlain%[1]s(v *%[1]s) *plain%[1]s {\nif v == nil {\nreturn nil\n}\nreturn &plain%[1]s{\n%[2]s}\n}", s.Name, values)
	}
	for _, s := range m.objects {
		if isUnion(s) {
			f.line("\n// MarshalJSON writes the fields of v's variant, and any other field that is not zero.")
			f.line("func (v %[1]s) MarshalJSON() ([]byte, error) { return marshal(newPlain%[1]s(&v)) }", s.Name)
			plain(s)
		}
	}
	return f
}

func holdsList(s *wire.Shape) bool {
	return slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.Shape.Kind == wire.Array })
}

// plainField returns the type, the tag's option and the value of a member in the struct without methods.
func plainField(object *wire.Shape, m wire.Member) (typ, option, x string) {
	s := m.Shape
	typ, x = goType(s), "v."+m.Field
	if m.Optional || m.When != nil {
		option = ",omitzero"
	}
	switch {
	case holdsList(s):
		return "*plain" + s.Name, option, fmt.Sprintf("newPlain%s(%s)", s.Name, address(s, x))
	case s.Pointer:
		return "*" + typ, option, x
	case m.Optional:
		return typ, option, x
	case m.When != nil && s.Kind == wire.Array:
		return typ, option, fmt.Sprintf("variantList(%s, %s)", x, belongs(object, m, "v"))
	case m.When != nil:
		return "*" + typ, option, fmt.Sprintf("variant(&%s, %s)", x, belongs(object, m, "v"))
	case s.Kind == wire.Array:
		return typ, option, "orEmpty(" + x + ")"
	}
	return typ, option, x
}

func holdsSecret(s *wire.Shape) bool { return holds(s, func(s *wire.Shape) bool { return s.Secret }) }

// logValues writes a LogValue for every type that holds a secret. It logs a masked copy as a type without
// the method, or slog would resolve it again.
func (m *model) logValues() *file {
	f := &file{pkg: "contract"}
	for _, s := range m.objects {
		if !holdsSecret(s) {
			continue
		}
		f.line("\n// LogValue masks the secrets.")
		f.line("func (v %[1]s) LogValue() slog.Value {\ntype plain %[1]s\nreturn slog.AnyValue(plain(v.mask()))\n}", s.Name)
		f.line("\nfunc (v %[1]s) mask() %[1]s {", s.Name)
		for _, member := range s.Members {
			switch {
			case !holdsSecret(member.Shape):
			case member.Shape.Kind == wire.Array:
				f.line("v.%[1]s = maskEach(v.%[1]s)", member.Field)
			case member.Shape.Pointer:
				f.line("if v.%[1]s != nil {\nv.%[1]s = new(v.%[1]s.mask())\n}", member.Field)
			default:
				f.line("v.%[1]s = v.%[1]s.mask()", member.Field)
			}
		}
		f.line("return v\n}")
	}
	return f
}

// enums writes a Values method for each enum type. A field may allow fewer values than its type has.
func (m *model) enums() *file {
	values := map[string][]string{}
	for _, s := range m.objects {
		for _, member := range s.Members {
			if name := member.Shape.Type.Name(); len(member.Shape.Enum) > len(values[name]) {
				values[name] = member.Shape.Enum
			}
		}
	}
	f := &file{pkg: "contract"}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		f.line("\n// Values lists every %s.", name)
		f.line("func (%[1]s) Values() []%[1]s {\nreturn []%[1]s{\"%[2]s\"}\n}", name, strings.Join(values[name], `", "`))
	}
	return f
}

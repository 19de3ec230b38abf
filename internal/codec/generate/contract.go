package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

func isUnion(s *wire.Shape) bool {
	return slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.When != nil })
}

// needsMarshaler reports whether encoding/json would write s wrongly from its tags alone.
func needsMarshaler(s *wire.Shape) bool {
	return isUnion(s) || slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.Shape.Kind == wire.Array && !m.Optional })
}

// marshalers writes each MarshalJSON as a conversion to a struct without methods. encoding/json scans
// the output of every MarshalJSON again, so a nested object is converted too instead of marshalling itself.
func (m *model) marshalers() *file {
	f := &file{pkg: "contract"}
	for _, s := range m.objects {
		if !needsMarshaler(s) {
			continue
		}
		var fields, values string
		for _, member := range s.Members {
			typ, tag, x := plainField(s, member)
			fields += fmt.Sprintf("%s %s `json:%q`\n", member.Field, strings.ReplaceAll(typ, "contract.", ""), member.Name+tag)
			values += fmt.Sprintf("%s: %s,\n", member.Field, x)
		}
		if isUnion(s) {
			f.line("\n// MarshalJSON writes the fields of v's variant, and any other field that is not zero.")
		} else {
			f.line("\n// MarshalJSON writes a nil slice as [].")
		}
		plain := "plain" + s.Name
		f.line("func (v %s) MarshalJSON() ([]byte, error) { return marshal(new%s(&v)) }", s.Name, "Plain"+s.Name)
		f.line("\ntype %s struct {\n%s}", plain, fields)
		f.line("\nfunc newPlain%[1]s(v *%[1]s) *%[2]s {\nif v == nil {\nreturn nil\n}\nreturn &%[2]s{\n%[3]s}\n}", s.Name, plain, values)
	}
	return f
}

// plainField returns the type, the tag's option and the value of a member in the struct without methods.
func plainField(object *wire.Shape, m wire.Member) (typ, option, x string) {
	s := m.Shape
	typ, x = s.Type.String(), "v."+m.Field
	if m.Optional || m.When != nil {
		option = ",omitzero"
	}
	switch {
	case s.Kind == wire.Object && needsMarshaler(s):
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
		f.line("\n// LogValue returns v with its secrets masked.")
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

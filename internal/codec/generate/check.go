package main

import (
	"fmt"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

func (m *model) checks() *file {
	f := &file{pkg: "codec"}
	f.line("\n// valid reports whether pointer points to a document that satisfies the member rules.")
	f.line("func valid(pointer any) bool {")
	m.dispatch(f, "valid%s(v)", func(name string) string { return name }, "false")
	f.line("}")
	for _, s := range m.objects {
		checkObject(f, s)
	}
	for _, list := range m.lists {
		f.line("\nfunc valid%s(list %v) bool {", listName(list), goType(list))
		f.line("if len(list) > contract.MaxArrayLength {\nreturn false\n}")
		f.line("for i := range list {\nif %s {\nreturn false\n}\n}\nreturn true\n}", breaksRule(list.Elem, "list[i]"))
	}
	return f
}

// checkObject writes a switch with one case for each way in which a member can be wrong.
func checkObject(f *file, s *wire.Shape) {
	var faults []string
	for _, m := range s.Members {
		x := "v." + m.Field
		fault := breaksRule(m.Shape, x)
		if fault != "" && m.Optional {
			fault = isSet(m.Shape, x) + " && " + fault
		}
		if m.When != nil {
			condition := belongs(s, m, "v")
			if faults = append(faults, fmt.Sprintf("%s && !(%s)", isSet(m.Shape, x), condition)); fault != "" {
				fault = condition + " && " + fault
			}
		}
		if fault != "" {
			faults = append(faults, fault)
		}
	}
	f.line("\nfunc valid%s(v *%v) bool {", s.Name, s.Type)
	if faults != nil {
		f.line("switch {\ncase %s:\nreturn false\n}", strings.Join(faults, ",\n"))
	}
	f.line("return true\n}")
}

// breaksRule returns the expression for "the field x breaks its rule", or "" if it cannot. It can follow an &&.
func breaksRule(s *wire.Shape, x string) string {
	switch v := value(s, x); {
	case s.Enum != nil:
		terms := make([]string, len(s.Enum))
		for i, allowed := range s.Enum {
			terms[i] = fmt.Sprintf("%s != %q", v, allowed)
		}
		return strings.Join(terms, " && ")
	case s.Secret:
		return fmt.Sprintf("!rule.%s(%s.Reveal())", predicate(s), v)
	case s.Kind == wire.String:
		return fmt.Sprintf("!rule.%s(%s)", predicate(s), as("string", s, v))
	case s.Constant:
		return fmt.Sprintf("%s != %d", v, s.Min)
	case s.Kind == wire.Integer:
		return fmt.Sprintf("(%[1]s < %[2]d || %[1]s > %[3]s)", v, s.Min, bound(s.Max))
	case s.Kind == wire.Number:
		return fmt.Sprintf("!rule.Amount(%s)", v)
	case s.Kind == wire.Array:
		return fmt.Sprintf("!valid%s(%s)", listName(s), x)
	case s.Kind == wire.Object:
		return fmt.Sprintf("!valid%s(%s)", s.Name, address(s, x))
	}
	return ""
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

func (m *model) decoders() *file {
	f := &file{pkg: "codec"}
	f.line("\nfunc (d *decoder) document(b []byte, pointer any) []byte {")
	m.dispatch(f, "d.%s(b, v)", unexported, "nil")
	f.line("}")
	for _, s := range m.objects {
		decodeObject(f, s, m.open[s.Type])
	}
	for _, list := range m.lists {
		decodeList(f, list, list.Elem.Kind == wire.Object && !m.open[list.Elem.Type] && hasOneSpelling(list.Elem))
	}
	return f
}

func decodeObject(f *file, s *wire.Shape, open bool) {
	f.line("\nfunc (d *decoder) %s(b []byte, v *%v) []byte {", unexported(s.Name), s.Type)
	sorted := slices.SortedFunc(slices.Values(s.Members), func(a, b wire.Member) int { return strings.Compare(a.Name, b.Name) })
	f.line("const ( // in canonical order\nhas%s uint64 = 1 << iota", sorted[0].Field)
	for _, m := range sorted[1:] {
		f.line("has%s", m.Field)
	}
	f.line(")\nvar seen uint64")
	if open {
		f.line("var ignored [][]byte")
	}
	f.line("b = after(b, '{')")
	f.line(`for more := !has(b, "}"); more; b, more = comma(b) {`)
	f.line("var member uint64\nswitch {")
	for _, m := range sorted {
		f.line("case %s:", startsWith(m.Name))
		f.line("member, b = has%s, after(b[%d:], ':')", m.Field, len(m.Name)+2)
		if m.Shape.Pointer {
			f.line("v.%s = new(%v)", m.Field, m.Shape.Type)
		}
		decodeValue(f, m.Shape, "v."+m.Field)
	}
	if open {
		f.line("default:\nb = ignoreMember(b, &ignored, 0)\n}")
		f.line("if seen&member != 0 {\nreturn nil\n}")
	} else {
		f.line("default:\nreturn nil\n}")
		f.line("if member <= seen {\nif seen&member != 0 {\nreturn nil\n}\nd.unsorted = true\n}")
	}
	f.line("seen |= member\n}")
	checkPresence(f, s)
	f.line("return after(b, '}')\n}")
}

// startsWith returns the expression for "b starts with this word in quotes". The compiler turns a comparison
// with a constant of up to 16 bytes into one or two loads. A longer one is a call, so one letter is tried first.
func startsWith(word string) string {
	n, guard := len(word)+2, ""
	if n > 16 {
		guard = fmt.Sprintf(" && b[1] == '%c'", word[0])
	}
	return fmt.Sprintf("len(b) >= %[1]d%[2]s && string(b[:%[1]d]) == `%[3]q`", n, guard, word)
}

// checkPresence writes the test that an object has the members of its variant, and no others.
func checkPresence(f *file, s *wire.Shape) {
	variants := []string{""} // the conditions, starting with none
	for _, m := range s.Members {
		if condition := belongs(s, m, "v"); !slices.Contains(variants, condition) {
			variants = append(variants, condition)
		}
	}
	mask := func(condition string, optional bool) string {
		var bits []string
		for _, m := range s.Members {
			if belongs(s, m, "v") == condition && m.Optional == optional {
				bits = append(bits, "has"+m.Field)
			}
		}
		if bits == nil {
			return "uint64(0)"
		}
		return strings.Join(bits, " | ")
	}
	f.line("required := %s\noptional := %s", mask("", false), mask("", true))
	for _, condition := range variants[1:] {
		f.line("if %s {", condition)
		for i, name := range []string{"required", "optional"} {
			if bits := mask(condition, i == 1); bits != "uint64(0)" {
				f.line("%s |= %s", name, bits)
			}
		}
		f.line("}")
	}
	f.line("if seen&^optional != required {\nreturn nil\n}")
}

// decodeValue writes the statement that reads the field x.
func decodeValue(f *file, s *wire.Shape, x string) {
	to := address(s, x)
	switch {
	case s.Enum != nil:
		f.line("switch {")
		for _, value := range s.Enum {
			f.line("case %s:\n%s, b = %q, b[%d:]", startsWith(value), x, value, len(value)+2)
		}
		f.line("default:\nreturn nil\n}")
	case s.Secret:
		f.line("b = readSecret%s(b, %s)", predicate(s), to)
	case s.Kind == wire.String:
		if s.Type.String() != "string" {
			to = "(*string)(" + to + ")"
		}
		f.line("b = d.%s(b, %s)", s.Format.Name, to)
	case s.Kind == wire.Integer:
		f.line("b = readInteger(b, %s, %d, %s)", to, s.Min, bound(s.Max))
	case s.Kind == wire.Number:
		f.line("b = readAmount(b, %s)", to)
	case s.Kind == wire.Boolean:
		f.line("b = readBool(b, %s)", to)
	case s.Kind == wire.Array:
		f.line("b = d.%s(b, (*%s)(%s))", unexported(listName(s)), goType(s), to)
	default:
		f.line("b = d.%s(b, %s)", unexported(s.Name), to)
	}
}

// hasOneSpelling reports whether the JSON of a closed object is canonical whenever the decoder accepts it
// with sorted members, no white space and no escapes. That fails for a float, and for an optional string,
// which may be sent empty and is then left out.
func hasOneSpelling(s *wire.Shape) bool {
	return !holds(s, func(s *wire.Shape) bool {
		return s.Kind == wire.Number || slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.Optional && !m.Shape.Pointer })
	})
}

// decodeList writes the function that reads an array. With reuse, a digest may take its JSON as it came.
func decodeList(f *file, s *wire.Shape, reuse bool) {
	capacity := ""
	if s.Elem.Kind == wire.Object {
		capacity = ", objectsAhead(b)"
	}
	f.line("\nfunc (d *decoder) %s(b []byte, v *%v) []byte {", unexported(listName(s)), goType(s))
	if reuse {
		f.line("start := b\nd.unsorted = false")
	}
	f.line("b = after(b, '[')\nlist := make(%v, 0%s)", goType(s), capacity)
	f.line(`for more := !has(b, "]"); more; b, more = comma(b) {`)
	f.line("if len(list) == contract.MaxArrayLength {\nreturn nil\n}")
	f.line("list = extend(list)")
	decodeValue(f, s.Elem, "list[len(list)-1]")
	f.line("}\n*v = list")
	if reuse {
		f.line("if len(list) > 0 && has(b, \"]\") {\nd.keepIfCanonical(&list[0], len(list), start[:len(start)-len(b)+1])\n}")
	}
	f.line("return after(b, ']')\n}")
}

// bound spells an integer's limit.
func bound(n int64) string {
	if n == 1<<53-1 {
		return "contract.MaxInteger"
	}
	return fmt.Sprint(n)
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

func (m *model) encoders() *file {
	e := encoder{file: &file{pkg: "codec"}}
	e.line("\nfunc (w *Writer) document(b []byte, pointer any) []byte {")
	m.dispatch(e.file, "w.%s(b, v)", unexported, "b")
	e.line("}")
	for _, s := range m.objects {
		e.function(unexported(s.Name), s.Type.String(), func() { e.object(e.entries(s, "v", wire.Root, "")) })
	}
	for _, list := range m.lists {
		if list.Elem.Kind != wire.Object {
			e.function(elementWriter(list), "string", func() { e.value(list.Elem, "*v", "element") })
		}
	}
	return e.file
}

func (m *model) digests() *file {
	e := encoder{file: &file{pkg: "codec"}}
	for _, k := range m.kinds {
		if k.Digest == nil {
			continue
		}
		name := k.Type.Name()
		e.line("\n// %sDigest returns the digest of a document of the kind %s.", name, k.Name)
		e.line("func (w *Writer) %sDigest(v %v) contract.Digest {", name, k.Type)
		e.line("return w.endDigest(w.Append%sInput(w.beginDigest(), &v))\n}", name)
		fmt.Fprintf(&e.body, "\n// Append%[1]sInput appends the bytes that [Writer.%[1]sDigest] hashes.", name)
		e.function("Append"+name+"Input", k.Type.String(), func() { e.digestInput(k) })
	}
	return e.file
}

// encoder writes statements that append JSON to b. It joins neighbouring constant text into one append.
type encoder struct {
	*file
	pending string
}

// entry is a member to be written.
type entry struct {
	name      string
	condition string // empty if it is always written
	write     func()
}

func (e *encoder) literal(text string) { e.pending += text }

func (e *encoder) flush() {
	switch {
	case len(e.pending) == 1:
		e.line("b = append(b, '%s')", e.pending)
	case e.pending != "":
		e.line("b = append(b, `%s`...)", e.pending)
	}
	e.pending = ""
}

func (e *encoder) statement(format string, args ...any) {
	e.flush()
	e.line(format, args...)
}

func (e *encoder) function(name, typ string, body func()) {
	e.line("\nfunc (w *Writer) %s(b []byte, v *%s) []byte {", name, typ)
	body()
	e.statement("return b\n}")
}

// entries returns the members of the struct v, which is at path, without the one at the path omit. As in
// MarshalJSON, a member of another variant is written when it is not zero.
func (e *encoder) entries(s *wire.Shape, v, path, omit string) []entry {
	var entries []entry
	for _, m := range s.Members {
		x, at := v+"."+m.Field, wire.Child(path, m.Name)
		next := entry{name: m.Name, write: func() { e.value(m.Shape, x, m.Name) }}
		switch {
		case at == omit:
			continue
		case strings.HasPrefix(omit, at+"."):
			next.write = func() { e.object(e.entries(m.Shape, x, at, omit)) }
		}
		switch {
		case m.Optional:
			next.condition = isSet(m.Shape, x)
		case m.When != nil:
			next.condition = belongs(s, m, v) + " || " + isSet(m.Shape, x)
		}
		entries = append(entries, next)
	}
	return entries
}

// object writes the entries in the order of RFC 8785, which for ASCII names is bytewise.
func (e *encoder) object(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	// Commas follow the members before the first one that is always written, and precede those after it.
	anchor := slices.IndexFunc(entries, func(x entry) bool { return x.condition == "" })
	e.literal("{")
	for i, x := range entries {
		if x.condition != "" {
			e.statement("if %s {", x.condition)
		}
		if anchor >= 0 && i > anchor {
			e.literal(",")
		}
		e.literal(`"` + x.name + `":`)
		x.write()
		if anchor < 0 || i < anchor {
			e.literal(",")
		}
		if x.condition != "" {
			e.statement("}")
		}
	}
	if anchor < 0 {
		e.statement("b = closeObject(b)")
	} else {
		e.literal("}")
	}
}

func (e *encoder) value(s *wire.Shape, x, member string) {
	switch v := value(s, x); s.Kind {
	case wire.String:
		method, text := "text", as("string", s, v)
		if s.Secret {
			method, text = "secret", v
		} else if s.Enum != nil || slices.Contains([]string{"id", "platform", "digest"}, s.Format.Name) {
			method = "word"
		}
		e.literal(`"`)
		e.statement("b = w.%s(b, %s, %q)", method, text, member)
		e.literal(`"`)
	case wire.Integer:
		e.statement("b = w.integer(b, %s, %q)", as("int64", s, v), member)
	case wire.Number:
		e.statement("b = lex.AppendNumber(b, %s)", v)
	case wire.Boolean:
		e.statement("b = strconv.AppendBool(b, %s)", v)
	case wire.Array:
		e.statement("b = writeList(w, b, %s, (*Writer).%s)", x, elementWriter(s))
	default:
		e.statement("b = w.%s(b, %s)", unexported(s.Name), address(s, x))
	}
}

func elementWriter(list *wire.Shape) string {
	if list.Elem.Kind == wire.Object {
		return unexported(list.Elem.Name)
	}
	return list.Elem.Format.Name + "Element"
}

func (e *encoder) digestInput(k *document.Kind) {
	d := k.Digest
	entries := e.entries(wire.ShapeOf(k.Type), "v", wire.Root, d.Own)
	if d.Only != nil {
		entries = slices.DeleteFunc(entries, func(x entry) bool { return !slices.Contains(d.Only, x.name) })
	}
	if d.Under != "" {
		members, write := entries, func() { e.statement("b = w.%s(b, v)", unexported(k.Type.Name())) }
		if d.Own != "" || d.Only != nil {
			write = func() { e.object(members) }
		}
		entries = []entry{{name: d.Under, write: write}}
	}
	e.object(append(entries, entry{name: "domain", write: func() { e.literal(`"` + d.Domain + `"`) }}))
}

package main

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// model is what code is generated for.
type model struct {
	kinds   []*document.Kind
	objects []*wire.Shape // every struct type in them
	lists   []*wire.Shape // every array, once for each type of element
	open    map[reflect.Type]bool
}

// newModel refuses what the generated code could get wrong, rather than guess.
func newModel(kinds []*document.Kind) (*model, error) {
	m := &model{kinds: kinds, objects: document.Objects(kinds...), open: map[reflect.Type]bool{}}
	for _, k := range kinds {
		for _, s := range document.Objects(k) {
			if open, known := m.open[s.Type]; known && open != k.Open {
				return nil, fmt.Errorf("%s is part of both an open and a closed kind", s.Name)
			}
			m.open[s.Type] = k.Open
		}
	}
	for _, s := range m.objects {
		for _, member := range s.Members {
			if what := unsupported(s, member); what != "" {
				return nil, fmt.Errorf("%s.%s: the generator does not support %s", s.Name, member.Field, what)
			}
			list := member.Shape
			if list.Kind == wire.Array && !slices.ContainsFunc(m.lists, func(l *wire.Shape) bool { return listName(l) == listName(list) }) {
				m.lists = append(m.lists, list)
			}
		}
	}
	return m, nil
}

func unsupported(object *wire.Shape, m wire.Member) string {
	s := m.Shape
	switch {
	case s.Kind == wire.Map, object.Bare, s.Pattern != nil:
		return "maps, bare objects and patterns"
	case !isWord(m.Name) || slices.ContainsFunc(s.Enum, func(value string) bool { return !isWord(value) }):
		return "names and enum values outside A-Z a-z 0-9 -"
	case s.Kind == wire.Integer && (s.Min < 0 || s.Max > contract.MaxInteger):
		return "integers outside 0 to 2^53 - 1"
	case s.Pointer && (!m.Optional || s.Kind == wire.String || s.Kind == wire.Array):
		return "this pointer: only an optional number, boolean or object is one"
	case !s.Pointer && m.Optional && s.Kind != wire.String && s.Kind != wire.Array:
		return "an optional number, boolean or object that is not a pointer"
	case !s.Pointer && s.Kind == wire.Object && m.When != nil:
		return "a required object in a variant"
	case m.OmitEmpty && (s.Kind == wire.Array || s.Secret):
		return "omitempty on an array or a secret: use omitzero"
	case s.Kind == wire.Array && (s.Min > 0 || s.Elem.Pointer || !plainElement(s.Elem)):
		return "this array: its elements must be strings, or objects without arrays, and it can have no least length"
	}
	return ""
}

func plainElement(s *wire.Shape) bool {
	if s.Kind == wire.Object {
		return !holds(s, func(s *wire.Shape) bool { return s.Kind == wire.Array })
	}
	return s.Format != nil && s.Pattern == nil && s.Type == reflect.TypeFor[string]()
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// holds reports whether s, or any value inside it, matches.
func holds(s *wire.Shape, matches func(*wire.Shape) bool) bool {
	return matches(s) || s.Elem != nil && holds(s.Elem, matches) ||
		slices.ContainsFunc(s.Members, func(m wire.Member) bool { return holds(m.Shape, matches) })
}

// unexported returns a type's name in lower camel case: sshKey for SSHKey.
func unexported(name string) string {
	n := max(1, strings.IndexFunc(name, unicode.IsLower)-1)
	return strings.ToLower(name[:n]) + name[n:]
}

// listName names the functions of an array after its elements.
func listName(list *wire.Shape) string {
	if list.Elem.Kind == wire.Object {
		return list.Elem.Name + "List"
	}
	return predicate(list.Elem) + "List"
}

// predicate returns the name of a string's format in package rule.
func predicate(s *wire.Shape) string {
	if s.Format.Name == "id" {
		return "ID"
	}
	return strings.ToUpper(s.Format.Name[:1]) + s.Format.Name[1:]
}

// goType spells the type of s, a List as a plain slice.
func goType(s *wire.Shape) string {
	if s.Kind == wire.Array {
		return "[]" + s.Elem.Type.String()
	}
	return s.Type.String()
}

// as converts the expression x, a value of shape s, to a predeclared type.
func as(typ string, s *wire.Shape, x string) string {
	if s.Type.String() == typ {
		return x
	}
	return typ + "(" + x + ")"
}

// belongs returns the expression for "m is a member of the variant that the struct v has".
func belongs(object *wire.Shape, m wire.Member, v string) string {
	var terms []string
	for _, c := range m.When {
		discriminator := object.Members[c.Member]
		switch field := v + "." + discriminator.Field; {
		case discriminator.Shape.Kind == wire.String:
			terms = append(terms, field+" == "+strconv.Quote(c.Value))
		case c.Value == "true":
			terms = append(terms, field)
		default:
			terms = append(terms, "!"+field)
		}
	}
	return strings.Join(terms, " && ")
}

// isSet returns the expression for "x, a value of shape s, is not zero".
func isSet(s *wire.Shape, x string) string {
	switch {
	case s.Pointer || s.Kind == wire.Array:
		return x + " != nil"
	case s.Secret:
		return x + `.Reveal() != ""`
	case s.Kind == wire.String:
		return x + ` != ""`
	case s.Kind == wire.Boolean:
		return x
	}
	return x + " != 0"
}

// address returns a pointer to the value of the field x, which may be a pointer already.
func address(s *wire.Shape, x string) string {
	if s.Pointer {
		return x
	}
	return "&" + x
}

// value returns the value of the field x, which may be a pointer to it.
func value(s *wire.Shape, x string) string {
	if s.Pointer {
		return "*" + x
	}
	return x
}

// dispatch writes a switch on the kind of document that pointer points to. call has a %s for the type's name.
func (m *model) dispatch(f *file, call string, name func(string) string, otherwise string) {
	f.line("switch v := pointer.(type) {")
	for _, k := range m.kinds {
		f.line("case *%v:\nreturn "+call, k.Type, name(k.Type.Name()))
	}
	f.line("}\nreturn %s", otherwise)
}

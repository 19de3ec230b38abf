package swarmpact_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/internal/wire"
)

var update = flag.Bool("update", false, "write the tables of docs/messages.md")

// The page is written by hand down to the marker, and from the types below it.
func TestMessagesPageIsWhatIsGenerated(t *testing.T) {
	const page, marker = "docs/messages.md", "<!-- Generated from here on: go test . -run Messages -update -->\n"
	head, _, found := strings.Cut(read(t, page), marker)
	require.True(t, found)

	want := head + marker
	for _, s := range messageObjects() {
		want += fmt.Sprintf("\n## %s\n\n%s", s.Name, memberTable(s))
	}
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
	}
	require.Equal(t, want, read(t, page), "run this test with -update")
}

// messageObjects lists each kind's object, followed by those that it is the first to hold.
func messageObjects() []*wire.Shape {
	var objects []*wire.Shape
	var visit func(s *wire.Shape)
	visit = func(s *wire.Shape) {
		if s.Elem != nil {
			visit(s.Elem)
		}
		if s.Kind != wire.Object || slices.ContainsFunc(objects, func(o *wire.Shape) bool { return o.Name == s.Name }) {
			return
		}
		objects = append(objects, s)
		for _, m := range s.Members {
			visit(m.Shape)
		}
	}
	for _, k := range conformance.Kinds() {
		if k.Name() != "service-descriptor" {
			value, _ := k.Parse(nil) // the zero value of the kind's type
			visit(wire.ShapeOf(reflect.TypeOf(value)))
		}
	}
	return objects
}

func memberTable(s *wire.Shape) string {
	union := slices.ContainsFunc(s.Members, func(m wire.Member) bool { return m.When != nil })
	row := func(name, kind, variant string) string {
		if !union {
			return fmt.Sprintf("| %s | %s |\n", name, kind)
		}
		return fmt.Sprintf("| %s | %s | %s |\n", name, kind, variant)
	}
	table := row("member", "type", "variant") + row("---", "---", "---")
	for _, m := range s.Members {
		var conditions []string
		for _, c := range m.When {
			discriminator, value := s.Members[c.Member], c.Value
			if discriminator.Shape.Kind == wire.String {
				value = `"` + value + `"`
			}
			conditions = append(conditions, fmt.Sprintf("`%s: %s`", discriminator.Name, value))
		}
		table += row("`"+m.Name+map[bool]string{true: "?"}[m.Optional]+"`", memberType(m.Shape), strings.Join(conditions, ", "))
	}
	return table
}

// memberType names a value's type as docs/wire.md does.
func memberType(s *wire.Shape) string {
	switch {
	case s.Kind == wire.Object:
		return fmt.Sprintf("[%s](#%s)", s.Name, strings.ToLower(s.Name))
	case s.Kind == wire.Array:
		return "array of " + memberType(s.Elem)
	case s.Kind == wire.Boolean:
		return "boolean"
	case s.Kind == wire.Number:
		return "amount"
	case s.Enum != nil:
		return "`\"" + strings.Join(s.Enum, "\"`, `\"") + "\"`"
	case s.Kind == wire.String:
		return s.Format.Name
	case s.Constant:
		return fmt.Sprintf("`%d`", s.Min)
	case s.Type.Name() == "Millis":
		return "time"
	case s.Min == 1:
		return "sequence"
	}
	return "count"
}

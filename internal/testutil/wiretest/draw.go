// Package wiretest makes documents for tests: fixed samples, and random values of any wire type.
package wiretest

import (
	"flag"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Check runs a property with a fixed seed, unless -rapid.seed names another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Valid draws a value of a wire type that satisfies the member rules, though not always the cross-field ones.
func Valid(t *rapid.T, typ reflect.Type) any { return drawer{t: t}.draw(typ) }

// Faulty is [Valid], but sometimes breaks a member rule or sets another variant's member. The value
// always has a JSON form.
func Faulty(t *rapid.T, typ reflect.Type) any { return drawer{t: t, faults: true}.draw(typ) }

type drawer struct {
	t      *rapid.T
	faults bool
}

func (d drawer) draw(typ reflect.Type) any {
	v := reflect.New(typ).Elem()
	d.fill(wire.ShapeOf(typ), v)
	return v.Interface()
}

func pick[T any](d drawer, choices ...T) T { return rapid.SampledFrom(choices).Draw(d.t, "choice") }

// fault is rare, so that most values have none or one. rapid favours the ends of a range.
func (d drawer) fault() bool { return d.faults && rapid.IntRange(0, 15).Draw(d.t, "fault") == 7 }

func (d drawer) fill(s *wire.Shape, v reflect.Value) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch s.Kind {
	case wire.String:
		SetText(v, d.text(s))
	case wire.Integer:
		if v.SetInt(pick(d, s.Min, s.Max, s.Min+(s.Max-s.Min)/5000)); d.fault() {
			v.SetInt(pick(d, s.Min-1, s.Max+1))
		}
	case wire.Number:
		if v.SetFloat(pick(d, 0, 0.1, 1e21, math.MaxFloat64, math.SmallestNonzeroFloat64)); d.fault() {
			v.SetFloat(-0.5)
		}
	case wire.Boolean:
		v.SetBool(pick(d, true, false))
	case wire.Array:
		length := pick(d, 1, 2, 0, 3)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			d.fill(s.Elem, v.Index(i))
		}
	case wire.Object:
		d.object(s, v)
	default:
		d.t.Fatalf("cannot draw a %v", v.Type())
	}
}

func (d drawer) object(s *wire.Shape, v reflect.Value) {
	// A member is drawn after those that it depends on, which have fewer conditions.
	for conditions := range 3 {
		for i, m := range s.Members {
			if len(m.When) != conditions {
				continue
			}
			belongs := true
			for _, c := range m.When {
				field := v.Field(c.Member)
				belongs = belongs && (field.String() == c.Value || field.Kind() == reflect.Bool && strconv.FormatBool(field.Bool()) == c.Value)
			}
			if belongs != d.fault() && (!m.Optional || pick(d, true, false)) {
				d.fill(m.Shape, v.Field(i))
			}
		}
	}
}

func (d drawer) text(s *wire.Shape) string {
	if d.fault() {
		return pick(d, "", " ", "a\n", "\x00\x1f\x7f\b\f", "A/b", "sha256:0", strings.Repeat("é", 256), strings.Repeat("x", 129))
	}
	if s.Enum != nil {
		return pick(d, s.Enum...)
	}
	switch s.Format.Name {
	case "id":
		return pick(d, "a", "b", "Z.9_:-", strings.Repeat("x", 128))
	case "token":
		return pick(d, "t", `!"\<>~`)
	case "platform":
		return pick(d, "linux/amd64", "linux/arm/v7")
	case "digest":
		return "sha256:" + strings.Repeat(pick(d, "0", "f"), 64)
	}
	runes := rapid.OneOf(rapid.RuneFrom([]rune("a <>&\"\\/\u2028\u2029é🐳\ufffd")), rapid.Rune().Filter(func(r rune) bool { return r >= ' ' && r != 0x7f }))
	return rapid.StringOfN(runes, 1, 8, -1).Draw(d.t, "text")
}

// SetText sets a string or a contract.WireSecret.
func SetText(v reflect.Value, text string) {
	if v.Kind() == reflect.String {
		v.SetString(text)
	} else {
		v.Set(reflect.ValueOf(contract.NewSecret(text).Wire()))
	}
}

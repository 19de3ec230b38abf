package wire

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
)

// Kind is the JSON form of a Go type.
type Kind uint8

// The kinds. A map is an object with free names.
const (
	String Kind = iota
	Integer
	Number
	Boolean
	Object
	Map
	Array
)

// Shape is what one JSON value must look like. Shapes are shared: do not change them.
type Shape struct {
	Kind Kind
	Name string // of an Object's Go type

	Type    reflect.Type // the Go type, without its pointer
	Pointer bool         // the Go value is a pointer to Type
	Secret  bool         // the String is a contract.Secret

	Format   *Format        // of a String that is not an enum
	Pattern  *regexp.Regexp // a further demand on a String
	Enum     []string       // the values of a String that is an enum
	Min, Max int64          // the bounds of an Integer; Min is also an Array's least length
	Constant bool           // the Integer must be Min

	Members []Member // of an Object
	Bare    bool     // the Object may be written as its first member alone
	Elem    *Shape   // of an Array or a Map

	tag       string             // what the validator runs
	rule      Rule               // the problem when the tag fails
	must      string             // its message
	mustMatch string             // the message when the pattern does
	hint      func(int64) string // more for the message about an Integer
}

// Member is one declared member of an object. Its index is that of its struct field.
type Member struct {
	Name      string
	Field     string // the Go name
	Shape     *Shape
	Optional  bool
	OmitEmpty bool        // it is optional by omitempty, not omitzero
	When      []Condition // all must hold for the member to belong to the object
}

// Condition says that an object's discriminator has a value.
type Condition struct {
	Member int    // the discriminator's index
	Value  string // "true" or "false" for a Boolean
}

var shapes sync.Map // reflect.Type → *Shape

// ShapeOf returns the plan of a struct type. It panics on a field that has no rule or no JSON form,
// which is a mistake in this module and not in anyone's input.
func ShapeOf(t reflect.Type) *Shape {
	known, ok := shapes.Load(t)
	if !ok {
		known, _ = shapes.LoadOrStore(t, plan(t, ""))
	}
	return known.(*Shape)
}

func plan(t reflect.Type, rule string) *Shape {
	s := &Shape{Pointer: t.Kind() == reflect.Pointer}
	if s.Pointer {
		t = t.Elem()
	}
	s.Type, s.Secret = t, t == reflect.TypeFor[contract.Secret]()
	switch kind := t.Kind(); {
	case kind == reflect.String || s.Secret:
		s.planString(t, rule)
	case kind == reflect.Int || kind == reflect.Int64:
		s.planInteger(rule)
	case kind == reflect.Float64 && rule == "amount":
		s.Kind, s.tag, s.rule, s.must = Number, rule, RuleRange, "must be a finite number, 0 or more"
	case kind == reflect.Bool:
		s.Kind = Boolean
	case kind == reflect.Struct:
		s.planObject(t)
	case kind == reflect.Slice || kind == reflect.Map:
		own, elem, _ := strings.Cut(rule, "dive,")
		s.Kind, s.Elem = Array, plan(t.Elem(), elem)
		if kind == reflect.Map {
			s.Kind = Map
		}
		if s.tag = strings.TrimSuffix(own, ","); s.tag != "" {
			s.Min, s.rule = param(s.tag, "min"), RuleRange
			s.must = fmt.Sprintf("must have %d or more elements", s.Min)
		}
	default:
		panic(fmt.Sprintf("wire: no JSON form for %v with rule %q", t, rule))
	}
	return s
}

func (s *Shape) planString(t reflect.Type, rule string) {
	s.Kind = String
	if list, ok := strings.CutPrefix(rule, "oneof="); ok {
		s.Enum = strings.Fields(list)
	} else if rule == "enum" {
		for _, value := range reflect.Zero(t).MethodByName("Values").Call(nil)[0].Seq2() {
			s.Enum = append(s.Enum, value.String())
		}
	}
	if s.Enum != nil {
		s.tag, s.rule = "oneof="+strings.Join(s.Enum, " "), RuleEnum
		if s.must = `must be one of "` + strings.Join(s.Enum, `", "`) + `"`; len(s.Enum) == 1 {
			s.must = `must be "` + s.Enum[0] + `"`
		}
		return
	}
	if named, ok := patterns[rule]; ok {
		rule, s.Pattern, s.mustMatch = named.format, regexp.MustCompile(named.expression), named.must
	}
	if s.Format = formats[rule]; s.Format == nil {
		panic(fmt.Sprintf("wire: %q is no rule for the string type %v", rule, t))
	}
	s.tag, s.rule, s.must = rule, RuleFormat, s.Format.must
}

func (s *Shape) planInteger(rule string) {
	s.Kind, s.tag = Integer, rule
	if named, ok := integerRules[rule]; ok {
		s.tag, s.hint = fmt.Sprintf("min=%d,max=%d", named.min, named.max), named.hint
	}
	if s.Constant = strings.HasPrefix(rule, "eq="); s.Constant {
		s.Min = param(rule, "eq")
		s.Max, s.rule, s.must = s.Min, RuleEnum, fmt.Sprintf("must be %d", s.Min)
		return
	}
	s.Min, s.Max = param(s.tag, "min"), param(s.tag, "max")
	s.rule, s.must = RuleRange, fmt.Sprintf("must be from %d to %d", s.Min, s.Max)
}

func (s *Shape) planObject(t reflect.Type) {
	s.Kind, s.Name = Object, t.Name()
	if t.NumField() > 64 {
		panic(fmt.Sprintf("wire: %v has more fields than a memberSet holds", t))
	}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		s.Members = append(s.Members, Member{
			Name:      name,
			Shape:     plan(field.Type, field.Tag.Get("swarmpact")),
			Optional:  options != "",
			Field:     field.Name,
			OmitEmpty: options == "omitempty",
		})
		if _, bare := field.Tag.Lookup("bare"); bare {
			s.Bare = true
		}
	}
	for i := range s.Members {
		for condition := range strings.FieldsFuncSeq(t.Field(i).Tag.Get("when"), func(r rune) bool { return r == ',' }) {
			name, value, _ := strings.Cut(condition, "=")
			at := slices.IndexFunc(s.Members, func(m Member) bool { return m.Name == name })
			s.Members[i].When = append(s.Members[i].When, Condition{at, value})
		}
	}
}

// param returns the number after name= in a validator tag.
func param(tag, name string) int64 {
	for part := range strings.SplitSeq(tag, ",") {
		if text, ok := strings.CutPrefix(part, name+"="); ok {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return n
			}
		}
	}
	panic(fmt.Sprintf("wire: rule %q has no %s", tag, name))
}

// wrongType is the message for a value of another JSON type.
func (s *Shape) wrongType() string {
	if s.Bare {
		return "must be a string or an object"
	}
	return [...]string{
		String:  "must be a string",
		Integer: "must be an integer",
		Number:  "must be a number",
		Boolean: "must be true or false",
		Object:  "must be an object",
		Map:     "must be an object",
		Array:   "must be an array",
	}[s.Kind]
}

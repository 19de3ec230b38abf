package wire

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// words is a validate tag, split at its commas.
type words []string

// param returns what follows name= in the first word that has it.
func (w words) param(name string) (string, bool) {
	for _, word := range w {
		if text, ok := strings.CutPrefix(word, name+"="); ok {
			return text, true
		}
	}
	return "", false
}

// number is param for a word that must be there.
func (w words) number(name string) int64 {
	text, _ := w.param(name)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(fmt.Sprintf("wire: the rule %q has no %s", w, name))
	}
	return n
}

// plan returns the shape of a value with the given validate tag and swarmpact tag.
func plan(t reflect.Type, rule words, named string) *Shape {
	s := &Shape{Pointer: t.Kind() == reflect.Pointer}
	if s.Pointer {
		t = t.Elem()
	}
	s.Type, s.Secret = t, t == reflect.TypeFor[contract.WireSecret]()
	switch kind := t.Kind(); {
	case kind == reflect.String || s.Secret:
		s.planString(rule, named)
	case kind == reflect.Int || kind == reflect.Int64:
		s.planInteger(rule, named)
	case kind == reflect.Float64 && rule.number("min") == 0:
		s.Kind, s.tag, s.rule, s.must = Number, "amount", RuleRange, "must be a finite number, 0 or more"
	case kind == reflect.Bool:
		s.Kind = Boolean
	case kind == reflect.Struct:
		s.planObject()
	case kind == reflect.Slice || kind == reflect.Map:
		s.planContainer(rule, named)
	default:
		panic(fmt.Sprintf("wire: no JSON form for %v with the rule %q", t, rule))
	}
	return s
}

func (s *Shape) planContainer(rule words, named string) {
	var elements words
	if i := slices.Index(rule, "dive"); i >= 0 {
		rule, elements = rule[:i], rule[i+1:]
	}
	if s.Kind, s.Elem = Array, plan(s.Type.Elem(), elements, named); s.Type.Kind() == reflect.Map {
		s.Kind = Map
	}
	if least, ok := rule.param("min"); ok {
		s.Min, s.tag, s.rule, s.must = rule.number("min"), "min="+least, RuleRange, "must have "+least+" or more elements"
	}
}

// typeFormats holds the formats that follow from the Go type.
var typeFormats = map[reflect.Type]string{reflect.TypeFor[contract.Digest](): "digest", reflect.TypeFor[contract.Platform](): "platform"}

func (s *Shape) planString(rule words, named string) {
	s.Kind = String
	if list, ok := rule.param("oneof"); ok {
		s.Enum, s.tag, s.rule = strings.Fields(list), "oneof="+list, RuleEnum
		if s.must = `must be one of "` + strings.Join(s.Enum, `", "`) + `"`; len(s.Enum) == 1 {
			s.must = `must be "` + list + `"`
		}
		return
	}
	if p, ok := patterns[named]; ok {
		named, s.Pattern, s.mustMatch = p.format, regexp.MustCompile(p.expression), p.must
	}
	s.Format = formats[cmp.Or(named, typeFormats[s.Type], "text")]
	if _, bounded := rule.param("max"); s.Format == nil || bounded && rule.number("max") != int64(s.Format.MaxLength) {
		panic(fmt.Sprintf("wire: %q and %q are no rule for a string", rule, named))
	}
	s.tag, s.rule, s.must = s.Format.Name, RuleFormat, s.Format.must
}

func (s *Shape) planInteger(rule words, named string) {
	s.Kind, s.hint = Integer, hints[named]
	if _, s.Constant = rule.param("eq"); s.Constant {
		s.Min, s.Max = rule.number("eq"), rule.number("eq")
		s.rule, s.must = RuleEnum, fmt.Sprintf("must be %d", s.Min)
	} else {
		s.Min, s.Max = rule.number("min"), rule.number("max")
		s.rule, s.must = RuleRange, fmt.Sprintf("must be from %d to %d", s.Min, s.Max)
	}
	s.tag = fmt.Sprintf("min=%d,max=%d", s.Min, s.Max)
}

func (s *Shape) planObject() {
	if s.Kind, s.Name = Object, s.Type.Name(); s.Type.NumField() > 64 {
		panic(fmt.Sprintf("wire: %v has more fields than a memberSet holds", s.Type))
	}
	for field := range s.Type.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" { // it comes last, so that a member's index is its field's
			break
		}
		s.Members = append(s.Members, Member{
			Name:      name,
			Shape:     plan(field.Type, ruleOf(field), field.Tag.Get("swarmpact")),
			Optional:  options != "",
			Field:     field.Name,
			OmitEmpty: options == "omitempty",
			When:      conditions(s.Type, field),
		})
		if _, bare := field.Tag.Lookup("bare"); bare {
			s.Bare = true
		}
	}
}

func ruleOf(field reflect.StructField) words { return strings.Split(field.Tag.Get("validate"), ",") }

// conditions returns the condition of a field's excluded_unless, after those of its discriminator.
func conditions(object reflect.Type, field reflect.StructField) []Condition {
	condition, ok := ruleOf(field).param("excluded_unless")
	if !ok {
		return nil
	}
	name, value, _ := strings.Cut(condition, " ")
	discriminator, _ := object.FieldByName(name)
	return append(conditions(object, discriminator), Condition{discriminator.Index[0], value})
}

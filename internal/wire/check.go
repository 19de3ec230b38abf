package wire

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

// Check validates the struct that pointer points to by the same rules as [Decode]. A string that is not
// UTF-8, which has no JSON, is a format problem, and NaN or an infinity a range problem.
func Check(pointer any) Report {
	v := reflect.ValueOf(pointer).Elem()
	shape := ShapeOf(v.Type())
	if shape.Size(v) > contract.MaxDocumentBytes {
		return only(Root, RuleLimit, tooLarge)
	}
	var c checker
	if c.value(shape, v); c.tooWide {
		return only(Root, RuleLimit, tooWide)
	}
	return c.finish()
}

type checker struct {
	cursor
	tooWide bool
}

func (c *checker) value(s *Shape, v reflect.Value) {
	if c.Full() {
		return
	}
	if s.Pointer {
		if v = v.Elem(); !v.IsValid() {
			c.problem(RuleType, s.wrongType())
			return
		}
	}
	switch s.Kind {
	case Object:
		c.object(s, v)
	case Map:
		c.mapping(s, v)
	case Array:
		c.array(s, v)
	default:
		c.checkRule(s, v)
	}
}

func (c *checker) object(s *Shape, v reflect.Value) {
	if s.Bare && onlyFirstIsSet(v) {
		c.value(s.Members[0].Shape, v.Field(0))
		return
	}
	// In the decoder's order: what every variant has, then what depends on it.
	var valid memberSet
	for i := range s.Members {
		if m := &s.Members[i]; m.When == nil && c.member(m, v.Field(i)) {
			valid.add(i)
		}
	}
	for i := range s.Members {
		if s.Members[i].When != nil && s.Members[i].Shape.Kind == Boolean {
			valid.add(i) // a Go bool cannot be wrong, so it can be a discriminator before its turn
		}
	}
	for i := range s.Members {
		m := &s.Members[i]
		if m.When == nil {
			continue
		}
		switch relation, unmet := m.variantState(v, valid); {
		case relation == belongs:
			c.member(m, v.Field(i))
		case relation == foreign && !v.Field(i).IsZero():
			c.memberProblem(m.Name, RuleUnknownMember, s.onlyWhen(unmet))
		}
	}
}

// member checks a field, and reports whether it is there and has no problem.
func (c *checker) member(m *Member, field reflect.Value) bool {
	if m.omitted(field) {
		return false
	}
	before := len(c.list)
	c.enter(m.Name)
	c.value(m.Shape, field)
	c.leave()
	return len(c.list) == before
}

// omitted reports whether m is optional and its field counts as absent.
func (m *Member) omitted(field reflect.Value) bool {
	return m.Optional && field.IsZero() || m.OmitEmpty && m.Shape.Kind >= Map && field.Len() == 0
}

func onlyFirstIsSet(v reflect.Value) bool {
	for i := 1; i < v.NumField(); i++ {
		if !v.Field(i).IsZero() {
			return false
		}
	}
	return true
}

func (c *checker) array(s *Shape, v reflect.Value) {
	if v.Len() > contract.MaxArrayLength {
		c.problem(RuleLimit, tooLongArray)
		return
	}
	for i := range v.Len() {
		c.enterIndex(i)
		c.value(s.Elem, v.Index(i))
		c.leave()
	}
	c.checkRule(s, v)
}

func (c *checker) mapping(s *Shape, v reflect.Value) {
	if v.Len() > contract.MaxObjectMembers {
		c.tooWide = true
		return
	}
	for _, key := range sortedKeys(v) {
		c.enter(key.String())
		if !utf8.ValidString(key.String()) {
			c.problem(RuleFormat, notUTF8)
		}
		c.value(s.Elem, v.MapIndex(key))
		c.leave()
	}
}

func sortedKeys(v reflect.Value) []reflect.Value {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

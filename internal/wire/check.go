package wire

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

// Check gives the struct that pointer points to the verdict of its JSON. A string that is not UTF-8,
// which has no JSON, is a format problem, and NaN or an infinity a range problem.
func Check(pointer any, options Options) Report {
	v := reflect.ValueOf(pointer).Elem()
	shape := ShapeOf(v.Type())
	if sizeBound(shape, v) > contract.MaxDocumentBytes {
		if data, err := json.Marshal(pointer); err == nil && len(data) > contract.MaxDocumentBytes {
			return only(Root, RuleLimit, tooLarge)
		}
	}
	if options.Direct != nil && options.Direct(pointer) {
		return Report{}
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
	if s.pointer {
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
		c.judge(s, v)
	}
}

func (c *checker) object(s *Shape, v reflect.Value) {
	if s.Bare && onlyFirstIsSet(v) {
		c.value(s.Members[0].Shape, v.Field(0))
		return
	}
	// In the decoder's order: what every variant has, then what depends on it.
	var sound memberSet
	for i := range s.Members {
		if m := &s.Members[i]; m.When == nil && c.member(m, v.Field(i)) {
			sound.add(i)
		}
	}
	for i := range s.Members {
		if s.Members[i].When != nil && s.Members[i].Shape.Kind == Boolean {
			sound.add(i) // a Go bool cannot be wrong, so it can be a discriminator before its turn
		}
	}
	for i := range s.Members {
		m := &s.Members[i]
		if m.When == nil {
			continue
		}
		switch standing, unmet := m.standing(v, sound); {
		case standing == belongs:
			c.member(m, v.Field(i))
		case standing == foreign && !v.Field(i).IsZero():
			c.memberProblem(m.Name, RuleUnknownMember, s.onlyWhen(unmet))
		}
	}
}

// member checks a field, and reports whether it is there and has no problem.
func (c *checker) member(m *Member, field reflect.Value) bool {
	if m.Optional && field.IsZero() || m.omitEmpty && m.Shape.Kind >= Map && field.Len() == 0 {
		return false
	}
	before := len(c.list)
	c.enter(m.Name)
	c.value(m.Shape, field)
	c.leave()
	return len(c.list) == before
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
	c.judge(s, v)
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

// sizeBound returns a number that the length of v's JSON cannot exceed.
func sizeBound(s *Shape, v reflect.Value) int64 {
	const longestEscape, longestScalar = 6, 25
	if s.pointer {
		if v = v.Elem(); !v.IsValid() {
			return longestScalar
		}
	}
	size := int64(2)
	switch s.Kind {
	case String:
		size += longestEscape * int64(len(textOf(s, v)))
	case Object:
		for i := range s.Members {
			size += int64(len(s.Members[i].Name)) + 4 + sizeBound(s.Members[i].Shape, v.Field(i))
		}
	case Map:
		for key, elem := range v.Seq2() {
			size += longestEscape*int64(key.Len()) + 4 + sizeBound(s.Elem, elem)
		}
	case Array:
		for i := range v.Len() {
			size += 1 + sizeBound(s.Elem, v.Index(i))
		}
	default:
		size += longestScalar
	}
	return size
}

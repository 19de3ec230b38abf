package wire

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

// objectState is what is known of an object while its members are read.
type objectState struct {
	seen     memberSet
	valid    memberSet         // seen, and without a problem
	deferred map[int][]Problem // of members that may yet turn out to be another variant's
}

func (d *decoder) object(s *Shape, v reflect.Value) bool {
	var state objectState
	ok := d.members(func(name nameRef) bool {
		text := d.scratch.unquote(d.quoted(name))
		switch i := s.find(text); {
		case i < 0 && d.open:
			d.enterUndeclared(name)
		case i < 0:
			message := d.unknown(s, text)
			d.enterUndeclared(name)
			d.problem(RuleUnknownMember, message)
		case state.seen.has(i):
			return d.end(Child(d.path(), s.Members[i].Name), RuleDuplicateMember, repeated)
		default:
			return d.member(&s.Members[i], i, v.Field(i), &state)
		}
		ok := d.ignore()
		d.leave()
		return ok
	})
	if ok && !d.Full() {
		d.checkPresence(s, v, &state)
	}
	return ok
}

// find returns the index of the named member, or -1.
func (s *Shape) find(name []byte) int {
	for i := range s.Members {
		if s.Members[i].Name == string(name) {
			return i
		}
	}
	return -1
}

func (d *decoder) member(m *Member, i int, field reflect.Value, state *objectState) bool {
	state.seen.add(i)
	d.enter(m.Name)
	before := d.list
	if m.When != nil {
		d.list = nil
	}
	count := len(d.list)
	ok := d.value(m.Shape, field)
	d.leave()
	if len(d.list) == count {
		state.valid.add(i)
	}
	if m.When != nil {
		if !state.valid.has(i) {
			if state.deferred == nil {
				state.deferred = map[int][]Problem{}
			}
			state.deferred[i] = d.list
		}
		d.list = before
	}
	return ok
}

// unknown returns the message for a member that s does not declare.
func (d *decoder) unknown(s *Shape, name []byte) string {
	for i := 0; i < len(s.Members) && !d.Full(); i++ {
		if known := s.Members[i].Name; len(known) == len(name) && strings.EqualFold(known, string(name)) {
			return "is not a known member; names are case-sensitive, so write " + known
		}
	}
	return "is not a known member"
}

// checkPresence reports the members that are missing or out of place, once the variant is known.
func (d *decoder) checkPresence(s *Shape, v reflect.Value, state *objectState) {
	for i := range s.Members {
		m := &s.Members[i]
		switch relation, unmet := m.variantState(v, state.valid); {
		case relation == foreign && state.seen.has(i):
			d.memberProblem(m.Name, RuleUnknownMember, s.onlyWhen(unmet))
		case relation == belongs && state.seen.has(i):
			for _, p := range state.deferred[i] {
				d.Add(p.Path, p.Rule, p.Message)
			}
		case relation == belongs && !m.Optional:
			d.memberProblem(m.Name, RuleRequired, "is required")
		}
	}
}

func (d *decoder) mapping(s *Shape, v reflect.Value) bool {
	v.Set(reflect.MakeMap(v.Type()))
	return d.members(func(name nameRef) bool {
		key, elem := string(d.scratch.unquote(d.quoted(name))), reflect.New(v.Type().Elem()).Elem()
		d.enterUndeclared(name)
		if d.rawStrings && !utf8.Valid(d.quoted(name)) {
			d.problem(RuleFormat, notUTF8)
		}
		ok := d.value(s.Elem, elem)
		d.leave()
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), elem)
		return ok
	})
}

func (d *decoder) array(s *Shape, v reflect.Value) bool {
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	problems, tooLong := len(d.list), false
	ok := d.elements(']', func(i int) bool {
		d.enterIndex(i)
		defer d.leave()
		if tooLong = i >= contract.MaxArrayLength; tooLong {
			return d.ignore()
		}
		if i == v.Cap() {
			v.Grow(i + 1)
		}
		v.SetLen(i + 1)
		return d.value(s.Elem, v.Index(i))
	})
	if tooLong {
		d.list = d.list[:problems] // or the elements' problems could crowd this one out
		d.problem(RuleLimit, tooLongArray)
	} else {
		d.checkRule(s, v)
	}
	return ok
}

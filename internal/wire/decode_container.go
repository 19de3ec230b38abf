package wire

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

// reading is what is known of an object while its members go by.
type reading struct {
	seen  memberSet
	sound memberSet         // seen, and without a problem
	held  map[int][]Problem // of members that may yet turn out to be another variant's
}

func (d *decoder) object(s *Shape, v reflect.Value) bool {
	if !d.delimiter() {
		return false
	}
	var r reading
	undeclared, next := len(d.names), 0
	for count := 1; ; count++ {
		quoted, ok := d.name(count)
		if !ok {
			return false
		}
		if quoted == nil {
			break
		}
		name := d.unquote(quoted)
		i := s.find(name, next)
		switch {
		case i < 0:
			ok = d.undeclared(s, name, quoted)
		case r.seen.has(i):
			ok = d.end(Child(d.path(), s.Members[i].Name), RuleDuplicateMember, repeated)
		case !d.quick:
			ok = d.member(&s.Members[i], i, v.Field(i), &r)
		default:
			r.seen.add(i)
			r.sound.add(i)
			if shape := s.Members[i].Shape; shape.Kind < Object && !shape.pointer {
				ok = d.scalar(shape, v.Field(i))
			} else {
				ok = d.value(shape, v.Field(i))
			}
		}
		if !ok {
			return false
		}
		next = i + 1
	}
	if len(d.names) > undeclared && !d.distinct(undeclared) {
		return false
	}
	if s.union || r.seen&s.required != s.required {
		d.settle(s, v, &r)
	}
	return !d.quick || len(d.list) == 0
}

// find returns the index of the named member, or -1. It looks first at the likeliest one.
func (s *Shape) find(name []byte, likely int) int {
	if likely < len(s.Members) && s.Members[likely].Name == string(name) {
		return likely
	}
	for i := range s.Members {
		if s.Members[i].Name == string(name) {
			return i
		}
	}
	return -1
}

func (d *decoder) member(m *Member, i int, field reflect.Value, r *reading) bool {
	r.seen.add(i)
	d.enter(m.Name)
	before := d.list
	if m.When != nil {
		d.list = nil
	}
	count := len(d.list)
	ok := d.value(m.Shape, field)
	d.leave()
	if len(d.list) == count {
		r.sound.add(i)
	}
	if m.When != nil {
		if !r.sound.has(i) {
			if r.held == nil {
				r.held = map[int][]Problem{}
			}
			r.held[i] = d.list
		}
		d.list = before
	}
	return ok
}

func (d *decoder) undeclared(s *Shape, name, quoted []byte) bool {
	d.remember(name, quoted)
	d.enter(string(name))
	ok := (d.open || d.refuse(RuleUnknownMember, d.unknown(s, name))) && d.ignore()
	d.leave()
	return ok
}

func (d *decoder) unknown(s *Shape, name []byte) string {
	for i := 0; i < len(s.Members) && !d.Full(); i++ {
		if known := s.Members[i].Name; len(known) == len(name) && strings.EqualFold(known, string(name)) {
			return "is not a known member; names are case-sensitive, and this one is spelled " + known
		}
	}
	return "is not a known member"
}

// settle judges which members are missing or out of place, now that the variant is known.
func (d *decoder) settle(s *Shape, v reflect.Value, r *reading) {
	for i := range s.Members {
		m := &s.Members[i]
		if m.When == nil && (m.Optional || r.seen.has(i)) {
			continue
		}
		switch standing, unmet := m.standing(v, r.sound); {
		case standing == foreign && r.seen.has(i):
			d.memberProblem(m.Name, RuleUnknownMember, s.onlyWhen(unmet))
		case standing == belongs && r.seen.has(i):
			for _, p := range r.held[i] {
				d.Add(p.Path, p.Rule, p.Message)
			}
		case standing == belongs && !m.Optional:
			d.memberProblem(m.Name, RuleRequired, "is required")
		}
	}
}

func (d *decoder) mapping(s *Shape, v reflect.Value) bool {
	if !d.delimiter() {
		return false
	}
	v.Set(reflect.MakeMap(v.Type()))
	first := len(d.names)
	for count := 1; ; count++ {
		quoted, ok := d.name(count)
		if quoted == nil {
			return ok && d.distinct(first)
		}
		name := d.unquote(quoted)
		d.remember(name, quoted)
		key, elem := string(name), reflect.New(v.Type().Elem()).Elem()
		d.enter(key)
		if d.rawStrings && !utf8.Valid(quoted) {
			d.problem(RuleFormat, notUTF8)
		}
		ok = d.value(s.Elem, elem)
		d.leave()
		if !ok {
			return false
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), elem)
	}
}

func (d *decoder) array(s *Shape, v reflect.Value) bool {
	if !d.delimiter() {
		return false
	}
	start, problems := d.tokens.InputOffset(), len(d.list)
	n := 0
	for ; d.tokens.PeekKind() != ']'; n++ {
		var ok bool
		d.enterIndex(n)
		if n < contract.MaxArrayLength {
			if n == v.Cap() {
				v.Grow(d.roomFor(n, start))
			}
			v.SetLen(n + 1)
			ok = d.value(s.Elem, v.Index(n))
		} else {
			ok = !d.quick && d.ignore()
		}
		d.leave()
		if !ok {
			return false
		}
	}
	switch {
	case n > contract.MaxArrayLength:
		d.list = d.list[:problems] // or the elements' problems could crowd this one out
		d.problem(RuleLimit, tooLongArray)
	case n == 0:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		fallthrough
	default:
		if !d.quick {
			d.judge(s, v)
		}
	}
	return d.delimiter()
}

// roomFor says how many more elements to make room for after n, read since the offset start. Once a
// few have shown their size, it guesses that the rest of the document is more of the same.
func (d *decoder) roomFor(n int, start int64) int {
	const sample = 16
	if n < sample {
		return sample - n
	}
	offset := d.tokens.InputOffset()
	guess := (int64(len(d.data)) - offset) * int64(n) / (offset - start)
	return int(min(guess+guess/8+1, int64(contract.MaxArrayLength-n)))
}

package wire

import (
	"bytes"
	"reflect"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/lex"
)

// Options says how to treat one kind of document.
type Options struct {
	// Open lets the document have members that its type does not declare, at any depth.
	Open bool
}

// Decode reads one JSON document into the zero struct that into points to. Members that are not
// [Report.Clean] hold nothing of use afterwards. The value shares no memory with data.
func Decode(data []byte, into any, options Options) Report {
	return decode(data, into, options, false)
}

func decode(data []byte, into any, options Options, rawStrings bool) Report {
	if len(data) > contract.MaxDocumentBytes {
		return only(Root, RuleLimit, tooLarge)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	d := decoder{data: data, rest: data, open: options.Open, rawStrings: rawStrings}
	if !d.document(reflect.ValueOf(into).Elem()) {
		return only(d.fatal.Path, d.fatal.Rule, d.fatal.Message)
	}
	return d.finish()
}

// decoder reads one document. Its methods return false after a fatal problem, which ends the reading.
type decoder struct {
	cursor
	data  []byte
	rest  []byte // the unread end of data
	depth int    // how many objects and arrays are open
	fatal Problem

	open       bool
	rawStrings bool // data was written from Go strings, so bad UTF-8 is a member's problem

	names []nameRef // of the undeclared members of the objects that are being read
}

func (d *decoder) document(v reflect.Value) bool {
	if d.peek(); len(d.rest) == 0 {
		return d.syntaxAt(d.offset(), "there is no value")
	}
	if !d.value(ShapeOf(v.Type()), v) {
		return false
	}
	d.rest = lex.SkipSpace(d.rest)
	return len(d.rest) == 0 || d.unexpected("there is more data after the value")
}

func (d *decoder) value(s *Shape, v reflect.Value) bool {
	if s.Pointer {
		v.Set(reflect.New(s.Type))
		v = v.Elem()
	}
	switch next := d.peek(); {
	case next == '{' && s.Kind == Object:
		return d.object(s, v)
	case next == '{' && s.Kind == Map:
		return d.mapping(s, v)
	case next == '[' && s.Kind == Array:
		return d.array(s, v)
	case next == '"' && s.Bare:
		return d.scalar(s.Members[0].Shape, v.Field(0))
	case next != '{' && next != '[' && s.Kind < Object:
		return d.scalar(s, v)
	}
	d.problem(RuleType, s.wrongType())
	return d.ignore()
}

// end records a fatal problem.
func (d *decoder) end(path string, rule Rule, message string) bool {
	d.fatal = Problem{path, rule, message}
	return false
}

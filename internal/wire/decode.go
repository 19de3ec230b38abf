package wire

import (
	"bytes"
	"reflect"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// Options says how to treat one kind of document.
type Options struct {
	// Open lets the document have members that its type does not declare, at any depth.
	Open bool

	// Direct, when set, is given a pointer to the value and reports whether it keeps every member rule.
	// A value that it passes is spared the tag validator.
	Direct func(pointer any) bool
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
	v := reflect.ValueOf(into).Elem()
	shape := ShapeOf(v.Type())

	d := decoders.Get().(*decoder)
	defer d.release()
	d.data, d.open, d.rawStrings, d.escapes = data, options.Open, rawStrings, bytes.IndexByte(data, '\\') >= 0
	if options.Direct != nil {
		if d.document(shape, v, true) && len(d.list) == 0 && options.Direct(into) {
			return Report{}
		}
		v.SetZero()
	}
	if !d.document(shape, v, false) {
		return only(d.fatal.Path, d.fatal.Rule, d.fatal.Message)
	}
	return d.finish()
}

// decoder reads one document. Its methods return false when the reading has ended: after a fatal
// problem, or in a quick pass after any.
type decoder struct {
	cursor
	source bytes.Buffer // jsontext reads a bytes.Buffer in place
	tokens jsontext.Decoder
	data   []byte
	fatal  Problem

	open       bool
	quick      bool // look at structure and types only, keep no path, and give up at the first problem
	rawStrings bool // data was written from Go strings, so bad UTF-8 is a member's problem
	escapes    bool // data has a backslash

	names   []nameRef       // of the undeclared members of the objects that are being read
	scratch []byte          // the last string that had to be unescaped
	arena   strings.Builder // where short strings are allocated together
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (d *decoder) release() {
	d.names, d.scratch = nil, nil // either may have grown to the size of a hostile document
	d.arena.Reset()
	decoders.Put(d)
}

var (
	// Repeated names are found here, more cheaply than jsontext can without knowing the members.
	strictTokens = []jsontext.Options{jsontext.AllowDuplicateNames(true)}
	rawTokens    = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

func (d *decoder) document(s *Shape, v reflect.Value, quick bool) bool {
	d.Report, d.trail, d.names, d.quick = Report{}, d.trail[:0], d.names[:0], quick
	d.source = *bytes.NewBuffer(d.data)
	if d.rawStrings {
		d.tokens.Reset(&d.source, rawTokens...)
	} else {
		d.tokens.Reset(&d.source, strictTokens...)
	}
	if !d.value(s, v) {
		return false
	}
	if rest := bytes.TrimLeft(d.data[d.tokens.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return d.syntaxAt(len(d.data)-len(rest), "more follows the value")
	}
	return true
}

func (d *decoder) value(s *Shape, v reflect.Value) bool {
	if s.pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch next := d.tokens.PeekKind(); {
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
	return d.refuse(RuleType, s.wrongType()) && d.ignore()
}

// refuse records a problem at the current place.
func (d *decoder) refuse(rule, message string) bool {
	d.problem(rule, message)
	return !d.quick
}

// end records a problem that ends the check.
func (d *decoder) end(path, rule, message string) bool {
	d.fatal = Problem{path, rule, message}
	return false
}

// delimiter reads a bracket or a brace.
func (d *decoder) delimiter() bool {
	if _, err := d.tokens.ReadToken(); err != nil {
		return d.syntax(err)
	}
	return d.tokens.StackDepth() <= contract.MaxDepth || d.end(Root, RuleLimit, tooDeep)
}

// name reads the name of an object's count-th member, with its quotes. It returns nil at the object's end.
func (d *decoder) name(count int) (quoted []byte, ok bool) {
	start := d.tokens.InputOffset()
	if _, err := d.tokens.ReadToken(); err != nil {
		return nil, d.syntax(err)
	}
	quoted = d.data[start:d.tokens.InputOffset()]
	if quoted[len(quoted)-1] == '}' {
		return nil, true
	}
	if count > contract.MaxObjectMembers {
		return nil, d.end(Root, RuleLimit, tooWide)
	}
	for quoted[0] != '"' { // a comma or white space
		quoted = quoted[1:]
	}
	return quoted, true
}

// unquote returns the text of a JSON string. It is good until the next call.
func (d *decoder) unquote(quoted []byte) []byte {
	if d.escapes && bytes.IndexByte(quoted, '\\') >= 0 {
		d.scratch, _ = jsontext.AppendUnquote(d.scratch[:0], quoted) // the tokenizer has checked it
		return d.scratch
	}
	return quoted[1 : len(quoted)-1]
}

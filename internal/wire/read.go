package wire

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// Read fills the zero struct that into points to from an input of unknown form: a value of that type,
// a pointer to one, JSON bytes, or what encoding/json decodes into an any.
func Read(input, into any, options Options) Report {
	target := reflect.ValueOf(into).Elem()
	v := reflect.Indirect(reflect.ValueOf(input))
	switch {
	case v.IsValid() && v.Type() == target.Type():
		target.Set(v)
		return Check(into)
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return Decode(v.Bytes(), into, options)
	case v.Kind() == reflect.Map:
		var e treeEncoder
		if e.value(v, 1); e.tooDeep {
			return only(Root, RuleLimit, tooDeep)
		}
		return decode(e.out, into, options, true)
	case !v.IsValid():
		return only(Root, RuleType, "must be an object, not nil")
	}
	return only(Root, RuleType, fmt.Sprintf("must be an object: a %v, JSON in a []byte, or a map; not a %T", target.Type(), input))
}

// treeEncoder turns decoded JSON back into text without repairing it, as encoding/json would: what has no
// JSON form is written so that the decoder refuses it at its own path.
type treeEncoder struct {
	out     []byte
	tooDeep bool
}

func (e *treeEncoder) value(v reflect.Value, depth int) {
	if e.tooDeep || len(e.out) > contract.MaxDocumentBytes {
		return
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case v.Kind() == reflect.String && v.Type() == reflect.TypeFor[json.Number]():
		e.number(jsontext.Value(v.String()))
	case v.Kind() == reflect.String:
		e.text(v.String())
	case v.Kind() == reflect.Bool:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case v.CanInt():
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case v.CanUint():
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		e.out = append(e.out, "1e999"...)
	case v.CanFloat():
		e.out = strconv.AppendFloat(e.out, v.Float(), 'g', -1, 64)
	case v.Kind() == reflect.Slice && !v.IsNil():
		e.container("[]", v.Len(), depth, func(i int) { e.value(v.Index(i), depth+1) })
	case v.Kind() == reflect.Map && !v.IsNil() && v.Type().Key().Kind() == reflect.String:
		keys := sortedKeys(v)
		e.container("{}", len(keys), depth, func(i int) {
			e.text(keys[i].String())
			e.out = append(e.out, ':')
			e.value(v.MapIndex(keys[i]), depth+1)
		})
	default:
		e.out = append(e.out, "null"...)
	}
}

func (e *treeEncoder) container(brackets string, length, depth int, write func(i int)) {
	if depth > contract.MaxDepth {
		e.tooDeep = true
		return
	}
	e.out = append(e.out, brackets[0])
	for i := range length {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		write(i)
	}
	e.out = append(e.out, brackets[1])
}

func (e *treeEncoder) number(literal jsontext.Value) {
	if literal.Kind() != '0' || !literal.IsValid() {
		literal = jsontext.Value("null")
	}
	e.out = append(e.out, literal...)
}

func (e *treeEncoder) text(s string) {
	e.out, _ = jsontext.AppendQuote(e.out, strings.ToValidUTF8(s, ""))
	if !utf8.ValidString(s) {
		e.out = append(e.out[:len(e.out)-1], 0xff, '"')
	}
}

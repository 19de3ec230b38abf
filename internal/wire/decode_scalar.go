package wire

import (
	"bytes"
	"math"
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

func (d *decoder) scalar(s *Shape, v reflect.Value) bool {
	raw, ok := d.token()
	if !ok || d.Full() { // once the report is full, only a fatal problem can change it
		return ok
	}
	if broken, message := d.store(s, v, raw); broken != "" {
		d.problem(broken, message)
	} else {
		d.checkRule(s, v)
	}
	return true
}

// store converts a scalar token into v, or returns the rule that keeps it from fitting.
func (d *decoder) store(s *Shape, v reflect.Value, raw []byte) (broken Rule, message string) {
	first := raw[0]
	numeric := first == '-' || '0' <= first && first <= '9'
	switch {
	case s.Kind == String && first == '"':
		switch {
		case d.rawStrings && !utf8.Valid(raw):
			return RuleFormat, notUTF8
		case len(raw) > rule.MaxQuoted:
			return s.rule, s.must
		case s.Secret:
			v.Set(reflect.ValueOf(contract.NewSecret(string(d.scratch.unquote(raw))).Wire()))
		default:
			v.SetString(string(d.scratch.unquote(raw)))
		}
	case s.Kind == Boolean && (first == 't' || first == 'f'):
		v.SetBool(first == 't')
	case s.Kind == Number && numeric:
		v.SetFloat(number(raw))
	case s.Kind == Integer && numeric:
		x := number(raw)
		fraction := x != math.Trunc(x)
		if fraction && !s.Constant {
			return RuleType, s.wrongType()
		}
		if fraction || math.Abs(x) > contract.MaxInteger || v.OverflowInt(int64(x)) {
			return s.rule, s.must
		}
		v.SetInt(int64(x))
	default:
		return RuleType, s.wrongType()
	}
	return "", ""
}

// unquoter is a buffer for strings that have escapes.
type unquoter []byte

// unquote returns the text of a valid JSON string. The result is valid until the next call.
func (u *unquoter) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	*u, _ = jsontext.AppendUnquote((*u)[:0], quoted)
	return *u
}

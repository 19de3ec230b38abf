package wire

import (
	"math"
	"reflect"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

func (d *decoder) scalar(s *Shape, v reflect.Value) bool {
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return d.syntax(err)
	}
	if d.Full() {
		return true // only a fatal problem can change the report now
	}
	first := raw[0]
	numeric := first == '-' || '0' <= first && first <= '9'
	switch {
	case s.Kind == String && first == '"':
		if d.rawStrings && !utf8.Valid(raw) {
			return d.refuse(RuleFormat, notUTF8)
		}
		d.setString(s, v, d.unquote(raw))
	case s.Kind == Boolean && (first == 't' || first == 'f'):
		v.SetBool(first == 't')
	case s.Kind == Number && numeric:
		v.SetFloat(number(raw))
	case s.Kind == Integer && numeric:
		x := number(raw)
		fraction := x != math.Trunc(x)
		if fraction && !s.Constant {
			return d.refuse(RuleType, s.wrongType())
		}
		if fraction || math.Abs(x) > contract.MaxInteger || v.OverflowInt(int64(x)) {
			return d.refuse(s.rule, s.must)
		}
		v.SetInt(int64(x))
	default:
		return d.refuse(RuleType, s.wrongType())
	}
	if !d.quick {
		d.judge(s, v)
	}
	return true
}

func (d *decoder) setString(s *Shape, v reflect.Value, text []byte) {
	if s.secret {
		// Apart from the arena, so that keeping any other member does not keep the secret.
		*v.Addr().Interface().(*contract.Secret) = contract.NewSecret(string(text))
		return
	}
	for _, value := range s.Enum {
		if value == string(text) {
			v.SetString(value)
			return
		}
	}
	v.SetString(d.keep(text))
}

// keep copies text into a block that it shares with its neighbours, which saves an allocation for each.
func (d *decoder) keep(text []byte) string {
	const block = 4096
	if len(text) > block/4 {
		return string(text)
	}
	if d.arena.Cap()-d.arena.Len() < len(text) {
		d.arena.Reset()
		unread := len(d.data) - int(d.tokens.InputOffset())
		d.arena.Grow(min(block, len(text)+unread/2))
	}
	start := d.arena.Len()
	d.arena.Write(text)
	return d.arena.String()[start:]
}

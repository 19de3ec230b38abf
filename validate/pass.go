package validate

import (
	"fmt"
	"sync"

	"github.com/swarmpact/swarmpact/internal/codec"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// pass validates one document in two steps: decode or encode applies the member rules, and crossField
// the rest. The first step tries the generated code, and uses reflection when that does not accept.
type pass struct {
	checker document.Checker
	writer  codec.Writer
}

var passes = sync.Pool{New: func() any {
	p := new(pass)
	p.checker.Digests = &p.writer
	return p
}}

func newPass() *pass { return passes.Get().(*pass) }

func (p *pass) release() {
	p.checker.Report = wire.Report{}
	p.writer.Reset()
	passes.Put(p)
}

// In decode and encode, reflection gets a value of its own, so that the caller's can stay on the stack.

func decode[T Document](p *pass, data []byte, value *T) {
	if !p.writer.Decode(data, value) {
		var zero T
		*value = zero // what was read so far can be collected meanwhile
		explained := new(T)
		p.checker.Report = wire.Decode(data, explained, wire.Options{Open: document.Of[T]().Open})
		*value = *explained
	}
}

// encode returns the JSON of a value whose members are valid. It is valid until the pass is released.
func encode[T Document](p *pass, value *T) []byte {
	data := p.writer.Encode(value)
	if data == nil {
		p.writer.Reset()
		if p.checker.Report = wire.Check(new(*value)); len(p.checker.Problems()) == 0 {
			p.checker.Add(wire.Root, wire.RuleType, fmt.Sprintf("cannot be encoded: the generated code for %v is out of date", document.Of[T]().Type))
		}
	}
	return data
}

// crossField returns all the problems of the pass.
func crossField[T Document](p *pass, value *T) Problems {
	if check := document.CrossField[T](); check != nil {
		check(&p.checker, *value)
	}
	return p.checker.Problems()
}

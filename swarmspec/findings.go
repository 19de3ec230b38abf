package swarmspec

import (
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// findings is the shared decoder's report, to which this package adds its own rules.
type findings struct{ wire.Report }

func (f *findings) inconsistent(at, message string) {
	f.Add(at, string(validate.RuleConsistency), message)
}

// firsts holds the path at which each value of a list first appeared.
type firsts map[string]string

// once reports the element at the given path if an earlier one had its value.
func (f *findings) once(seen firsts, value, at, what string) {
	if first, repeated := seen[value]; repeated {
		f.inconsistent(at, "must not repeat the "+what+" of "+first)
	} else {
		seen[value] = at
	}
}

func (f *findings) problems() validate.Problems {
	var list validate.Problems
	for _, p := range f.Problems() {
		list = append(list, validate.Problem{Path: p.Path, Rule: validate.Rule(p.Rule), Message: p.Message})
	}
	return list
}

func (f *findings) err() error {
	if list := f.problems(); len(list) > 0 {
		return list
	}
	return nil
}

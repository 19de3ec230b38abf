package swarmspec

import (
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// checker collects problems: first those that package wire finds from struct tags, then this package's own.
type checker struct{ wire.Report }

func (c *checker) inconsistent(at, message string) {
	c.Add(at, validate.RuleConsistency, message)
}

// firstPaths holds the path at which each value of a list first appeared.
type firstPaths map[string]string

// checkUnique reports the element at the given path if an earlier element had the same value.
func (c *checker) checkUnique(seen firstPaths, value, at, what string) {
	if first, repeated := seen[value]; repeated {
		c.inconsistent(at, "must not repeat the "+what+" of "+first)
	} else {
		seen[value] = at
	}
}

func (c *checker) problems() validate.Problems { return c.Problems() }

func (c *checker) err() error {
	if list := c.problems(); len(list) > 0 {
		return list
	}
	return nil
}

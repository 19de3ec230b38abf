package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// variant is one form of an object. An object that is no union has one.
type variant struct {
	name   string
	values map[int]string // of its discriminators, by member index
}

func (v variant) has(m wire.Member) bool {
	return !slices.ContainsFunc(m.When, func(c wire.Condition) bool { return v.values[c.Member] != c.Value })
}

// variantsOf splits v by each discriminator that it has and whose value it leaves open.
func variantsOf(s *wire.Shape, v variant) []variant {
	for i, m := range s.Members {
		if _, chosen := v.values[i]; chosen || !v.has(m) || !discriminates(s, i) {
			continue
		}
		values := m.Shape.Enum
		if m.Shape.Kind == wire.Boolean {
			values = []string{"false", "true"}
		}
		var all []variant
		for _, value := range values {
			next := variant{v.name + suffix(m, value), map[int]string{i: value}}
			maps.Copy(next.values, v.values)
			all = append(all, variantsOf(s, next)...)
		}
		return all
	}
	return []variant{v}
}

func discriminates(s *wire.Shape, member int) bool {
	return slices.ContainsFunc(s.Members, func(m wire.Member) bool {
		return slices.ContainsFunc(m.When, func(c wire.Condition) bool { return c.Member == member })
	})
}

// suffix is what a discriminator's value adds to a variant's name, such as NotMember or WithControlAvailable.
func suffix(m wire.Member, value string) string {
	if m.Shape.Kind == wire.Boolean {
		return map[string]string{"true": "With", "false": "Without"}[value] + m.Field
	}
	var name strings.Builder
	for word := range strings.SplitSeq(value, "-") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

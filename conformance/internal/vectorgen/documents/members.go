package documents

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// eachMember visits every value of a kind's samples, with a document that is cut down to what it needs.
// A member that several variants have is visited in the first.
func eachMember(k kind, visit func(name string, document *node, path string, n *node)) {
	seen := map[string]bool{}
	for _, s := range k.samples {
		s.walk("$", func(path string, n *node) {
			if key := path + n.text + n.brackets; !seen[key] {
				seen[key] = true
				visit(s.variant+":"+strings.TrimPrefix(path, "$."), s.around(path), path, n)
			}
		})
	}
}

// around returns n without the optional members that are not on the way to path, or in it.
func (n *node) around(path string) *node {
	small, dropped := n, "none"
	n.walk("$", func(other string, kid *node) {
		if kid.optional && !kid.tied && !leadsTo(other, path) && !leadsTo(dropped, other) {
			small, dropped = small.without(other), other
		}
	})
	return small
}

func leadsTo(outer, path string) bool {
	return outer == path || strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
}

// members tries every member of a kind against each rule that applies to it.
func members(k kind) []vector.Vector {
	var s suite
	for _, v := range k.samples {
		s.validate(v.variant, "every member, the optional ones too", k.name, v.node, valid)
		s.foreignMembers(k, v)
	}
	eachMember(k, func(name string, document *node, path string, n *node) {
		s.validate(name+":null", "null is never a value", k.name, document.set(path, "null"), at(path, "type"))
		s.validate(name+":wrong-type", "another JSON type", k.name, document.set(path, n.wrong), at(path, "type"))
		if n.name != "" {
			s.validate(name+":twice", "the same member twice", k.name, document.twice(path), at(path, "duplicate-member"))
		}
		switch {
		case n.name != "" && !n.optional:
			s.validate(name+":missing", "a required member", k.name, document.without(path), at(path, "required"))
		case n.optional && !n.tied:
			s.validate(name+":left-out", "an optional member", k.name, document.without(path), valid)
		}
		if extra := path + ".extra"; n.brackets == "{}" && k.open {
			s.validate(name+":extra", "an open kind ignores unknown members", k.name, document.set(extra, `[null]`), valid)
		} else if n.brackets == "{}" && !n.free {
			s.validate(name+":extra", "a closed kind refuses unknown members", k.name, document.set(extra, `1`), at(extra, "unknown-member"))
		}
		s.trials(name, k.name, document, path, n, n.trials)
	})
	return s
}

func (s *suite) trials(name, kind string, document *node, path string, n *node, trials []trial) {
	for _, t := range trials {
		why := "a value that the member's type does not allow"
		if t.rule == "" {
			if why = "a value that the member's type allows"; n.tied {
				continue
			}
		}
		s.validate(name+":"+t.label, why, kind, document.try(path, n, t), at(path, t.rule))
	}
}

// foreignMembers gives a variant each member that only other variants have.
func (s *suite) foreignMembers(k kind, v sample) {
	unions := map[string]*node{}
	v.walk("$", func(path string, n *node) {
		if n.union {
			unions[path] = n
		}
	})
	seen := map[string]bool{}
	for _, other := range k.samples {
		other.walk("$", func(path string, n *node) {
			for _, kid := range n.kids {
				own, memberPath := unions[path], path+"."+kid.name
				if own == nil || seen[memberPath] || slices.ContainsFunc(own.kids, func(m *node) bool { return m.name == kid.name }) {
					continue
				}
				seen[memberPath] = true
				s.validate(v.variant+":"+strings.TrimPrefix(memberPath, "$.")+":other-variant", "a member of another variant is unknown",
					k.name, v.put(memberPath, kid), at(memberPath, "unknown-member"))
			}
		})
	}
}

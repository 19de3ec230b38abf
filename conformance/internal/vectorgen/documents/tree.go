package documents

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// node is a JSON value whose members keep their order and whose scalars keep their spelling, together
// with what the specification says of it.
type node struct {
	name     string  // in its object
	text     string  // of a scalar
	brackets string  // "{}" or "[]" for a container
	kids     []*node // members or elements

	optional bool
	tied     bool    // a rule across members keeps it from being left out or varied alone
	union    bool    // another sample has another variant here
	free     bool    // an object with free names
	linked   bool    // an id that is changed wherever it stands
	wrong    string  // a value of another JSON type
	trials   []trial // values to try in its place

	// For the size limits: a string of any length that breaks no other rule, and an array's elements.
	longText func(length int) string
	longRule string // what the longest string does break, if none can be made that does not
	nth      func(i int) *node
}

// trial is a value, and the rule that it breaks, if any.
type trial struct{ label, text, rule string }

func object(members ...*node) *node { return &node{brackets: "{}", kids: members, wrong: "[]"} }

func union(members ...*node) *node {
	n := object(members...)
	n.union = true
	return n
}

// array holds the first element of a series that may all stand together.
func array(nth func(i int) *node) *node {
	return &node{brackets: "[]", kids: []*node{nth(0)}, nth: nth, wrong: "{}", trials: []trial{{"empty", "[]", ""}}}
}

func nonEmpty(n *node) *node {
	n.trials = []trial{{"empty", "[]", "range"}}
	return n
}

func req(name string, n *node) *node {
	n.name = name
	return n
}

func opt(name string, n *node) *node {
	n.optional = true
	return req(name, n)
}

func tied(n *node) *node {
	n.tied = true
	return n
}

func quote(s string) string {
	text, err := jsontext.AppendQuote(nil, s)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (n *node) write(out *strings.Builder) {
	if n.brackets == "" {
		out.WriteString(n.text)
		return
	}
	out.WriteByte(n.brackets[0])
	for i, kid := range n.kids {
		if i > 0 {
			out.WriteByte(',')
		}
		if n.brackets == "{}" {
			out.WriteString(quote(kid.name) + ":")
		}
		kid.write(out)
	}
	out.WriteByte(n.brackets[1])
}

func (n *node) String() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

// walk visits n and all below it.
func (n *node) walk(path string, visit func(path string, n *node)) {
	visit(path, n)
	for i, kid := range n.kids {
		if n.brackets == "{}" {
			kid.walk(path+"."+kid.name, visit)
		} else {
			kid.walk(path+"["+strconv.Itoa(i)+"]", visit)
		}
	}
}

// edit returns a copy of n in which change has been applied to the container that holds path. The index
// is -1 for a member that is not there.
func (n *node) edit(path string, change func(parent *node, i int, name string)) *node {
	steps := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("$.[]", r) })
	root := *n
	for at := &root; ; steps = steps[1:] {
		at.kids = slices.Clone(at.kids)
		i := slices.IndexFunc(at.kids, func(kid *node) bool { return kid.name == steps[0] })
		if at.brackets == "[]" {
			i, _ = strconv.Atoi(steps[0])
		}
		if len(steps) == 1 {
			change(at, i, steps[0])
			return &root
		}
		next := *at.kids[i]
		at.kids[i], at = &next, &next
	}
}

// put replaces or adds the value at path.
func (n *node) put(path string, value *node) *node {
	if path == "$" {
		return value
	}
	return n.edit(path, func(parent *node, i int, name string) {
		named := *value
		named.name = name
		if i < 0 {
			parent.kids = append(parent.kids, &named)
		} else {
			parent.kids[i] = &named
		}
	})
}

// set is put for JSON text.
func (n *node) set(path, text string) *node { return n.put(path, &node{text: text}) }

func (n *node) without(path string) *node {
	return n.edit(path, func(parent *node, i int, _ string) { parent.kids = slices.Delete(parent.kids, i, i+1) })
}

func (n *node) twice(path string) *node {
	return n.edit(path, func(parent *node, i int, _ string) { parent.kids = append(parent.kids, parent.kids[i]) })
}

// try puts a trial's value in the place of old. A valid id goes wherever the old one stood.
func (n *node) try(path string, old *node, t trial) *node {
	changed := n.set(path, t.text)
	if old.linked && t.rule == "" {
		n.walk("$", func(path string, other *node) {
			if other.linked && other.text == old.text {
				changed = changed.set(path, t.text)
			}
		})
	}
	return changed
}

func list(elements ...*node) *node { return &node{brackets: "[]", kids: elements} }

package wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Child returns the path of a member of the object at path.
func Child(path, name string) string { return string(step{name, -1}.appendTo([]byte(path))) }

// Index returns the path of an element of the array at path.
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// cursor is a report and the place that is being read. It spells the path only for a problem.
type cursor struct {
	Report
	trail []step
}

// step is a member's name, or an array index when that is not negative.
type step struct {
	name  string
	index int
}

func (s step) appendTo(path []byte) []byte {
	odd := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	switch {
	case s.index >= 0:
		return append(strconv.AppendInt(append(path, '['), int64(s.index), 10), ']')
	case s.name != "" && !strings.ContainsFunc(s.name, odd):
		return append(append(path, '.'), s.name...)
	}
	path = slices.Grow(path, 2*len(s.name)+4)
	path, _ = jsontext.AppendQuote(append(path, '['), s.name) // bad UTF-8 is shown as U+FFFD
	return append(path, ']')
}

func (c *cursor) enter(name string) { c.trail = append(c.trail, step{name, -1}) }
func (c *cursor) enterIndex(i int)  { c.trail = append(c.trail, step{index: i}) }
func (c *cursor) leave()            { c.trail = c.trail[:len(c.trail)-1] }

func (c *cursor) path() string {
	path := []byte(Root)
	for _, s := range c.trail {
		path = s.appendTo(path)
	}
	return string(path)
}

func (c *cursor) problem(rule, message string) {
	if !c.Full() {
		c.Add(c.path(), rule, message)
	}
}

func (c *cursor) memberProblem(name, rule, message string) {
	c.enter(name)
	c.problem(rule, message)
	c.leave()
}

func (c *cursor) finish() Report { return Report{list: c.list, members: len(c.list)} }

// Declared returns a path in a value of shape s as far as s declares it, and "[…]" in place of the rest.
// Any further name is the sender's own text, which may be huge, or a misplaced secret.
func (s *Shape) Declared(path string) string {
	rest := strings.TrimPrefix(path, Root)
	for rest != "" {
		end := 1 + strings.IndexAny(rest[1:]+".", ".[")
		i := s.find([]byte(rest[1:end]), 0)
		switch {
		case rest[0] == '.' && i >= 0:
			s = s.Members[i].Shape
		case s.Kind == Array && rest[0] == '[' && !strings.HasPrefix(rest, `["`):
			s = s.Elem
		default:
			return strings.TrimSuffix(path, rest) + "[…]"
		}
		rest = rest[end:]
	}
	return path
}

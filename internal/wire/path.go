package wire

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNameInPath is how many bytes of a member's name a path holds, so that a sender cannot make it huge.
const maxNameInPath = 1024

// Child returns the path of a member of the object at path.
func Child(path, name string) string { return string(appendName([]byte(path), name)) }

// Index returns the path of an element of the array at path.
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// cursor is a report and the place that is being read. It spells the path only for a problem.
type cursor struct {
	Report
	trail   []step
	scratch unquoter
}

// step is an array index when that is not negative, and otherwise a member's name.
type step struct {
	index  int
	name   string
	quoted []byte // the name as the document spells it, in place of name
}

func appendName(path []byte, name string) []byte {
	if len(name) > maxNameInPath {
		end := maxNameInPath
		for end > 0 && !utf8.RuneStart(name[end]) {
			end--
		}
		name = name[:end] + "…"
	}
	needsQuotes := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	if name != "" && !strings.ContainsFunc(name, needsQuotes) {
		return append(append(path, '.'), name...)
	}
	path, _ = jsontext.AppendQuote(append(path, '['), name) // bad UTF-8 is shown as U+FFFD
	return append(path, ']')
}

func (c *cursor) enter(name string) { c.trail = append(c.trail, step{index: -1, name: name}) }
func (c *cursor) enterQuoted(quoted []byte) {
	c.trail = append(c.trail, step{index: -1, quoted: quoted})
}
func (c *cursor) enterIndex(i int) { c.trail = append(c.trail, step{index: i}) }
func (c *cursor) leave()           { c.trail = c.trail[:len(c.trail)-1] }

func (c *cursor) path() string {
	path := []byte(Root)
	for _, s := range c.trail {
		switch {
		case s.index >= 0:
			path = append(strconv.AppendInt(append(path, '['), int64(s.index), 10), ']')
		case s.quoted != nil:
			name := c.scratch.unquote(s.quoted)
			path = appendName(path, string(name[:min(len(name), maxNameInPath+1)]))
		default:
			path = appendName(path, s.name)
		}
	}
	return string(path)
}

func (c *cursor) problem(rule Rule, message string) {
	if !c.Full() {
		c.Add(c.path(), rule, message)
	}
}

func (c *cursor) memberProblem(name string, rule Rule, message string) {
	c.enter(name)
	c.problem(rule, message)
	c.leave()
}

func (c *cursor) finish() Report { return Report{list: c.list, members: len(c.list)} }

// Declared returns path with everything after its last declared member replaced by "[…]". An undeclared name
// is the sender's own text, and may be a misplaced secret.
func (s *Shape) Declared(path string) string {
	if _, rest := s.follow(path); rest != "" {
		return strings.TrimSuffix(path, rest) + "[…]"
	}
	return path
}

// GoPath returns a path in a value of shape s with the names of the Go fields, such as
// "Snapshot.Nodes[2].Role" or "Labels[team]".
func (s *Shape) GoPath(path string) string {
	fields, rest := s.follow(path)
	if key, ok := strings.CutPrefix(rest, "."); ok {
		rest = "[" + key + "]"
	} else if key, err := jsontext.AppendUnquote(nil, []byte(strings.Trim(rest, "[]"))); err == nil {
		rest = "[" + string(key) + "]"
	}
	return strings.TrimPrefix(fields+rest, ".")
}

// follow returns the Go spelling of the part of path that s declares, and the rest of path.
func (s *Shape) follow(path string) (fields, rest string) {
	rest = strings.TrimPrefix(path, Root)
	for rest != "" {
		end := 1 + strings.IndexAny(rest[1:]+".", ".[")
		i := s.find([]byte(rest[1:end]))
		switch {
		case rest[0] == '.' && i >= 0:
			fields, s = fields+"."+s.Members[i].Field, s.Members[i].Shape
		case s.Kind == Array && rest[0] == '[' && !strings.HasPrefix(rest, `["`):
			fields, s = fields+rest[:end], s.Elem
		default:
			return fields, rest
		}
		rest = rest[end:]
	}
	return fields, ""
}

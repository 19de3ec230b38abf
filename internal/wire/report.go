package wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The ids of the rules that this package reports.
const (
	RuleSyntax          = "syntax"
	RuleDuplicateMember = "duplicate-member"
	RuleLimit           = "limit"
	RuleType            = "type"
	RuleRequired        = "required"
	RuleUnknownMember   = "unknown-member"
	RuleEnum            = "enum"
	RuleFormat          = "format"
	RuleRange           = "range"
)

// Root is the path of the document itself.
const Root = "$"

const maxProblems = 100

// Problem is one broken rule. Its message never quotes a value, since any value may be a secret.
type Problem struct {
	Path, Rule, Message string
}

// Report gathers the problems of one document.
type Report struct {
	list    []Problem // at most maxProblems + 1, the last only to show that there are more
	members int       // how many of them came from the JSON and member rules
}

// Add records a problem, unless the report is full.
func (r *Report) Add(path, rule, message string) {
	if !r.Full() {
		r.list = append(r.list, Problem{path, rule, message})
	}
}

// Full reports whether further problems would be dropped.
func (r *Report) Full() bool { return len(r.list) > maxProblems }

// Clean reports whether the value at path was read whole and kept the member rules, so that rules
// across its members can be judged. Problems at the excepted paths do not count.
func (r *Report) Clean(path string, except ...string) bool {
	if r.Full() {
		return false
	}
	for _, p := range r.list[:r.members] {
		if p.Rule == RuleDuplicateMember { // it ended the reading, wherever it stands
			return false
		}
		if (within(p.Path, path) || within(path, p.Path)) && !slices.Contains(except, p.Path) {
			return false
		}
	}
	return true
}

// Problems returns the first 100 problems, and then one that says so if there were more.
func (r *Report) Problems() []Problem {
	if r.Full() {
		return append(r.list[:maxProblems:maxProblems], Problem{Root, RuleLimit, "has more problems than the 100 listed"})
	}
	return r.list
}

// only returns the report of a problem that ends the check.
func only(path, rule, message string) Report {
	return Report{list: []Problem{{path, rule, message}}, members: 1}
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Child returns the path of a member of the object at path.
func Child(path, name string) string {
	odd := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	if name != "" && !strings.ContainsFunc(name, odd) {
		return path + "." + name
	}
	quoted, _ := jsontext.AppendQuote(nil, name) // bad UTF-8 is shown as U+FFFD
	return path + "[" + string(quoted) + "]"
}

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

func (c *cursor) enter(name string) { c.trail = append(c.trail, step{name, -1}) }
func (c *cursor) enterIndex(i int)  { c.trail = append(c.trail, step{index: i}) }
func (c *cursor) leave()            { c.trail = c.trail[:len(c.trail)-1] }

func (c *cursor) path() string {
	path := Root
	for _, s := range c.trail {
		if s.index < 0 {
			path = Child(path, s.name)
		} else {
			path = Index(path, s.index)
		}
	}
	return path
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

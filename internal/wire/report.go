package wire

import (
	"slices"
	"strings"
)

// Rule is the id of a kind of problem.
type Rule string

// The rules.
const (
	RuleSyntax          Rule = "syntax"
	RuleDuplicateMember Rule = "duplicate-member"
	RuleLimit           Rule = "limit"
	RuleType            Rule = "type"
	RuleRequired        Rule = "required"
	RuleUnknownMember   Rule = "unknown-member"
	RuleEnum            Rule = "enum"
	RuleFormat          Rule = "format"
	RuleRange           Rule = "range"
	RuleOrder           Rule = "order"
	RuleCount           Rule = "count"
	RuleConsistency     Rule = "consistency"
	RuleDigest          Rule = "digest"
	RuleBinding         Rule = "binding"
)

// Root is the path of the document itself.
const Root = "$"

const maxProblems = 100

// Problem is one violation of a rule. Its message quotes no string but a well-formed digest, since any other may be a secret.
type Problem struct {
	Path    string `json:"path"`    // locates the member, as in $.observation.managerSnapshot.nodes[2].role
	Rule    Rule   `json:"rule"`    // says what kind of problem it is
	Message string `json:"message"` // describes the rule for a human reader
}

// String returns "path: message".
func (p Problem) String() string { return p.Path + ": " + p.Message }

// Report gathers the problems of one document.
type Report struct {
	list    []Problem // at most maxProblems + 1, the last only to show that there are more
	members int       // how many of them came from the JSON and member rules
}

// Add records a problem, unless the report is full.
func (r *Report) Add(path string, rule Rule, message string) {
	if !r.Full() {
		r.list = append(r.list, Problem{path, rule, message})
	}
}

// Full reports whether further problems would be dropped.
func (r *Report) Full() bool { return len(r.list) > maxProblems }

// Clean reports whether the value at path was read whole and satisfies the member rules, so that its
// cross-field rules can be checked. Problems at the excepted paths do not count.
func (r *Report) Clean(path string, except ...string) bool {
	if r.Full() {
		return false
	}
	for _, p := range r.list[:r.members] {
		if p.Rule == RuleDuplicateMember { // it ended the reading, wherever it is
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
func only(path string, rule Rule, message string) Report {
	return Report{list: []Problem{{path, rule, message}}, members: 1}
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

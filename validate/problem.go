package validate

import (
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// Rule is the stable id of a kind of problem.
type Rule string

// The rules.
const (
	RuleSyntax          Rule = "syntax"           // not one JSON value in UTF-8
	RuleDuplicateMember Rule = "duplicate-member" // a name twice in one object
	RuleLimit           Rule = "limit"            // too large, deep or long, or over 100 problems
	RuleType            Rule = "type"             // the wrong JSON type, null, or a fraction for an integer
	RuleRequired        Rule = "required"         // a missing member
	RuleUnknownMember   Rule = "unknown-member"   // an undeclared member in a closed document, or a member of another variant
	RuleEnum            Rule = "enum"             // not one of the declared values
	RuleFormat          Rule = "format"           // a string of the wrong length or characters
	RuleRange           Rule = "range"            // a number out of bounds, or an array that must not be empty
	RuleOrder           Rule = "order"            // a list that is not sorted by id, or repeats one
	RuleCount           Rule = "count"            // a count that does not match the array
	RuleConsistency     Rule = "consistency"      // members that contradict each other
	RuleDigest          Rule = "digest"           // a digest that does not match the content
	RuleBinding         Rule = "binding"          // a receipt that is not for this request
)

// Problem is one violation of a rule.
type Problem struct {
	// Path locates the member, as in $.observation.managerSnapshot.nodes[2].role. It does not change between
	// releases, so programs can rely on it.
	Path string `json:"path"`

	// Rule says what kind of problem it is. It does not change between releases, so programs can rely on it.
	Rule Rule `json:"rule"`

	// Message describes the rule for a human reader. Its wording may change.
	Message string `json:"message"`
}

// String returns "path: message".
func (p Problem) String() string { return p.Path + ": " + p.Message }

// Problems is the error for an invalid document. It lists up to 100 problems; if there are more, a final
// [RuleLimit] problem says so. Retrieve it with errors.As.
type Problems []Problem

// Error returns the problems, one per line.
func (ps Problems) Error() string { return strings.Join(ps.Strings(), "\n") }

// Strings returns each problem as "path: message". It is empty, not nil, when there are none.
func (ps Problems) Strings() []string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return lines
}

// err returns ps as an error, which is nil when there are none.
func (ps Problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func problemsOf(report *wire.Report) Problems {
	var found Problems
	for _, p := range report.Problems() {
		found = append(found, Problem{p.Path, Rule(p.Rule), p.Message})
	}
	return found
}

package validate

import (
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// Rule is the stable id of a kind of problem: a string such as "unknown-member", which is [RuleUnknownMember].
type Rule = wire.Rule

// The rules.
const (
	RuleSyntax          = wire.RuleSyntax          // not one JSON value in UTF-8
	RuleDuplicateMember = wire.RuleDuplicateMember // a name twice in one object
	RuleLimit           = wire.RuleLimit           // too large, deep or long, or over 100 problems
	RuleType            = wire.RuleType            // the wrong JSON type, null, or a fraction for an integer
	RuleRequired        = wire.RuleRequired        // a missing member
	RuleUnknownMember   = wire.RuleUnknownMember   // an undeclared member in a closed document, or a member of another variant
	RuleEnum            = wire.RuleEnum            // not one of the declared values
	RuleFormat          = wire.RuleFormat          // a string of the wrong length or characters
	RuleRange           = wire.RuleRange           // a number out of bounds, or an array that must not be empty
	RuleOrder           = wire.RuleOrder           // a list that is not sorted by id, or repeats one
	RuleCount           = wire.RuleCount           // a count that does not match the array
	RuleConsistency     = wire.RuleConsistency     // members that contradict each other
	RuleDigest          = wire.RuleDigest          // a digest that does not match the content
	RuleBinding         = wire.RuleBinding         // a receipt that is not for this request
)

// Problem is one violation of a rule. Its String method returns "path: message". It is this struct:
//
//	Path    string `json:"path"`    // the member, as in $.observation.managerSnapshot.nodes[2].role
//	Rule    Rule   `json:"rule"`    // the kind of problem, such as RuleRequired
//	Message string `json:"message"` // the rule, for a human reader
//
// Path and Rule do not change between releases, so programs can rely on them. The wording of Message may change.
type Problem = wire.Problem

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

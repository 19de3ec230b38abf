package documents

import (
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// Files returns the suites that are kept in testdata/vectors, by name.
func Files() map[string][]vector.Vector {
	suites := map[string][]vector.Vector{
		"validate-json":    jsonRules(),
		"validate-strings": stringRules(),
		"validate-numbers": numberRules(),
		"validate-rows":    crossFieldRules(),
		"validate-binding": bindingRules(),
		"digest":           digests(),
		"fresh":            freshness(),
	}
	for _, k := range kinds() {
		suites["validate-"+k.name] = members(k)
	}
	return suites
}

type request struct {
	Op       string  `json:"op"`
	Kind     string  `json:"kind,omitempty"`
	Document *string `json:"document,omitempty"`
	Bytes    []byte  `json:"documentBase64,omitempty"`
	Request  string  `json:"request,omitempty"`
	Now      *int64  `json:"now,omitempty"`
}

func ask(op, kind, document string) request {
	if !utf8.ValidString(document) {
		return request{Op: op, Kind: kind, Bytes: []byte(document)}
	}
	return request{Op: op, Kind: kind, Document: &document}
}

type problem struct {
	Path string `json:"path"`
	Rule string `json:"rule"`
}

// at expects one problem, or none when the rule is empty.
func at(path, rule string) []problem {
	if rule == "" {
		return valid
	}
	return []problem{{path, rule}}
}

var (
	valid   = []problem{}
	refused = tree{"error": "any text"}
)

type suite []vector.Vector

func (s *suite) add(name, why string, request request, expect any) {
	*s = append(*s, vector.New(name, why, request, expect))
}

func (s *suite) text(name, why, kind, document string, problems []problem) {
	s.add(name, why, ask("validate", kind, document), tree{"problems": problems})
}

func (s *suite) validate(name, why, kind string, document *node, problems []problem) {
	s.text(name, why, kind, document.sealed(), problems)
}

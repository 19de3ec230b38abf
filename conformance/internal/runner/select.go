package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// filter returns the checks whose id matches pattern, which may be nil.
func (p Plan) filter(pattern *regexp.Regexp) ([]Check, error) {
	if pattern == nil {
		return p.Checks, nil
	}
	checks := slices.DeleteFunc(slices.Clone(p.Checks), func(c Check) bool { return !pattern.MatchString(c.ID) })
	if len(checks) == 0 {
		return nil, fmt.Errorf("the filter %q matches no %s; ids look like %s", pattern, p.Noun, p.Checks[0].ID)
	}
	return checks, nil
}

// parseKnown reads a list of known failures: one id a line, with comments from #.
func (p Plan) parseKnown(lines []string) (map[string]bool, error) {
	known := make(map[string]bool, len(p.Checks))
	for _, c := range p.Checks {
		known[c.ID] = false
	}
	for i, line := range lines {
		id, _, _ := strings.Cut(line, "#")
		if id = strings.TrimSpace(id); id == "" {
			continue
		}
		if _, exists := known[id]; !exists {
			// Anything but an id is not quoted: it could be a token, from a file given to the wrong flag.
			if suite, _, _ := strings.Cut(id, "/"); !slices.ContainsFunc(p.Checks, func(c Check) bool { return strings.HasPrefix(c.ID, suite+"/") }) {
				return nil, fmt.Errorf("known failures, line %d: there is no %s with that id; ids look like %s", i+1, p.Noun, p.Checks[0].ID)
			}
			return nil, fmt.Errorf("known failures, line %d: there is no %s %.200q", i+1, p.Noun, id)
		}
		known[id] = true
	}
	return known, nil
}

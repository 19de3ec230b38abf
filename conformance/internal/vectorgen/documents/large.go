package documents

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// Large returns the suite "large": the vectors of the size limits, which are too long to keep in a file.
func Large() []vector.Vector {
	var s suite
	arrays := longArrays{}
	for _, k := range kinds() {
		eachMember(k, func(name string, document *node, path string, n *node) {
			name = k.name + ":" + name
			if n.longText != nil {
				s.longText(name, k.name, document, path, n.longRule, n.longText)
			}
			if n.nth != nil {
				s.longArray(name, k.name, document, path, arrays.of(n))
			}
		})
	}
	s.longText("code-points", smallestKind, answer(), "$.message", "", func(length int) string { return strings.Repeat("🐳", length) })

	for over, rule := range []string{"", "limit"} {
		const wide, big = "an object has at most 20,000 members", "a document has at most 16 MiB"
		members, size := 20000+over, 16<<20+over
		s.later(fmt.Sprint("members:ignored-", members), wide, smallestKind, at("$", rule), func() string {
			return ignoring("{" + numbered(members, "0") + "}")
		})
		s.later(fmt.Sprint("members:root-", members), wide, smallestKind, at("$", rule), func() string {
			return `{"accepted":true,` + numbered(members-1, "0") + "}"
		})
		s.later(fmt.Sprint("members:labels-", members), wide, "service-descriptor", at("$", rule), func() string {
			return descriptor().around("$").set("$.labels", "{"+numbered(members, `""`)+"}").String()
		})
		s.later(fmt.Sprint("bytes:", size), big, smallestKind, at("$", rule), func() string {
			// With one two-byte character, since the limit counts bytes.
			return ignoring(`"é` + strings.Repeat("x", size-len(ignoring(`"é"`))) + `"`)
		})
	}
	s.later("elements:ignored-20001", "only a declared array has a limit", smallestKind, valid, func() string {
		return ignoring("[0" + strings.Repeat(",0", 20000) + "]")
	})
	s.later("depth:100000", "deep nesting must not overflow the stack", smallestKind, at("$", "limit"), func() string {
		return ignoring(strings.Repeat("[", 100000) + strings.Repeat("]", 100000))
	})
	return s
}

func (s *suite) later(name, why, kind string, problems []problem, document func() string) {
	v := vector.Deferred(name, why, func() any { return ask("validate", kind, document()) }, tree{"problems": problems})
	v.Suite = "large"
	*s = append(*s, v)
}

func (s *suite) longText(name, kind string, document *node, path, atTheLimit string, text func(length int) string) {
	for over, rule := range []string{atTheLimit, "format"} {
		s.later(fmt.Sprint(name, ":length-", 65536+over), "text has at most 65,536 code points", kind, at(path, rule), func() string {
			return document.set(path, quote(text(65536+over))).sealed()
		})
	}
}

// longArrays holds the elements of each series by its first two, since several kinds have the same array
// and it is slow to build.
type longArrays map[string]func() []string

// of returns a function that gives the first 20,001 elements of the array n.
func (arrays longArrays) of(n *node) func() []string {
	key := n.nth(0).String() + n.nth(1).String()
	if arrays[key] == nil {
		arrays[key] = sync.OnceValue(func() []string {
			elements := make([]string, 20001)
			for i := range elements {
				elements[i] = n.nth(i).around("$").String()
			}
			return elements
		})
	}
	return arrays[key]
}

func (s *suite) longArray(name, kind string, document *node, path string, elements func() []string) {
	for over, rule := range []string{"", "limit"} {
		if rule == "" && strings.HasPrefix(kind, "observation-") {
			continue // the kind manager-snapshot has the same array
		}
		length := 20000 + over
		s.later(fmt.Sprint(name, ":elements-", length), "a declared array has at most 20,000 elements", kind, at(path, rule), func() string {
			long := document.set(path, "["+strings.Join(elements()[:length], ",")+"]")
			if snapshot, ok := strings.CutSuffix(path, ".nodes"); ok {
				long = long.set(snapshot+".nodeCount", strconv.Itoa(length))
			}
			return long.sealed()
		})
	}
}

func numbered(count int, value string) string {
	members := make([]string, count)
	for i := range members {
		members[i] = `"m` + strconv.Itoa(i) + `":` + value
	}
	return strings.Join(members, ",")
}

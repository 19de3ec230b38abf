package documents

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/internal/vector"
)

// Large returns the suite "large": the vectors of the size limits, which are too long to keep in a file.
func Large() []vector.Vector {
	var s suite
	for _, k := range kinds() {
		eachMember(k, func(name string, document *node, path string, n *node) {
			name = k.name + ":" + name
			s.trials(name, k.name, document, path, n, n.large)
			if n.nth != nil {
				s.longArray(name, k.name, document, path, n)
			}
		})
	}
	s.probe("text", "text is counted in code points", smallestKind, answer(), "$.message",
		good("emoji-65536", strings.Repeat("🐳", 65536)), bad("emoji-65537", strings.Repeat("🐳", 65537)))

	for over, rule := range []string{"", "limit"} {
		const wide, big = "an object has at most 20,000 members", "a document has at most 16 MiB"
		members, size := 20000+over, 16<<20+over
		s.text(fmt.Sprint("members:ignored-", members), wide, smallestKind, ignoring("{"+numbered(members)+"}"), at("$", rule))
		s.text(fmt.Sprint("members:root-", members), wide, smallestKind, `{"accepted":true,`+numbered(members-1)+"}", at("$", rule))
		// One two-byte character, since the limit counts bytes.
		padding := size - len(ignoring(`"é"`))
		s.text(fmt.Sprint("bytes:", size), big, smallestKind, ignoring(`"é`+strings.Repeat("x", padding)+`"`), at("$", rule))
	}
	s.text("elements:ignored-20001", "only a declared array has a limit", smallestKind, ignoring("[0"+strings.Repeat(",0", 20000)+"]"), valid)
	s.text("depth:100000", "deep nesting must not overflow the stack", smallestKind,
		ignoring(strings.Repeat("[", 100000)+strings.Repeat("]", 100000)), at("$", "limit"))

	for i := range s {
		s[i].Suite = "large"
	}
	return s
}

func (s *suite) longArray(name, kind string, document *node, path string, n *node) {
	var elements []string
	for i := range 20001 {
		elements = append(elements, n.nth(i).around("$").String())
	}
	try := func(length int, rule string) {
		long := document.set(path, "["+strings.Join(elements[:length], ",")+"]")
		if snapshot, ok := strings.CutSuffix(path, ".nodes"); ok {
			long = long.set(snapshot+".nodeCount", strconv.Itoa(length))
		}
		s.validate(fmt.Sprint(name, ":elements-", length), "a declared array has at most 20,000 elements", kind, long, at(path, rule))
	}
	try(20001, "limit")
	if !strings.HasPrefix(kind, "observation-") { // the kind manager-snapshot has the same array
		try(20000, "")
	}
}

func numbered(count int) string {
	members := make([]string, count)
	for i := range members {
		members[i] = `"m` + strconv.Itoa(i) + `":0`
	}
	return strings.Join(members, ",")
}

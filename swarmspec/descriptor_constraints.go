package swarmspec

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// knownKey matches the constraint keys that Swarm evaluates. Any other excludes every node, even with !=.
var knownKey = regexp.MustCompile(`^(node\.(id|hostname|ip|role|platform\.(os|arch))|(node|engine)\.labels\..+)$`)

// reportedArch maps the names that images and distributions use to what a node reports, which on Linux is `uname -m`.
var reportedArch = map[string]string{
	"amd64": "x86_64", "x64": "x86_64", "x86-64": "x86_64", "386": "i686", "x86": "i686", "arm64": "aarch64",
	"arm": "armv7l", "armv7": "armv7l", "armhf": "armv7l", "armv6": "armv6l",
}

// constraint is a well-formed placement constraint, trimmed and in lower case, as Swarm compares it.
type constraint struct{ key, operator, value string }

// checkConstraints refuses a key or a value that no node reports. With == such a service never runs, and with != it
// runs on the nodes that were to be excluded.
func (c *checker) checkConstraints(placement *Placement) {
	list := valueOr(placement, Placement{}).Constraints
	parsed, all := make([]constraint, len(list)), map[constraint]bool{}
	for i, text := range list {
		text = strings.ToLower(strings.ToUpper(text))
		if at := strings.IndexAny(text, "=!"); at >= 0 && at+2 <= len(text) {
			parsed[i] = constraint{strings.TrimSpace(text[:at]), text[at : at+2], strings.TrimSpace(text[at+2:])}
			all[parsed[i]] = true
		}
	}
	for i, k := range parsed {
		if at, advice := wire.Index("$.placement.constraints", i), k.advice(list[i], all); advice != "" && c.Clean(at) {
			c.Add(at, wire.RuleFormat, advice)
		}
	}
}

// advice says what to write instead of a constraint that was written as text, or returns "".
func (k constraint) advice(text string, all map[constraint]bool) string {
	switch k.key {
	case "node.role":
		if k.value != "manager" && k.value != "worker" {
			return "must name a role that nodes have: write manager or worker"
		}
	case "node.platform.os":
		if k.value != "linux" && k.value != "windows" {
			return "must name a system that nodes report: write linux or windows"
		}
	case "node.platform.arch":
		reported := reportedArch[k.value]
		switch {
		case reported == "" && !strings.Contains(k.value, "/"):
		case (k.value == "arm64" || k.value == "arm") && all[constraint{"node.platform.os", "==", "windows"}]:
		case k.operator == "!=" && all[constraint{k.key, "!=", reported}]: // both spellings are excluded
		default:
			return "must spell the architecture as nodes do, like uname -m: write " + cmp.Or(reported, "x86_64, aarch64 or armv7l")
		}
	case "node.ip":
		if _, _, err := net.ParseCIDR(k.value); err != nil && net.ParseIP(k.value) == nil {
			return "must have an address or a subnet: write it as 10.0.0.5 or 10.0.0.0/24"
		}
	case "node.id", "node.hostname":
		if strings.Contains(k.value, "*") {
			return "must name one node, since * is no wildcard: label the nodes, and write node.labels.NAME"
		}
	}
	if knownKey.MatchString(k.key) {
		return ""
	}
	label := "NAME"
	if end := strings.IndexAny(text, "=!"); end > 0 && !strings.Contains(k.key, ".") {
		label = strings.TrimSpace(text[:end]) // a label's name keeps its case
	}
	return fmt.Sprintf("must have a key that nodes have: write node.labels.%.64s for a node's label, or one of "+
		"engine.labels.NAME, node.id, node.hostname, node.ip, node.role, node.platform.os and node.platform.arch", label)
}

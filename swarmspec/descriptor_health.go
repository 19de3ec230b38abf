package swarmspec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

func (c *checker) checkHealthcheck(check *Healthcheck) {
	if check == nil {
		return
	}
	c.checkHealthTest(check.Test)
	c.checkDuration("$.healthcheck.intervalMs", check.IntervalMS)
	c.checkDuration("$.healthcheck.timeoutMs", check.TimeoutMS)
}

// checkDuration refuses what must have been meant in seconds, as Compose takes them.
func (c *checker) checkDuration(at string, optional *int64) {
	const least = 100
	if ms := valueOr(optional, 0); ms > 0 && ms < least && c.Clean(at) {
		c.Add(at, wire.RuleRange, fmt.Sprintf("must be 0 or at least %d, in milliseconds: for %d seconds, write %d", least, ms, ms*1000))
	}
}

var (
	// commandLine tells a command line from a path with spaces: its first word is a bare name, or a later one is an
	// option, an absolute path, a URL or an operator.
	commandLine = regexp.MustCompile(`^[^/\\]*\s|\s(-\S|/|\S*://|\||&&)`)

	// joiningShell matches the shells that make one command line of all their arguments.
	joiningShell = regexp.MustCompile(`(?i)(^|[/\\])(cmd|powershell|pwsh)(\.exe)?$`)
)

func (c *checker) checkHealthTest(test []string) {
	const at, useShell = "$.healthcheck.test", `write ["CMD-SHELL", "the whole command"]`
	refuse := func(i int, message string) {
		if at := wire.Index(at, i); c.Clean(at) {
			c.Add(at, wire.RuleFormat, message)
		}
	}
	switch {
	case len(test) == 0 || test[0] == "NONE" || !c.Clean(at+"[0]"):
	case test[0] != "CMD" && test[0] != "CMD-SHELL":
		refuse(0, `must be "NONE", "CMD" or "CMD-SHELL"`)
	case len(test) == 1:
		c.Add(at, wire.RuleRange, "must have a command after CMD or CMD-SHELL")
	case strings.Trim(test[1], " \t\n\f\r") == "":
		refuse(1, `must not be an empty command: write one, or ["NONE"] to turn the check off`)
	case test[0] == "CMD-SHELL":
		if len(test) > 2 {
			refuse(2, "must be left out, since the shell runs only the first string: "+useShell+", or use CMD")
		}
	case commandLine.MatchString(test[1]):
		refuse(1, "must be a program alone, since CMD runs no shell: give each argument its own string, or "+useShell)
	case !joiningShell.MatchString(test[1]):
		if i := slices.IndexFunc(test, func(word string) bool { return word == "||" || word == "&&" || word == "|" }); i > 0 {
			refuse(i, "must not be a shell's operator, since CMD runs no shell: "+useShell)
		}
	}
}

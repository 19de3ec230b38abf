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
	c.checkDuration("$.healthcheck.intervalMs", check.IntervalMS, 100)
	c.checkDuration("$.healthcheck.timeoutMs", check.TimeoutMS, 100)
	c.checkDuration("$.healthcheck.startPeriodMs", check.StartPeriodMS, 1)
}

// checkDuration refuses what must have been meant in another unit. Docker's API takes nanoseconds, and Compose seconds.
func (c *checker) checkDuration(at string, optional *int64, least int64) {
	const day = 86_400_000
	switch ms := valueOr(optional, 0); {
	case !c.Clean(at):
	case ms > day && ms < least*1_000_000:
		c.Add(at, wire.RuleRange, "must be at most a day, in milliseconds: write at most 86400000")
	case ms > day:
		c.Add(at, wire.RuleRange, fmt.Sprintf("must be at most a day, in milliseconds: for %d nanoseconds, write %d", ms, ms/1_000_000))
	case ms > 0 && ms < least:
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

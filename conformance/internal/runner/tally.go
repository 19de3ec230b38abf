package runner

import (
	"fmt"
	"io"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

type outcome int

const (
	passed outcome = iota
	failed
	unsupported
	known
	outcomes
)

type suiteTally struct {
	name   string
	counts [outcomes]int
}

// tally counts outcomes by suite. The vectors of a suite come together.
type tally struct {
	suites []suiteTally
	total  [outcomes]int
}

// record counts one vector, and prints it if it needs attention.
func (t *tally) record(config Config, v vector.Vector, isUnsupported bool, diff []string) {
	result := passed
	switch {
	case isUnsupported:
		result = unsupported
	case len(diff) == 0 && config.Known[v.ID()]:
		fmt.Fprintf(config.Out, "NOTE %s passes: take it off the known failures\n\n", v.ID())
	case config.Known[v.ID()]:
		result = known
	case len(diff) > 0:
		result = failed
		const most = 8
		if len(diff) > most {
			diff = append(diff[:most:most], fmt.Sprintf("and %d more differences", len(diff)-most))
		}
		fmt.Fprintf(config.Out, "FAIL %s\n%s\n\n", v.ID(),
			indent("why: "+v.Why+"\nrequest: "+excerpt(v.Line(), 600)+"\n"+strings.Join(diff, "\n")))
	}
	if len(t.suites) == 0 || t.suites[len(t.suites)-1].name != v.Suite {
		t.suites = append(t.suites, suiteTally{name: v.Suite})
	}
	t.suites[len(t.suites)-1].counts[result]++
	t.total[result]++
}

func (t *tally) print(out io.Writer) {
	width := len("suite")
	for _, s := range t.suites {
		width = max(width, len(s.name))
	}
	row := func(name string, cells ...any) {
		fmt.Fprintf(out, "%-*s  %6v  %6v  %11v  %5v\n", append([]any{width, name}, cells...)...)
	}
	row("suite", "passed", "failed", "unsupported", "known")
	for _, s := range append(t.suites, suiteTally{"total", t.total}) {
		row(s.name, s.counts[passed], s.counts[failed], s.counts[unsupported], s.counts[known])
	}
	if t.total[passed] == 0 {
		fmt.Fprintln(out, "\nNo vector passed.")
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func excerpt(text []byte, most int) string {
	if len(text) <= most {
		return strings.ToValidUTF8(string(text), "\ufffd")
	}
	return strings.ToValidUTF8(string(text[:most]), "") + "…"
}

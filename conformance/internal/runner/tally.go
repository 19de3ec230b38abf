package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// tally collects the outcomes, by suite and in total.
type tally struct {
	out    io.Writer
	noun   string
	known  map[string]bool
	strict bool

	suites []suiteTally
	total  Result
	noted  []Unsupported
}

type suiteTally struct {
	name string
	Result
}

// fails reports whether an outcome fails the run. It is safe for concurrent use.
func (t *tally) fails(check Check, err error) bool {
	_, unsupported := errors.AsType[Unsupported](err)
	return err != nil && !t.known[check.ID] && (t.strict || !unsupported)
}

// record counts one outcome, and prints it if it needs attention.
func (t *tally) record(check Check, err error) {
	name, _, _ := strings.Cut(check.ID, "/")
	i := slices.IndexFunc(t.suites, func(s suiteTally) bool { return s.name == name })
	if i < 0 {
		i, t.suites = len(t.suites), append(t.suites, suiteTally{name: name})
	}
	suite := &t.suites[i]
	add := func(ofSuite, ofAll *[]string) {
		*ofSuite, *ofAll = append(*ofSuite, check.ID), append(*ofAll, check.ID)
	}
	lacking, unsupported := errors.AsType[Unsupported](err)
	if unsupported && t.strict {
		unsupported, err = false, fmt.Errorf("unsupported, which fails a strict run: %s", cmp.Or(string(lacking), "the reply says so"))
	}
	switch {
	case unsupported:
		add(&suite.Unsupported, &t.total.Unsupported)
		if lacking != "" && !slices.Contains(t.noted, lacking) {
			t.noted = append(t.noted, lacking)
			fmt.Fprintf(t.out, "NOTE unsupported: %s\n\n", lacking)
		}
	case err == nil:
		add(&suite.Passed, &t.total.Passed)
		if t.known[check.ID] {
			fmt.Fprintf(t.out, "NOTE %s passes: take it off the known failures\n\n", check.ID)
		}
	case t.known[check.ID]:
		add(&suite.Known, &t.total.Known)
	default:
		add(&suite.Failed, &t.total.Failed)
		fmt.Fprintf(t.out, "FAIL %s\n%s\n\n", check.ID, Indent("why: "+check.Why+"\n"+err.Error()))
	}
}

func (t *tally) print() {
	width := len("suite")
	for _, s := range t.suites {
		width = max(width, len(s.name))
	}
	row := func(name string, cells ...any) {
		fmt.Fprintf(t.out, "%-*s  %6v  %6v  %11v  %5v\n", append([]any{width, name}, cells...)...)
	}
	row("suite", "passed", "failed", "unsupported", "known")
	for _, s := range append(t.suites, suiteTally{"total", t.total}) {
		row(s.name, len(s.Passed), len(s.Failed), len(s.Unsupported), len(s.Known))
	}
	if len(t.total.Passed) == 0 {
		fmt.Fprintf(t.out, "\nNo %s passed.\n", t.noun)
	}
}

// Indent moves each line of text two spaces to the right.
func Indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// Excerpt returns the first bytes of text, as valid UTF-8.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\ufffd")
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

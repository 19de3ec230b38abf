package documents

import (
	"strconv"
	"strings"
)

// The member types of docs/wire.md, each with the values on both sides of its bounds.

const (
	largest    = "9007199254740991"
	tooLarge   = "9007199254740992"
	someDigest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

func good(label, s string) trial { return trial{label, quote(s), ""} }
func bad(label, s string) trial  { return trial{label, quote(s), "format"} }

func str(s string, trials ...trial) *node { return &node{text: quote(s), wrong: "7", trials: trials} }

// lengths returns the trials of a string of 1 to most characters, and then the others.
func lengths(most int, others ...trial) []trial {
	return append([]trial{
		bad("empty", ""), good("length-1", "x"),
		good("length-"+strconv.Itoa(most), strings.Repeat("x", most)), bad("length-"+strconv.Itoa(most+1), strings.Repeat("x", most+1)),
	}, others...)
}

var (
	idTrials    = lengths(128, bad("slash", "a/b"))
	tokenTrials = lengths(4096, bad("space", "a b"))
	nameTrials  = lengths(255, good("any-letters", "É é"), bad("tab", "a\tb"))
)

func id(s string) *node {
	n := str(s, idTrials...)
	n.linked = true
	return n
}

func token() *node { return str("token-1", tokenTrials...) }

func name(s string) *node { return str(s, nameTrials...) }

func letters(length int) string { return strings.Repeat("x", length) }

func text(s string) *node {
	n := str(s, good("empty", ""), good("any-characters", "a b/\n\x00é"))
	n.longText = letters
	return n
}

func platform() *node {
	return str("linux/amd64", good("variant", "linux/arm/v7"), bad("one-part", "linux"), bad("upper-case", "Linux/amd64"))
}

func digest(s string) *node {
	return str(s, bad("digits-63", someDigest[:70]), bad("digits-65", someDigest+"0"), bad("upper-case", someDigest[:70]+"F"))
}

func enum(values ...string) *node {
	n := str(values[0], trial{"other", `"other"`, "enum"}, trial{"empty", `""`, "enum"},
		trial{"upper-case", quote(strings.ToUpper(values[0])), "enum"})
	for _, v := range values[1:] {
		n.trials = append(n.trials, good("is-"+v, v))
	}
	return n
}

func constant(c int) *node {
	return &node{text: strconv.Itoa(c), wrong: quote(strconv.Itoa(c)), trials: []trial{
		{"below", strconv.Itoa(c - 1), "enum"}, {"above", strconv.Itoa(c + 1), "enum"}, {"fraction", strconv.Itoa(c) + ".5", "enum"},
	}}
}

func integer(sample string, lowest, highest int64) *node {
	spell := func(n int64) string { return strconv.FormatInt(n, 10) }
	return &node{text: sample, wrong: quote(sample), trials: []trial{
		{"below-lowest", spell(lowest - 1), "range"}, {"lowest", spell(lowest), ""},
		{"highest", spell(highest), ""}, {"above-highest", spell(highest + 1), "range"},
		{"fraction", sample + ".5", "type"},
	}}
}

const maxInteger = 1<<53 - 1

func instant() *node  { return integer("1798189200000", 0, maxInteger) }
func sequence() *node { return integer("1", 1, maxInteger) }

func count(n int) *node { return integer(strconv.Itoa(n), 0, maxInteger) }

func amount() *node {
	return &node{text: "12.5", wrong: `"12.5"`, trials: []trial{
		{"negative", "-5e-324", "range"}, {"zero", "0", ""},
		{"highest", "1.7976931348623157e308", ""}, {"infinite", "1.8e308", "range"},
	}}
}

func boolean(b bool) *node {
	return &node{text: strconv.FormatBool(b), wrong: "1", trials: []trial{{"is-" + strconv.FormatBool(!b), strconv.FormatBool(!b), ""}}}
}

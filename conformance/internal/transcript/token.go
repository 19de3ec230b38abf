package transcript

import (
	"fmt"
	"regexp"
	"strings"
)

// DistinctLength is the length from which a token, or a piece of one, can be told from ordinary text.
const DistinctLength = 8

// Token finds a token in text that someone else wrote.
type Token struct {
	whole  *regexp.Regexp
	pieces map[string]bool // each run of DistinctLength characters, for a token that was cut short
}

// NewToken takes a token of printable ASCII.
func NewToken(text string) *Token {
	entities := map[rune]string{'&': "|&amp;", '<': "|&lt;", '>': "|&gt;", '"': "|&quot;", '\'': "|&apos;"}
	pattern := "(?i)"
	for _, r := range text { // as it is, or escaped for JSON, a URL or HTML
		pattern += fmt.Sprintf(`(?:\\+u00%02[2]x|%%%02[2]x|&#0*%[2]d;|&#x0*%[2]x;%[3]s|\\*%[1]s)`, regexp.QuoteMeta(string(r)), r, entities[r])
	}
	t := &Token{whole: regexp.MustCompile(pattern), pieces: map[string]bool{}}
	for i := 0; i+DistinctLength <= len(text); i++ {
		t.pieces[text[i:i+DistinctLength]] = true
	}
	return t
}

// In reports whether text holds the whole token, in any spelling.
func (t *Token) In(text string) bool { return t.whole.MatchString(text) }

// mask replaces the tokens and their pieces. It finds them all before it replaces any, because one token
// may be part of another.
func mask(text string, tokens []*Token) string {
	hidden := make([]bool, len(text))
	hide := func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	for _, t := range tokens {
		for _, match := range t.whole.FindAllStringIndex(text, -1) {
			hide(match[0], match[1])
		}
		for i := 0; i+DistinctLength <= len(text); i++ {
			if t.pieces[text[i:i+DistinctLength]] {
				hide(i, i+DistinctLength)
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString("[redacted]")
		}
	}
	return masked.String()
}

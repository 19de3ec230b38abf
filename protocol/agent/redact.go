package agent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// rememberedTokens is how many tokens a redactor hides, the current one included.
const rememberedTokens = 4

// redactor removes the node's tokens from text that others wrote: a controller, a transport or the
// application. It does not change once it is made.
type redactor struct {
	tokens  []contract.Secret // oldest first, so the last is the current one
	pattern *regexp.Regexp
}

var punctuation = regexp.MustCompile(`[^A-Za-z0-9]`)

// newRedactor returns a redactor for a new token and the earlier ones. It also finds a token whose
// punctuation was escaped for Go, JSON or a URL.
func newRedactor(earlier []contract.Secret, token contract.Secret) *redactor {
	tokens := append(slices.DeleteFunc(slices.Clone(earlier), token.Equal), token)
	tokens = tokens[max(0, len(tokens)-rememberedTokens):]
	var patterns []string
	for _, token := range tokens {
		patterns = append(patterns, punctuation.ReplaceAllStringFunc(token.Reveal(), func(c string) string {
			return fmt.Sprintf(`(?i:\\*\x%[1]x|(?:\\+u00|%%)%[1]x)`, c)
		}))
	}
	pattern := regexp.MustCompile(strings.Join(patterns, "|"))
	pattern.Longest() // one token may begin with another
	return &redactor{tokens, pattern}
}

func (r *redactor) text(s string) string {
	return r.pattern.ReplaceAllLiteralString(s, contract.Secret{}.String())
}

// err returns err itself unless its text shows a token.
func (r *redactor) err(err error) error {
	if err == nil {
		return nil
	}
	if text := r.text(err.Error()); text != err.Error() {
		return &redactedError{text: text, is: func(target error) bool { return errors.Is(err, target) }}
	}
	return err
}

// problems returns the problems of a reply, unless the reply holds a token. A problem's path can
// quote the start of a member's name, which text would not recognize.
func (r *redactor) problems(reply []byte, problems error) error {
	if r.pattern.Match(reply) {
		return errors.New("the details are withheld because the reply contains the token")
	}
	return problems
}

// redactedError matches its cause with errors.Is, but does not unwrap to it, which would reveal the token.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string        { return e.text }
func (e *redactedError) Is(target error) bool { return e.is(target) }

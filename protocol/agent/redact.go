package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	// rememberedTokens is how many tokens a redactor hides, the current one included.
	rememberedTokens = 256

	// distinctTokenLength is the length from which a token can be told from an ordinary word.
	distinctTokenLength = 8
)

// redactor removes the node's tokens from text that others wrote: a controller, a transport or the
// application. It does not change once it is made.
type redactor struct {
	tokens        []contract.Secret // oldest first, so the last is the current one
	spellings     []string          // each token as it is, and as Go and JSON quote it
	all, distinct *strings.Replacer
}

// newRedactor returns a redactor for a new token and the earlier ones.
func newRedactor(earlier []contract.Secret, token contract.Secret) *redactor {
	tokens := append(slices.DeleteFunc(slices.Clone(earlier), token.Equal), token)
	r := &redactor{tokens: tokens[max(0, len(tokens)-rememberedTokens):]}
	for _, token := range r.tokens {
		inJSON, _ := json.Marshal(token.Reveal()) // a string always has a JSON form
		inGo := strconv.Quote(token.Reveal())
		r.spellings = append(r.spellings, token.Reveal(), inGo[1:len(inGo)-1], string(inJSON[1:len(inJSON)-1]))
	}
	// The longest goes first, so that a token which begins with another is masked whole.
	slices.SortStableFunc(r.spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	r.spellings = slices.Compact(r.spellings)
	r.all, r.distinct = r.replacer(1), r.replacer(distinctTokenLength)
	return r
}

func (r *redactor) replacer(minLength int) *strings.Replacer {
	var pairs []string
	for _, spelling := range r.spellings {
		if len(spelling) >= minLength {
			pairs = append(pairs, spelling, contract.Secret{}.String())
		}
	}
	return strings.NewReplacer(pairs...)
}

func (r *redactor) text(s string) string { return r.all.Replace(s) }

// output masks the tokens in an action's output. It skips very short tokens, which would match ordinary words.
func (r *redactor) output(s string) string { return r.distinct.Replace(s) }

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
	for _, spelling := range r.spellings {
		if bytes.Contains(reply, []byte(spelling)) {
			return errors.New("the details are withheld because the reply contains the token")
		}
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

package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// redactor takes the token out of text that others wrote: a controller, a transport or the application.
// It holds each spelling of the token, as secrets, so that printing a Client shows none.
type redactor []contract.Secret

func newRedactor(token contract.Secret) redactor {
	inJSON, _ := json.Marshal(token.Reveal()) // a string always has a JSON form
	quoted := strconv.Quote(token.Reveal())
	r := redactor{token}
	for _, spelling := range []string{quoted, string(inJSON)} {
		if spelling = spelling[1 : len(spelling)-1]; spelling != r[0].Reveal() {
			r = append(redactor{contract.NewSecret(spelling)}, r...)
		}
	}
	return r
}

func (r redactor) text(s string) string {
	for _, spelling := range r {
		s = strings.ReplaceAll(s, spelling.Reveal(), spelling.String())
	}
	return s
}

// err returns err itself unless its text shows the token.
func (r redactor) err(err error) error {
	if err == nil {
		return nil
	}
	if text := r.text(err.Error()); text != err.Error() {
		return &redactedError{text: text, is: func(target error) bool { return errors.Is(err, target) }}
	}
	return err
}

// problems returns the problems of a reply, unless the reply holds the token. A problem's path can
// quote the start of a member's name, which text would not recognize.
func (r redactor) problems(reply []byte, problems error) error {
	for _, spelling := range r {
		if bytes.Contains(reply, []byte(spelling.Reveal())) {
			return errors.New("its problems are withheld, because it repeats the token")
		}
	}
	return problems
}

// redactedError answers errors.Is for its cause, but does not unwrap to it.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string        { return e.text }
func (e *redactedError) Is(target error) bool { return e.is(target) }

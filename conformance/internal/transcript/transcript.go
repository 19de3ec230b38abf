// Package transcript records the HTTP exchanges of one check, and turns a failure into a report that shows
// them without any token.
package transcript

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
)

const (
	shownExchanges = 3
	shownBytes     = 600

	// keptBytes is how much of a body is kept for masking. It is far more than is shown, so that a token
	// which starts in the part that is shown is there whole.
	keptBytes = 64 << 10
)

// Transcript is safe for concurrent use. Its zero value is ready.
type Transcript struct {
	mu        sync.Mutex
	tokens    []*Token
	exchanges []*exchange
}

type exchange struct{ request, reply string }

// Hide keeps a token out of the report.
func (t *Transcript) Hide(token *Token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tokens = append(t.tokens, token)
}

// Request records a request, and returns the function that records its reply. A head is a request line, a
// status, or what happened in place of a reply.
func (t *Transcript) Request(head string, body []byte) (reply func(head string, body []byte)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &exchange{request: join(head, body), reply: "none yet"}
	t.exchanges = append(t.exchanges[max(0, len(t.exchanges)+1-shownExchanges):], e)
	return func(head string, body []byte) {
		t.mu.Lock()
		defer t.mu.Unlock()
		e.reply = join(head, body)
	}
}

func join(head string, body []byte) string {
	return head + " " + string(body[:min(len(body), keptBytes)])
}

// Report returns the last exchanges, oldest first, and then the message.
func (t *Transcript) Report(message string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := func(text string) string {
		return runner.Excerpt(strings.Join(strings.Fields(t.clean(text)), " "), shownBytes)
	}
	var report strings.Builder
	for _, e := range t.exchanges {
		fmt.Fprintf(&report, "request: %s\nreply:   %s\n", line(e.request), line(e.reply))
	}
	return fmt.Errorf("%s%s", &report, t.clean(message))
}

// clean masks the tokens, and replaces the control characters that could drive a terminal.
func (t *Transcript) clean(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, mask(text, t.tokens))
}

package transcript_test

import (
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
)

func report(token, reply string) string {
	var log transcript.Transcript
	log.Hide(transcript.NewToken(token))
	log.Request("POST /", nil)("400", []byte(reply))
	return log.Report("wrong").Error()
}

func TestEachSpellingOfATokenIsMasked(t *testing.T) {
	const token = `ab"c\d<e&f/g'h%41-0123456789`
	inJSON := func(text string) string {
		data, err := json.Marshal(text)
		require.NoError(t, err)
		return string(data[1 : len(data)-1])
	}
	for _, spelling := range []string{
		token, inJSON(token), inJSON(inJSON(token)), strings.ReplaceAll(inJSON(token), "/", `\/`),
		url.QueryEscape(token), html.EscapeString(token), strings.ToUpper(token), token[:12], token[5:],
	} {
		require.Equal(t, "request: POST /\nreply:   400 ( [redacted] )\nwrong", report(token, "( "+spelling+" )"), spelling)
	}
}

func TestATokenIsMaskedBeforeTheReplyIsCut(t *testing.T) {
	token := "Z"
	for i := 0; len(token) < 4000; i++ {
		token += strconv.Itoa(i)
	}
	for padding := 590; padding < 600; padding += 3 {
		require.NotContains(t, report(token, strings.Repeat(".", padding)+token), "Z")
	}
}

func TestAReplyCannotDriveTheTerminal(t *testing.T) {
	require.Contains(t, report("secret", "a\x1b[2J\r\nb\xff"), "400 a [2J b\ufffd\n")
}

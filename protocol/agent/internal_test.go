package agent

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

// The dialer's guard is called directly: nothing is dialled.
func TestResolvedAddressMustBeLoopback(t *testing.T) {
	for _, address := range []string{"127.0.0.1:80", "[::1]:80"} {
		assert.NoError(t, requireLoopback("tcp", address, nil))
	}
	for _, address := range []string{"192.0.2.1:80", "[2001:db8::1]:80", "localhost:80"} {
		assert.ErrorIs(t, requireLoopback("tcp", address, nil), ErrPlainHTTP)
	}
	assert.Nil(t, newTransport(true, time.Second, nil).Proxy, "a proxy would carry the token off the machine")
}

func TestBackoffDoublesWithJitter(t *testing.T) {
	b := newBackoff(firstPause, longestPause)
	firsts := map[time.Duration]bool{}
	for range 20 {
		b.reset()
		for i, seconds := range []time.Duration{1, 2, 4, 8, 15, 15} {
			pause := b.next()
			assert.LessOrEqual(t, pause, seconds*time.Second)
			assert.Greater(t, pause, seconds*time.Second/2)
			if i == 0 {
				firsts[pause] = true
			}
		}
	}
	assert.Greater(t, len(firsts), 10)
	assert.LessOrEqual(t, newBackoff(firstPause, time.Millisecond).next(), time.Millisecond)
}

func TestRepairText(t *testing.T) {
	assert.Equal(t, "a\uFFFDb", repairText("a\xff\xfeb", 10))
	assert.Equal(t, "0123456789", repairText("0123456789", 10))
	assert.Equal(t, "012\n[…]\n9X", repairText("0123456789X", 10))
	cut := repairText(strings.Repeat("😀", 11), 10)
	assert.True(t, utf8.ValidString(cut))
	assert.Equal(t, 10, utf8.RuneCountInString(cut))
}

func TestLedgerIsBoundedButKeepsWhatIsNotPosted(t *testing.T) {
	var l ledger
	long := result{"succeeded", strings.Repeat("x", 600)}
	require.NoError(t, l.finish("unposted", long))
	for i := range rememberedActions {
		require.NoError(t, l.update(strconv.Itoa(i), func(r *record) { r.Stage, r.result = posted, long }))
	}
	assert.Equal(t, long, l.get("unposted").result)
	assert.Zero(t, l.get("0"))
	assert.True(t, l.get("1").ended())
	assert.Equal(t, 512, utf8.RuneCountInString(l.get("1007").Text))
	assert.Equal(t, long, l.get("1008").result, "the last 16 texts are whole")
}

func TestRedactorKeepsTheLastTokens(t *testing.T) {
	r := new(redactor)
	for _, token := range []string{"token-0.", "token-1.", "token-2.", "token-3.", "token-2."} { // one that it knows takes no room
		r = newRedactor(r.tokens, contract.NewSecret(token))
	}
	assert.Equal(t, "[redacted]", r.text("token-0."))
	r = newRedactor(r.tokens, contract.NewSecret("token-1.longer"))
	assert.Equal(t, "token-0. [redacted] [redacted]", r.text("token-0. token-1. token-1.longer"))
}

func TestRedactorFindsEscapedTokens(t *testing.T) {
	for _, token := range []string{"pw1", `a"b\c<d/e+f=%(.*`, "y" + strings.Repeat(`"x`, 2047)} {
		r := newRedactor(nil, contract.NewSecret(token))
		inJSON, err := json.Marshal(token)
		require.NoError(t, err)
		for _, text := range []string{token, strconv.Quote(token), string(inJSON), strconv.Quote(string(inJSON)), url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`)} {
			assert.Equal(t, "[redacted]", strings.Trim(r.text(text), `"\`), text)
		}
		assert.Equal(t, "PW1 a", r.text("PW1 a"))
	}
}

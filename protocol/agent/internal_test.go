package agent

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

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

func TestLedgerIsBounded(t *testing.T) {
	var l ledger
	for i := range rememberedActions + 1 {
		l.finish(strconv.Itoa(i), result{"succeeded", strings.Repeat("x", 600)})
	}
	assert.True(t, l.take(job{action: contract.NodeAction{ID: "0"}}))
	assert.False(t, l.take(job{action: contract.NodeAction{ID: "1"}}))
	assert.Equal(t, 512, utf8.RuneCountInString(l.resultOf("1008").text))
	assert.Len(t, l.resultOf("1009").text, 600, "the last 16 texts are whole")
}

func TestRedactorIsBounded(t *testing.T) {
	var earlier []contract.Secret
	for i := range rememberedTokens {
		earlier = append(earlier, contract.NewSecret("token-"+strconv.Itoa(i)+"."))
	}
	r := newRedactor(earlier, earlier[5]) // one that it knows takes no room
	assert.Equal(t, "[redacted]", r.text("token-0."))
	r = newRedactor(r.tokens, contract.NewSecret("token-1.longer"))
	assert.Equal(t, "token-0. [redacted] [redacted]", r.text("token-0. token-1. token-1.longer"))
}

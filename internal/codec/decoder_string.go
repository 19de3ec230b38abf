package codec

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/lex"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// copyString returns text as a string. unread is how much of the input is left.
func (d *decoder) copyString(text []byte, unread int) string {
	const blockSize = 4096
	if d.block.Cap()-d.block.Len() < len(text) {
		if len(text) > blockSize/4 {
			return string(text)
		}
		d.block.Reset()
		d.block.Grow(min(blockSize, len(text)+unread/3))
	}
	start := d.block.Len()
	d.block.Write(text)
	return d.block.String()[start:]
}

// plain returns the text of the string at b if all its characters are in the set, and otherwise nothing.
// One scan checks the characters and finds the end.
func plain(b []byte, set uint8) []byte {
	if len(b) == 0 || b[0] != '"' {
		return nil
	}
	b = b[1:]
	if n := rule.Leading(b, set); n < len(b) && b[n] == '"' {
		return b[:n]
	}
	return nil
}

// unquote reads any string that is short enough to be valid. The text may share memory with b.
func unquote(b []byte) (text, rest []byte) {
	limited := b[:min(len(b), rule.MaxQuoted)]
	if text = plain(limited, rule.PlainChar); len(text) > 0 {
		return text, b[len(text)+2:]
	}
	n := lex.String(limited)
	switch {
	case n == 0:
		return nil, nil
	case bytes.IndexByte(b[:n], '\\') < 0:
		return b[1 : n-1], b[n:]
	}
	text, _ = jsontext.AppendUnquote(nil, b[:n]) // lex has checked it
	return text, b[n:]
}

// checked reads a string that satisfies valid.
func (d *decoder) checked(b []byte, v *string, valid func(string) bool) []byte {
	text, rest := unquote(b)
	if *v = d.copyString(text, len(rest)); !valid(*v) {
		return nil
	}
	return rest
}

func (d *decoder) id(b []byte, v *string) []byte {
	if text := plain(b, rule.IDChar); len(text) > 0 && len(text) <= rule.MaxID {
		*v = d.copyString(text, len(b))
		return b[len(text)+2:]
	}
	return d.checked(b, v, rule.ID)
}

func (d *decoder) name(b []byte, v *string) []byte {
	if text := plain(b, rule.PlainChar); len(text) > 0 && len(text) <= rule.MaxName {
		*v = d.copyString(text, len(b))
		return b[len(text)+2:]
	}
	return d.checked(b, v, rule.Name)
}

func (d *decoder) platform(b []byte, v *string) []byte {
	if n := len(d.lastPlatform); n > 0 && len(b) >= n+2 && b[0] == '"' && b[n+1] == '"' && string(b[1:n+1]) == d.lastPlatform {
		*v = d.lastPlatform
		return b[n+2:]
	}
	if b = d.checked(b, v, rule.Platform); b != nil {
		d.lastPlatform = *v
	}
	return b
}

func (d *decoder) text(b []byte, v *string) []byte   { return d.checked(b, v, rule.Text) }
func (d *decoder) digest(b []byte, v *string) []byte { return d.checked(b, v, rule.Digest) }

// A secret is never copied into the shared block, where any other string of the document would keep it alive.

func readSecretToken(b []byte, v *contract.WireSecret) []byte {
	if text := plain(b, rule.PlainTokenChar); len(text) > 0 && len(text) <= rule.MaxToken {
		*v = contract.NewSecret(string(text)).Wire()
		return b[len(text)+2:]
	}
	return readSecret(b, v, rule.Token)
}

func readSecretText(b []byte, v *contract.WireSecret) []byte { return readSecret(b, v, rule.Text) }

func readSecret(b []byte, v *contract.WireSecret, valid func(string) bool) []byte {
	text, rest := unquote(b)
	if *v = contract.NewSecret(string(text)).Wire(); !valid(v.Reveal()) {
		return nil
	}
	return rest
}

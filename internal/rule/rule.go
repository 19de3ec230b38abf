// Package rule holds the predicates of the wire's member types. The tag validator, the generated code and
// the Docker conversions all call these, so each rule is written once.
package rule

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
)

// The longest value of each string type. Names and texts count code points; the rest are ASCII.
const (
	MaxID           = 128
	MaxToken        = 4096
	MaxName         = 255
	MaxPlatformPart = 32
)

// MaxQuoted is the most bytes that any valid string can take in JSON: the longest text, all in surrogate pairs.
const MaxQuoted = 2 + len(`\ud83d\udc33`)*contract.MaxTextLength

// Sets of ASCII characters, as bits of the table below.
const (
	IDChar         = 1 << iota
	PlainChar      // printable, and written in JSON as it is
	PlainTokenChar // the same, without the space
	tokenChar
	platformChar
	hexChar
	printable
)

var sets = func() (table [256]uint8) {
	mark := func(set uint8, ranges ...string) {
		for _, r := range ranges {
			for c := r[0]; c <= r[len(r)-1]; c++ {
				table[c] |= set
			}
		}
	}
	mark(IDChar, "AZ", "az", "09", ".", "_", ":", "-")
	mark(PlainChar, " !", "#[", "]~")
	mark(PlainTokenChar, "!", "#[", "]~")
	mark(tokenChar, "!~")
	mark(platformChar, "az", "09", ".")
	mark(hexChar, "09", "af")
	mark(printable, " ~")
	return table
}()

// Leading returns how many bytes at the start of b are in the set.
func Leading(b []byte, set uint8) int {
	n := 0
	for ; n+4 <= len(b); n += 4 {
		if four := b[n : n+4 : n+4]; set&sets[four[0]]&sets[four[1]]&sets[four[2]]&sets[four[3]] == 0 {
			break
		}
	}
	for n < len(b) && set&sets[b[n]] != 0 {
		n++
	}
	return n
}

// madeOf reports whether s has from 1 to most bytes, all in the set.
func madeOf(s string, set uint8, most int) bool {
	if len(s) == 0 || len(s) > most {
		return false
	}
	for ; len(s) > 4; s = s[4:] {
		set &= sets[s[0]] & sets[s[1]] & sets[s[2]] & sets[s[3]]
	}
	for i := range len(s) {
		set &= sets[s[i]]
	}
	return set != 0
}

// ID reports whether s is 1 to 128 of A-Z a-z 0-9 . _ : -
func ID(s string) bool { return madeOf(s, IDChar, MaxID) }

// Token reports whether s is 1 to 4,096 characters from ! to ~.
func Token(s string) bool { return madeOf(s, tokenChar, MaxToken) }

// Name reports whether s is 1 to 255 code points, none of them an ASCII control character.
func Name(s string) bool {
	return madeOf(s, printable, MaxName) ||
		s != "" && fits(s, MaxName) && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// Text reports whether s is at most 65,536 code points.
func Text(s string) bool { return fits(s, contract.MaxTextLength) }

func fits(s string, codePoints int) bool {
	return utf8.ValidString(s) && (len(s) <= codePoints || utf8.RuneCountInString(s) <= codePoints)
}

// Platform reports whether s is os/arch or os/arch/variant, each part 1 to 32 of a-z 0-9 and the dot.
func Platform(s string) bool {
	parts, length := 1, 0
	for i := range len(s) {
		switch {
		case sets[s[i]]&platformChar != 0 && length < MaxPlatformPart:
			length++
		case s[i] == '/' && length > 0:
			parts, length = parts+1, 0
		default:
			return false
		}
	}
	return length > 0 && (parts == 2 || parts == 3)
}

// Digest reports whether s is "sha256:" and 64 lower-case hex digits.
func Digest(s string) bool {
	hex, ok := strings.CutPrefix(s, "sha256:")
	return ok && len(hex) == 64 && madeOf(hex, hexChar, 64)
}

// Count reports whether n is from 0 to 2^53 − 1.
func Count(n int64) bool { return 0 <= n && n <= contract.MaxInteger }

// Time reports whether t is from 0 to 2^53 − 1.
func Time(t contract.Millis) bool { return Count(int64(t)) }

// Amount reports whether x is finite and not negative.
func Amount(x float64) bool { return 0 <= x && x <= math.MaxFloat64 }

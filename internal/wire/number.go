package wire

import (
	"bytes"
	"strconv"
)

// number returns the double nearest to a JSON number: an infinity when it is too large, and never −0.
func number(literal []byte) float64 {
	if n, ok := smallInteger(literal); ok {
		return float64(n)
	}
	x, _ := strconv.ParseFloat(string(shorten(literal)), 64) // its only error comes with the infinity
	if x == 0 {
		return 0
	}
	return x
}

func smallInteger(literal []byte) (n int64, ok bool) {
	if len(literal) > 15 {
		return 0, false
	}
	for _, c := range literal {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, true
}

// shorten rewrites a very long number as a short one that rounds to the same double. ParseFloat
// misplaces the point after 800 digits, and stops reading an exponent after five.
func shorten(literal []byte) []byte {
	const decisive = 780 // no midpoint between two doubles has more than 768 digits
	if len(literal) <= decisive {
		return literal
	}
	var short []byte
	mantissa, negative := bytes.CutPrefix(literal, []byte("-"))
	if negative {
		short = append(short, '-')
	}
	var exponent int64
	if e := bytes.IndexAny(mantissa, "eE"); e >= 0 {
		// Out of range gives the nearest 32-bit value, which is beyond any document's digits.
		exponent, _ = strconv.ParseInt(string(mantissa[e+1:]), 10, 32)
		mantissa = mantissa[:e]
	}
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	digits := bytes.TrimLeft(append(bytes.Clone(whole), fraction...), "0")
	exponent += int64(len(digits) - len(fraction))
	digits = bytes.TrimRight(digits, "0")
	if len(digits) > decisive {
		digits = append(digits[:decisive], '1') // stands for all that is cut, which is not zero
	}
	short = append(append(short, "0."...), digits...)
	return strconv.AppendInt(append(short, "0e"...), exponent, 10)
}

package wire

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"sync"
)

// number returns the double nearest to a JSON number: an infinity when it is too large, and never −0.
//
// ParseFloat gets a normal form of bounded length, because it misplaces the point after 800 digits, stops
// reading an exponent after five, and is a thousand times slower than usual on its way to an underflow.
func number(literal []byte) float64 {
	if n, ok := smallInteger(literal); ok {
		return float64(n)
	}
	unsigned, negative := bytes.CutPrefix(literal, []byte("-"))
	d := decimalOf(unsigned)
	if d.roundsToZero() {
		return 0
	}
	x, _ := strconv.ParseFloat("0."+string(d.digits)+"e"+strconv.FormatInt(d.exponent, 10), 64) // its only error comes with the infinity
	if negative {
		return -x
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

// decimal is 0.digits × 10^exponent, with no zero at either end of digits.
type decimal struct {
	digits   []byte
	exponent int64
}

// decimalOf keeps as many digits as can decide the rounding.
func decimalOf(unsigned []byte) decimal {
	const decisive = 780 // no midpoint between two doubles has more than 768 digits
	var d decimal
	if e := max(bytes.IndexByte(unsigned, 'e'), bytes.IndexByte(unsigned, 'E')); e >= 0 {
		power := bytes.TrimLeft(unsigned[e+1:], "+-0")
		d.exponent, _ = smallInteger(power[:min(len(power), 10)]) // ten digits outweigh any document's length
		if unsigned[e+1] == '-' {
			d.exponent = -d.exponent
		}
		unsigned = unsigned[:e]
	}
	whole, fraction, _ := bytes.Cut(unsigned, []byte("."))
	if whole = bytes.TrimLeft(whole, "0"); len(whole) > 0 {
		d.exponent += int64(len(whole))
	} else {
		significant := bytes.TrimLeft(fraction, "0")
		d.exponent -= int64(len(fraction) - len(significant))
		fraction = significant
	}
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) == 0 {
		whole = bytes.TrimRight(whole, "0")
	}
	d.digits = slices.Concat(whole[:min(len(whole), decisive)], fraction[:min(len(fraction), decisive)])
	if len(whole)+len(fraction) > decisive {
		d.digits = append(d.digits[:decisive], '1') // represents all that is cut, which is not zero
	}
	return d
}

// halfOfLeast is 2^−1075, the midpoint between 0 and the least double.
var halfOfLeast = sync.OnceValue(func() decimal {
	return decimalOf(new(big.Float).SetMantExp(big.NewFloat(1), -1075).Append(nil, 'e', 770))
})

func (d decimal) roundsToZero() bool {
	if len(d.digits) == 0 {
		return true
	}
	half := halfOfLeast()
	return d.exponent < half.exponent || d.exponent == half.exponent && bytes.Compare(d.digits, half.digits) <= 0
}

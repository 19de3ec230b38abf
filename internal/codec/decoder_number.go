package codec

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/swarmpact/swarmpact/internal/lex"
)

func readBool(b []byte, v *bool) []byte {
	switch {
	case has(b, "true"):
		*v = true
		return b[len("true"):]
	case has(b, "false"):
		return b[len("false"):]
	}
	return nil
}

// digits adds the digits from b[i] on to value, and returns it with the index after them. It overflows
// past maxDigits, so callers check the count.
func digits(b []byte, i int, value uint64) (uint64, int) {
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		value = value*10 + uint64(b[i]-'0')
	}
	return value, i
}

// readInteger reads plain digits. A fraction or an exponent stays unread, and fails as what follows.
func readInteger[T ~int | ~int64](b []byte, v *T, least, most uint64) []byte {
	value, n := digits(b, 0, 0)
	if n == 0 || n > maxDigits || n > 1 && b[0] == '0' || value < least || value > most || uint64(T(value)) != value {
		return nil
	}
	*v = T(value)
	return b[n:]
}

// maxDigits is how many digits always fit in a uint64.
const maxDigits = 19

var powersOfTen = [maxDigits]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// quotient returns the double nearest to a / b, where b is one of powersOfTen.
func quotient(a, b uint64) float64 {
	if a <= 1<<53 {
		return float64(a) / float64(b) // both are exact, so this rounds once
	}
	// With both scaled to 64 bits, a × 2^63 / b has 63 or 64. A remainder sets the lowest, which is far
	// below the 53 that are kept, and so only breaks what would look like a tie.
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	q, remainder := bits.Div64(a>>1, a<<63, b)
	return math.Ldexp(float64(q|min(remainder, 1)), shiftB-shiftA-63)
}

// readAmount reads a finite number without a sign.
func readAmount(b []byte, v *float64) []byte {
	value, whole := digits(b, 0, 0)
	if whole == 0 || whole > 1 && b[0] == '0' {
		return nil
	}
	n, decimals := whole, 0
	if n+1 < len(b) && b[n] == '.' && b[n+1]-'0' <= 9 {
		value, n = digits(b, n+1, value)
		decimals = n - whole - 1
	}
	if exponent := n < len(b) && (b[n] == 'e' || b[n] == 'E'); !exponent && whole+decimals <= maxDigits {
		*v = quotient(value, powersOfTen[decimals])
		return b[n:]
	}
	const longest = 32 // ParseFloat misreads very long numbers
	if n = lex.Number(b); n > longest {
		return nil
	}
	var err error
	if *v, err = strconv.ParseFloat(string(b[:n]), 64); err != nil {
		return nil
	}
	return b[n:]
}

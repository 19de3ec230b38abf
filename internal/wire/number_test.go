package wire

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLongNumbers(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	for i, c := range []struct {
		literal string
		want    float64
	}{
		{"1" + zeros + "e-200000", 1},
		{"-0." + zeros + "25E+200002", -25},
		{"0." + zeros, 0},
		{"1e" + zeros + "2", 100},
		{"1e1" + zeros, math.Inf(1)},
		{"1e-1" + zeros, 0},
		{"2.4703282292062327e-324", 0},
		{"2.4703282292062328e-324", math.SmallestNonzeroFloat64},
		{"9007199254740993." + zeros, 9007199254740992},       // a tie goes to the even neighbour
		{"9007199254740993." + zeros + "1", 9007199254740994}, // and the last digit breaks it
	} {
		require.Equal(t, c.want, number([]byte(c.literal)), i)
	}
	require.False(t, math.Signbit(number([]byte("-0"))))
}

func TestNumberIsTheNearestDouble(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	digits := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "0000123456789"[random.IntN(13)]
		}
		return string(text)
	}
	for range 500 {
		whole := random.IntN(1000)
		literal := "1" + digits(whole) + "." + digits(1+random.IntN(1000)) + "e" + big.NewInt(int64(random.IntN(700)-350-whole)).String()
		exact, ok := new(big.Rat).SetString(literal)
		require.True(t, ok)
		want, _ := exact.Float64()
		require.Equal(t, want, number([]byte(literal)), literal)
	}
}

package lex

import (
	"math"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func TestAppendNumberWritesAsJavaScript(t *testing.T) {
	for x, want := range map[float64]string{
		math.Copysign(0, -1): "0", 1e-6: "0.000001", 9.9e-7: "9.9e-7", -1e-9: "-1e-9", 1e-10: "1e-10", 1e-100: "1e-100",
		5e-324: "5e-324", 1e20: "100000000000000000000", 1e21: "1e+21", math.MaxFloat64: "1.7976931348623157e+308",
	} {
		require.Equal(t, "["+want, string(AppendNumber([]byte("["), x)))
	}
	for exponent := -1074; exponent < 1024; exponent++ {
		x := math.Ldexp(1.3, exponent)
		require.Equal(t, jsontext.Float(x).String(), string(AppendNumber(nil, x)))
	}
}

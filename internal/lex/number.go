package lex

import (
	"bytes"
	"math"
	"strconv"
)

// AppendNumber appends a finite x as RFC 8785 spells it. jsontext has no such function from Go 1.27 on.
func AppendNumber(b []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case size == 0:
		return append(b, '0') // for −0 too
	case 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(b, x, 'f', -1, 64)
	}
	b = strconv.AppendFloat(b, x, 'e', -1, 64)
	if last := len(b) - 1; bytes.HasSuffix(b[:last], []byte("e-0")) { // strconv pads the exponent to two digits
		return append(b[:last-1], b[last])
	}
	return b
}

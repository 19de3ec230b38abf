// Package codec holds each kind's decoder, check, encoder and digest writer. The files named *_gen.go
// are generated from the struct tags and the table in package document; the others are what they call.
//
// The decoder and the check are a fast path that reports no problems. They accept an ordinary valid document
// and decline everything else, including some valid but unusual JSON: an escape in a member's name or an enum value,
// 1.0 for an integer, a large or deep ignored member. When they decline, the caller falls back to package wire, which is slower and lists the
// problems. So declining is always safe, but whatever they accept, package wire must accept too and decode to
// the same value. The tests compare the two.
//
// The cross-field rules are in package document.
package codec

// The tag leaves out the generated part of package contract, which may not compile until it is written again.
//go:generate go run -tags swarmpact_generate ./generate

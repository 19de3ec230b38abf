// Package codec holds each kind's decoder, check, encoder and digest writer. The files named *_gen.go
// are generated from the struct tags and the table in package kind; the others are what they call.
//
// The decoder and the check only accept. They say yes to an ordinary valid document and no to everything
// else, including some valid but unusual JSON, such as an escape in a member's name or 1.0 for an integer.
// After a no, the caller asks package wire, which is slower and explains. So a no is always safe, and a
// yes must be exactly what package wire would say; the tests hold the two equal.
//
// The cross-field rules are package kind's.
package codec

// The tag leaves out the generated part of package contract, which may not compile until it is written again.
//go:generate go run -tags swarmpact_generate ./generate

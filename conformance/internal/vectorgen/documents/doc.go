// Package documents generates the vectors of the ops validate, digest and fresh.
//
// It restates the specification on its own and imports none of the packages that the vectors test. Each
// vector starts from a valid sample, and its expectation is the fault that was put in, or none. Digests
// come from a general RFC 8785 canonicalizer. To write the files again:
//
//	go test ./internal/vectorgen/documents -update
package documents

// Package conformance tests other implementations of the swarmpact contracts. The swarmpact command is a
// thin layer over it.
//
// [Vectors] returns the golden vectors, and [RunVectors] runs them against a port's adapter: a program that
// answers one JSON request a line. [ServeAdapter] is this library's own adapter. [Kinds] and [FindKind] give
// each kind of document by name, with its parser, digest and JSON Schema.
package conformance

// Package digest computes the canonical digests of observations, manager snapshots and target sets,
// and seals the two that carry their own.
//
// A digest is "sha256:" and the lower-case hex SHA-256 of the digest input. The input is the RFC 8785
// serialization of an object that pairs a domain string with the document; each Input function shows
// its object. Arrays are hashed in the order given, and the node token is in no digest.
//
// The inputs are this project's definition. They have not been compared with those of the TypeScript
// package @serve.zone/interfaces, so both ends of a connection must follow this one.
//
// Nothing here validates: an invalid document has a digest too, that of the JSON which it marshals to.
// Only a value without an exact JSON form has none, and gets [ErrNoJSONForm].
package digest

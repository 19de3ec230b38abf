// Package digest computes the digests of observations, manager snapshots and target sets. A snapshot and
// a target set also carry their own digest in a field: [SealManagerSnapshot] and [SealTargetSet] sort
// their lists and fill it in.
//
// A digest is "sha256:" and the lower-case hex SHA-256 of the digest input. The input is the canonical JSON
// (RFC 8785) of an object that holds the document and a domain string, which names the kind of document.
// The functions whose names end in Input return those bytes, and their comments show each object. Arrays
// are hashed in the order given, and no digest covers the node token.
//
// This project defines the inputs. They have not been compared with those of the TypeScript package
// @serve.zone/interfaces, so both ends of a connection must use this project's definition.
//
// This package does not validate. An invalid document has a digest too, computed from the JSON that it
// marshals to. Only a value that JSON cannot represent exactly fails, with [ErrNoJSONForm].
package digest

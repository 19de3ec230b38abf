// Package digest computes the digests of observations, manager snapshots and target sets.
//
// A digest is "sha256:" and the hex SHA-256 of the canonical JSON (RFC 8785) of the document and a domain
// string. The functions whose names end in Input return those bytes. This project defines them, and has not
// compared them with those of the TypeScript package @serve.zone/interfaces.
//
// An invalid document has a digest too. Only a value that JSON cannot represent exactly fails, with
// [ErrNoJSONForm]; package validate checks the rest.
package digest

// Package validate parses, validates and encodes the documents of package contract.
//
// [Parse] reads JSON strictly, [Check] validates a Go value, and [Marshal] validates one and writes its
// JSON; they take every [Document] and fail with [Problems]. [ParseRequest] also returns an observation's
// digest, and [ParseReceipt] also binds a receipt to its request. [ObservationV1], [ObservationV2],
// [ObservationV2Request], [ObservationV2Response] and [TargetSet] return the same problems as lists of
// strings, for an input of any form. [Register] brings the checks to your own go-playground validator.
//
// # What is refused
//
// Unlike encoding/json, Parse refuses a member that appears twice, null, bad UTF-8, half a surrogate pair
// and data after the value, and takes member names by their exact case. A number is the nearest double,
// so 1.0 is the integer 1. A leading byte order mark is ignored.
//
// Observations, their requests, receipts, snapshots and target sets are closed: an unknown member would
// lie outside the digest, so it is a problem. The other documents ignore unknown members, so that a
// newer peer can add some.
//
// The same input always gives the same problems. No message quotes a string of the input, but a path
// holds the name of an unknown or repeated member as it was sent, up to 1,024 bytes. Every function is
// safe for concurrent use.
package validate

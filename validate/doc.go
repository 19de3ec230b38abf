// Package validate parses, validates and encodes the messages of package contract.
//
// Three functions work on every [Document] type, and their error is always [Problems]:
//
//   - [Parse] decodes JSON strictly and validates it.
//   - [Check] validates a Go value.
//   - [Marshal] validates a Go value and encodes it.
//
// A controller uses [ParseRequest], which also returns the observation's digest. An agent uses
// [ParseReceipt], which also checks that the receipt answers its request. [Register] adds the checks to
// your own go-playground validator.
//
// [ObservationV1], [ObservationV2], [ObservationV2Request], [ObservationV2Response] and [TargetSet] mirror
// the TypeScript validators: they take a Go value, JSON or a map, and return the problems as strings.
//
// # What is refused
//
// A member is a name and its value in a JSON object. Unlike encoding/json, Parse refuses a duplicate member,
// null, invalid UTF-8, an unpaired surrogate escape and data after the value, and it matches names
// case-sensitively. A number is read as the nearest float64, as in JavaScript, so 1.0 is the integer 1. A
// leading byte order mark is ignored.
//
// Observations, their requests, receipts, snapshots and target sets are closed: an unknown member is a
// problem, because no digest would cover it. The other documents are open: they ignore unknown members, so
// that a newer peer can add some.
//
// The same input always gives the same problems. A message never quotes a string from the input, which
// could be a token. A path does contain the name of an unknown or duplicate member, up to 1,024 bytes of it.
//
// Every function is safe for concurrent use.
package validate

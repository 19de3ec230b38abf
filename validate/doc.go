// Package validate parses, validates and encodes the messages of package contract.
//
// [Parse], [Check] and [Marshal] work on every [Document] type. Their error is always [Problems], the same for
// the same input, and a message quotes no string from the input but a digest. Every function is safe for
// concurrent use.
//
// [ObservationV1], [ObservationV2], [ObservationV2Request], [ObservationV2Response] and [TargetSet] mirror
// the TypeScript validators.
//
// Unlike encoding/json, Parse refuses a duplicate member, null and invalid Unicode, and matches names
// case-sensitively. Observations, their requests, receipts, snapshots and target sets refuse an unknown member
// too; the other documents ignore it. docs/wire.md has every rule.
package validate

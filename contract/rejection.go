package contract

// RejectionCode says why a controller refused a valid, authenticated observation.
type RejectionCode string

// The rejection codes.
const (
	RejectionCodeSequenceConflict            RejectionCode = "sequence-conflict"              // this sequence number was accepted with different content
	RejectionCodeSequenceStale               RejectionCode = "sequence-stale"                 // a later sequence number was accepted
	RejectionCodeSequenceGap                 RejectionCode = "sequence-gap"                   // a sequence number was skipped
	RejectionCodeSessionSequenceInvalid      RejectionCode = "session-sequence-invalid"       // a new session must start at 1
	RejectionCodeSessionRetired              RejectionCode = "session-retired"                // a newer session has replaced this one
	RejectionCodeObservationTooOld           RejectionCode = "observation-too-old"            // older than MaxPastAge
	RejectionCodeObservationFromFuture       RejectionCode = "observation-from-future"        // further ahead than MaxFutureSkew
	RejectionCodeObservationTimeNotAdvancing RejectionCode = "observation-time-not-advancing" // not after the last accepted one
	RejectionCodeAcceptanceRace              RejectionCode = "acceptance-race"                // another writer committed first
)

// Retryable reports whether sending the same observation again can succeed. It is true only for
// [RejectionCodeAcceptanceRace].
func (c RejectionCode) Retryable() bool { return c == RejectionCodeAcceptanceRace }

package contract

// ObservationV2Response is the controller's receipt for one observation, a union of accepted and rejected. It
// repeats the request's node, session, sequence number and digest, so it cannot be mistaken for another's. An
// invalid or unauthenticated request gets an HTTP error instead.
type ObservationV2Response struct {
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=2"`

	State ReceiptState `json:"state" yaml:"state" validate:"oneof=accepted rejected"`

	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	ReporterSessionID string `json:"reporterSessionId" yaml:"reporterSessionId" validate:"required,max=128" swarmpact:"id"`

	ObservationSequence int64 `json:"observationSequence" yaml:"observationSequence" validate:"min=1,max=9007199254740991"`

	// ObservationDigest is the digest of the observation that the controller received.
	ObservationDigest Digest `json:"observationDigest" yaml:"observationDigest" validate:"required"`

	// AcceptedAt is when the observation was stored, by the controller's clock.
	AcceptedAt Millis `json:"acceptedAt" yaml:"acceptedAt,omitempty" validate:"excluded_unless=State accepted,min=0,max=9007199254740991"`

	// TargetGenerationAtAcceptance is the target set's generation with this observation taken into account.
	TargetGenerationAtAcceptance int64 `json:"targetGenerationAtAcceptance" yaml:"targetGenerationAtAcceptance,omitempty" validate:"excluded_unless=State accepted,min=0,max=9007199254740991"`

	// RejectedAt is when the observation was rejected, by the controller's clock.
	RejectedAt Millis `json:"rejectedAt" yaml:"rejectedAt,omitempty" validate:"excluded_unless=State rejected,min=0,max=9007199254740991"`

	Code RejectionCode `json:"code" yaml:"code,omitempty" validate:"required_if=State rejected,excluded_unless=State rejected,omitempty,oneof=sequence-conflict sequence-stale sequence-gap session-sequence-invalid session-retired observation-too-old observation-from-future observation-time-not-advancing acceptance-race"`

	// Retryable says whether to send the same observation again. It must equal Code.Retryable().
	Retryable bool `json:"retryable" yaml:"retryable,omitempty" validate:"excluded_unless=State rejected"`
}

// NewAcceptedReceipt returns the receipt that accepts request, whose observation has the given digest.
func NewAcceptedReceipt(request ObservationV2Request, observationDigest Digest, at Millis, generation int64) ObservationV2Response {
	r := boundReceipt(request, observationDigest)
	r.State, r.AcceptedAt, r.TargetGenerationAtAcceptance = ReceiptStateAccepted, at, generation
	return r
}

// NewRejectedReceipt returns the receipt that rejects request, whose observation has the given digest.
func NewRejectedReceipt(request ObservationV2Request, observationDigest Digest, at Millis, code RejectionCode) ObservationV2Response {
	r := boundReceipt(request, observationDigest)
	r.State, r.RejectedAt, r.Code, r.Retryable = ReceiptStateRejected, at, code, code.Retryable()
	return r
}

func boundReceipt(request ObservationV2Request, observationDigest Digest) ObservationV2Response {
	return ObservationV2Response{
		SchemaVersion:       2,
		NodeID:              request.NodeID,
		ReporterSessionID:   request.Observation.ReporterSessionID,
		ObservationSequence: request.Observation.ObservationSequence,
		ObservationDigest:   observationDigest,
	}
}

// ReceiptState says whether an observation was stored.
type ReceiptState string

// The states of a receipt.
const (
	ReceiptStateAccepted ReceiptState = "accepted"
	ReceiptStateRejected ReceiptState = "rejected"
)

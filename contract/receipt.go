package contract

// ObservationV2Response is the controller's receipt for one observation, a union of accepted and rejected. It
// repeats the request's node, session and sequence number and the observation's digest, so it cannot be
// mistaken for the answer to another request. A request that is invalid or not authenticated gets an HTTP
// error instead, which reveals nothing about the controller's state.
type ObservationV2Response struct {
	// SchemaVersion is always 2.
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=2"`

	// State selects the variant.
	State ReceiptState `json:"state" yaml:"state" validate:"oneof=accepted rejected"`

	// NodeID is copied from the request.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	// ReporterSessionID is copied from the observation.
	ReporterSessionID string `json:"reporterSessionId" yaml:"reporterSessionId" validate:"required,max=128" swarmpact:"id"`

	// ObservationSequence is copied from the observation.
	ObservationSequence int64 `json:"observationSequence" yaml:"observationSequence" validate:"min=1,max=9007199254740991"`

	// ObservationDigest is the digest of the observation that the controller received.
	ObservationDigest Digest `json:"observationDigest" yaml:"observationDigest" validate:"required"`

	// AcceptedAt is when the observation was stored, by the controller's clock. It is set only in an accepted
	// receipt.
	AcceptedAt Millis `json:"acceptedAt" yaml:"acceptedAt,omitempty" validate:"excluded_unless=State accepted,min=0,max=9007199254740991"`

	// TargetGenerationAtAcceptance is the target set's generation with this observation taken into account. It
	// is set only in an accepted receipt.
	TargetGenerationAtAcceptance int64 `json:"targetGenerationAtAcceptance" yaml:"targetGenerationAtAcceptance,omitempty" validate:"excluded_unless=State accepted,min=0,max=9007199254740991"`

	// RejectedAt is when the observation was rejected, by the controller's clock. It is set only in a rejected
	// receipt.
	RejectedAt Millis `json:"rejectedAt" yaml:"rejectedAt,omitempty" validate:"excluded_unless=State rejected,min=0,max=9007199254740991"`

	// Code gives the reason for the rejection. It is set only in a rejected receipt.
	Code RejectionCode `json:"code" yaml:"code,omitempty" validate:"required_if=State rejected,excluded_unless=State rejected,omitempty,oneof=sequence-conflict sequence-stale sequence-gap session-sequence-invalid session-retired observation-too-old observation-from-future observation-time-not-advancing acceptance-race"`

	// Retryable says whether to send the same observation again. It must equal Code.Retryable(). It is set
	// only in a rejected receipt.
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

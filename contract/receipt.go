package contract

// ObservationV2Response is the controller's receipt for one observation, a union of accepted and
// rejected. It repeats the request's node, session and sequence number and the observation's digest,
// which binds it to that request alone. A request that is invalid or not authenticated gets an HTTP
// error instead, and so learns nothing of the controller's state.
type ObservationV2Response struct {
	// SchemaVersion is always 2.
	SchemaVersion int `json:"schemaVersion" swarmpact:"eq=2"`

	// State chooses the variant.
	State ReceiptState `json:"state" swarmpact:"enum"`

	// NodeID is the request's.
	NodeID string `json:"nodeId" swarmpact:"id"`

	// ReporterSessionID is the observation's.
	ReporterSessionID string `json:"reporterSessionId" swarmpact:"id"`

	// ObservationSequence is the observation's.
	ObservationSequence int64 `json:"observationSequence" swarmpact:"sequence"`

	// ObservationDigest is the digest of the observation that the controller received.
	ObservationDigest Digest `json:"observationDigest" swarmpact:"digest"`

	// AcceptedAt is when it was stored, by the controller's clock. Only when accepted.
	AcceptedAt Millis `json:"acceptedAt" swarmpact:"time" when:"state=accepted"`

	// TargetGenerationAtAcceptance is the target set's generation with this observation taken into
	// account. Only when accepted.
	TargetGenerationAtAcceptance int64 `json:"targetGenerationAtAcceptance" swarmpact:"count" when:"state=accepted"`

	// RejectedAt is when it was refused, by the controller's clock. Only when rejected.
	RejectedAt Millis `json:"rejectedAt" swarmpact:"time" when:"state=rejected"`

	// Code says why. Only when rejected.
	Code RejectionCode `json:"code" swarmpact:"enum" when:"state=rejected"`

	// Retryable is [RejectionCode.Retryable] of Code. Only when rejected.
	Retryable bool `json:"retryable" when:"state=rejected"`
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

// Values lists every ReceiptState.
func (ReceiptState) Values() []ReceiptState {
	return []ReceiptState{ReceiptStateAccepted, ReceiptStateRejected}
}

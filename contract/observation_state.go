package contract

// ObservationState says whether a node is in a swarm.
type ObservationState string

// The states of an observation.
const (
	ObservationStateUnknown   ObservationState = "unknown"    // the agent could not tell
	ObservationStateNotMember ObservationState = "not-member" // the engine is in no swarm
	ObservationStateMember    ObservationState = "member"     // the engine is in a swarm
)

// UnknownReason says why an agent could not tell whether its node is in a swarm.
type UnknownReason string

// The reasons for [ObservationStateUnknown].
const (
	UnknownReasonDockerUnavailable UnknownReason = "docker-unavailable" // the daemon cannot be reached
	UnknownReasonQueryFailed       UnknownReason = "query-failed"       // it gave no usable answer
	UnknownReasonNotInitialized    UnknownReason = "not-initialized"    // it is joining, or locked
)

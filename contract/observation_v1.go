package contract

import "time"

// ObservationV1 is the earlier form of [ObservationV2]. It requires the swarm's id from every member, but Docker
// gives that only to managers, so new agents should send V2.
type ObservationV1 struct {
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=1"`

	// ReporterSessionID is random, and new when the agent restarts.
	ReporterSessionID string `json:"reporterSessionId" yaml:"reporterSessionId" validate:"required,max=128" swarmpact:"id"`

	// ObservationSequence numbers the session's observations, starting at 1.
	ObservationSequence int64 `json:"observationSequence" yaml:"observationSequence" validate:"min=1,max=9007199254740991"`

	// ObservedAt is when the agent asked Docker, by the agent's clock.
	ObservedAt Millis `json:"observedAt" yaml:"observedAt" validate:"min=0,max=9007199254740991"`

	State ObservationState `json:"state" yaml:"state" validate:"oneof=unknown not-member member"`

	Reason UnknownReason `json:"reason" yaml:"reason,omitempty" validate:"required_if=State unknown,excluded_unless=State unknown,omitempty,oneof=docker-unavailable query-failed not-initialized"`

	// SwarmClusterID is Docker's id for the swarm.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// LocalSwarmNodeID is Docker's id for this node.
	LocalSwarmNodeID string `json:"localSwarmNodeId" yaml:"localSwarmNodeId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// ControlAvailable is true on a manager and false on a worker.
	ControlAvailable bool `json:"controlAvailable" yaml:"controlAvailable,omitempty" validate:"excluded_unless=State member"`

	// ManagerSnapshot is the swarm's node list, if it could be read. It must be nil unless ControlAvailable is true.
	ManagerSnapshot *ManagerSnapshot `json:"managerSnapshot,omitempty" yaml:"managerSnapshot,omitempty" validate:"excluded_unless=State member"`
}

// NewObservationV1Unknown is for an agent that cannot tell its node's state.
func NewObservationV1Unknown(reason UnknownReason) ObservationV1 {
	return ObservationV1{SchemaVersion: 1, State: ObservationStateUnknown, Reason: reason}
}

// NewObservationV1NotMember is for a node in no swarm.
func NewObservationV1NotMember() ObservationV1 {
	return ObservationV1{SchemaVersion: 1, State: ObservationStateNotMember}
}

// NewObservationV1Member is for a node in a swarm. The snapshot is optional, and
// must be nil unless controlAvailable is true.
func NewObservationV1Member(swarmClusterID, localSwarmNodeID string, controlAvailable bool, snapshot *ManagerSnapshot) ObservationV1 {
	return ObservationV1{
		SchemaVersion:    1,
		State:            ObservationStateMember,
		SwarmClusterID:   swarmClusterID,
		LocalSwarmNodeID: localSwarmNodeID,
		ControlAvailable: controlAvailable,
		ManagerSnapshot:  snapshot,
	}
}

// Stamped returns o with the session, sequence number and time, which the constructors leave zero.
func (o ObservationV1) Stamped(sessionID string, sequence int64, observedAt Millis) ObservationV1 {
	o.ReporterSessionID, o.ObservationSequence, o.ObservedAt = sessionID, sequence, observedAt
	return o
}

// Timely reports whether o was made from [MaxPastAge] before now to [MaxFutureSkew] after.
func (o ObservationV1) Timely(now time.Time) bool { return timely(o.ObservedAt, now) }

// ObservationV1Request carries an observation to [ObservationV1Endpoint].
type ObservationV1Request struct {
	// NodeID is the controller's id for the sender.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	Observation ObservationV1 `json:"observation" yaml:"observation"`
}

// ObservationV1Response answers an [ObservationV1Request].
type ObservationV1Response struct {
	// Accepted is true when the controller has stored the observation.
	Accepted bool `json:"accepted" yaml:"accepted"`

	AcceptedSequence *int64 `json:"acceptedSequence,omitempty" yaml:"acceptedSequence,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// TargetGeneration is the target set's generation just after the acceptance.
	TargetGeneration *int64 `json:"targetGeneration,omitempty" yaml:"targetGeneration,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// Message gives the reason when Accepted is false. This module's controller puts a [RejectionCode] here.
	Message string `json:"message,omitempty" yaml:"message,omitempty" validate:"max=65536"`
}

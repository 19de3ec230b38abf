package contract

import "time"

// ObservationV1 is the earlier form of [ObservationV2], a union of three variants: unknown, not a member and a
// member. It requires the swarm's id from every node in a swarm, but Docker gives that id only to managers, so
// new agents should send V2.
type ObservationV1 struct {
	// SchemaVersion is always 1.
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=1"`

	// ReporterSessionID is a random id for one reporting session. An agent starts a new session when it
	// restarts.
	ReporterSessionID string `json:"reporterSessionId" yaml:"reporterSessionId" validate:"required,max=128" swarmpact:"id"`

	// ObservationSequence numbers the session's observations, starting at 1.
	ObservationSequence int64 `json:"observationSequence" yaml:"observationSequence" validate:"min=1,max=9007199254740991"`

	// ObservedAt is when the agent asked Docker, by the agent's clock.
	ObservedAt Millis `json:"observedAt" yaml:"observedAt" validate:"min=0,max=9007199254740991"`

	// State selects the variant.
	State ObservationState `json:"state" yaml:"state" validate:"oneof=unknown not-member member"`

	// Reason says why the state is unknown. It is set only in that state.
	Reason UnknownReason `json:"reason" yaml:"reason,omitempty" validate:"required_if=State unknown,excluded_unless=State unknown,omitempty,oneof=docker-unavailable query-failed not-initialized"`

	// SwarmClusterID is Docker's id for the swarm. It is set only when State is member.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// LocalSwarmNodeID is Docker's id for this node. It is set only when State is member.
	LocalSwarmNodeID string `json:"localSwarmNodeId" yaml:"localSwarmNodeId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// ControlAvailable is true on a manager and false on a worker. It is set only when State is member.
	ControlAvailable bool `json:"controlAvailable" yaml:"controlAvailable,omitempty" validate:"excluded_unless=State member"`

	// ManagerSnapshot is the swarm's node list, if it could be read. It must be nil unless ControlAvailable is
	// true.
	ManagerSnapshot *ManagerSnapshot `json:"managerSnapshot,omitempty" yaml:"managerSnapshot,omitempty" validate:"excluded_unless=State member"`
}

// NewObservationV1Unknown returns the observation of an agent that cannot tell its node's state.
func NewObservationV1Unknown(reason UnknownReason) ObservationV1 {
	return ObservationV1{SchemaVersion: 1, State: ObservationStateUnknown, Reason: reason}
}

// NewObservationV1NotMember returns the observation of a node that is in no swarm.
func NewObservationV1NotMember() ObservationV1 {
	return ObservationV1{SchemaVersion: 1, State: ObservationStateNotMember}
}

// NewObservationV1Member returns the observation of a node that is in a swarm. The snapshot is optional, and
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

// Stamped returns a copy of o with its session, sequence number and time set. The constructors leave these
// fields zero; the code that sends the observation sets them.
func (o ObservationV1) Stamped(sessionID string, sequence int64, observedAt Millis) ObservationV1 {
	o.ReporterSessionID, o.ObservationSequence, o.ObservedAt = sessionID, sequence, observedAt
	return o
}

// Timely reports whether o was made at most [MaxPastAge] before now and at most [MaxFutureSkew] after it.
func (o ObservationV1) Timely(now time.Time) bool { return timely(o.ObservedAt, now) }

// ObservationV1Request carries an observation to [ObservationV1Endpoint].
type ObservationV1Request struct {
	// NodeID is the controller's id for the sending node.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	// NodeToken proves that the sender is that node.
	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	// Observation is the report itself.
	Observation ObservationV1 `json:"observation" yaml:"observation"`
}

// ObservationV1Response answers an [ObservationV1Request].
type ObservationV1Response struct {
	// Accepted is true when the controller has stored the observation.
	Accepted bool `json:"accepted" yaml:"accepted"`

	// AcceptedSequence is the sequence number that was accepted.
	AcceptedSequence *int64 `json:"acceptedSequence,omitempty" yaml:"acceptedSequence,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// TargetGeneration is the target set's generation just after the acceptance.
	TargetGeneration *int64 `json:"targetGeneration,omitempty" yaml:"targetGeneration,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// Message gives the reason when Accepted is false.
	// This module's controller puts a [RejectionCode] here.
	Message string `json:"message,omitempty" yaml:"message,omitempty" validate:"max=65536"`
}

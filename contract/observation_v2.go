package contract

import "time"

// ObservationV2 is what one node saw of its swarm at one moment. It is a union of four variants:
// unknown, not a member, a worker and a manager.
type ObservationV2 struct {
	// SchemaVersion is always 2.
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=2"`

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

	// SwarmClusterID is Docker's id for the swarm. It is set only on a manager, because Docker does not give
	// it to workers.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId,omitempty" validate:"required_if=ControlAvailable true,excluded_unless=ControlAvailable true,max=128" swarmpact:"id"`

	// LocalSwarmNodeID is Docker's id for this node. It is set only when State is member.
	LocalSwarmNodeID string `json:"localSwarmNodeId" yaml:"localSwarmNodeId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// ControlAvailable is true on a manager and false on a worker. It is set only when State is member.
	ControlAvailable bool `json:"controlAvailable" yaml:"controlAvailable,omitempty" validate:"excluded_unless=State member"`

	// ManagerSnapshot is the swarm's node list, if it could be read. It is set only on a manager.
	ManagerSnapshot *ManagerSnapshot `json:"managerSnapshot,omitempty" yaml:"managerSnapshot,omitempty" validate:"excluded_unless=ControlAvailable true"`
}

// NewObservationV2Unknown returns the observation of an agent that cannot tell its node's state.
func NewObservationV2Unknown(reason UnknownReason) ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateUnknown, Reason: reason}
}

// NewObservationV2NotMember returns the observation of a node that is in no swarm.
func NewObservationV2NotMember() ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateNotMember}
}

// NewObservationV2Worker returns the observation of a worker: a node that is in a swarm and is not a manager.
func NewObservationV2Worker(localSwarmNodeID string) ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateMember, LocalSwarmNodeID: localSwarmNodeID}
}

// NewObservationV2Manager returns the observation of a manager. The snapshot may be nil.
func NewObservationV2Manager(swarmClusterID, localSwarmNodeID string, snapshot *ManagerSnapshot) ObservationV2 {
	o := NewObservationV2Worker(localSwarmNodeID)
	o.SwarmClusterID, o.ControlAvailable, o.ManagerSnapshot = swarmClusterID, true, snapshot
	return o
}

// Stamped returns a copy of o with its session, sequence number and time set. The constructors leave these
// fields zero; the code that sends the observation sets them.
func (o ObservationV2) Stamped(sessionID string, sequence int64, observedAt Millis) ObservationV2 {
	o.ReporterSessionID, o.ObservationSequence, o.ObservedAt = sessionID, sequence, observedAt
	return o
}

// Timely reports whether o was made at most [MaxPastAge] before now and at most [MaxFutureSkew] after it.
func (o ObservationV2) Timely(now time.Time) bool { return timely(o.ObservedAt, now) }

// ObservationV2Request carries an observation to [ObservationV2Endpoint].
type ObservationV2Request struct {
	// NodeID is the controller's id for the sending node.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	// NodeToken proves that the sender is that node.
	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	// Observation is the report itself.
	Observation ObservationV2 `json:"observation" yaml:"observation"`
}

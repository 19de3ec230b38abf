package contract

import "time"

// ObservationV2 is what one node saw of its swarm at one moment. It is a union of four variants:
// unknown, not a member, a worker and a manager.
type ObservationV2 struct {
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=2"`

	// ReporterSessionID is random, and new when the agent restarts.
	ReporterSessionID string `json:"reporterSessionId" yaml:"reporterSessionId" validate:"required,max=128" swarmpact:"id"`

	// ObservationSequence numbers the session's observations, starting at 1.
	ObservationSequence int64 `json:"observationSequence" yaml:"observationSequence" validate:"min=1,max=9007199254740991"`

	// ObservedAt is when the agent asked Docker, by the agent's clock.
	ObservedAt Millis `json:"observedAt" yaml:"observedAt" validate:"min=0,max=9007199254740991"`

	State ObservationState `json:"state" yaml:"state" validate:"oneof=unknown not-member member"`

	Reason UnknownReason `json:"reason" yaml:"reason,omitempty" validate:"required_if=State unknown,excluded_unless=State unknown,omitempty,oneof=docker-unavailable query-failed not-initialized"`

	// SwarmClusterID is Docker's id for the swarm. Docker does not give it to workers.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId,omitempty" validate:"required_if=ControlAvailable true,excluded_unless=ControlAvailable true,max=128" swarmpact:"id"`

	// LocalSwarmNodeID is Docker's id for this node.
	LocalSwarmNodeID string `json:"localSwarmNodeId" yaml:"localSwarmNodeId,omitempty" validate:"required_if=State member,excluded_unless=State member,max=128" swarmpact:"id"`

	// ControlAvailable is true on a manager and false on a worker.
	ControlAvailable bool `json:"controlAvailable" yaml:"controlAvailable,omitempty" validate:"excluded_unless=State member"`

	// ManagerSnapshot is the swarm's node list, if it could be read.
	ManagerSnapshot *ManagerSnapshot `json:"managerSnapshot,omitempty" yaml:"managerSnapshot,omitempty" validate:"excluded_unless=ControlAvailable true"`
}

// NewObservationV2Unknown is for an agent that cannot tell its node's state.
func NewObservationV2Unknown(reason UnknownReason) ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateUnknown, Reason: reason}
}

// NewObservationV2NotMember is for a node in no swarm.
func NewObservationV2NotMember() ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateNotMember}
}

// NewObservationV2Worker is for a worker.
func NewObservationV2Worker(localSwarmNodeID string) ObservationV2 {
	return ObservationV2{SchemaVersion: 2, State: ObservationStateMember, LocalSwarmNodeID: localSwarmNodeID}
}

// NewObservationV2Manager is for a manager. The snapshot may be nil.
func NewObservationV2Manager(swarmClusterID, localSwarmNodeID string, snapshot *ManagerSnapshot) ObservationV2 {
	o := NewObservationV2Worker(localSwarmNodeID)
	o.SwarmClusterID, o.ControlAvailable, o.ManagerSnapshot = swarmClusterID, true, snapshot
	return o
}

// Stamped returns o with the session, sequence number and time, which the constructors leave zero.
func (o ObservationV2) Stamped(sessionID string, sequence int64, observedAt Millis) ObservationV2 {
	o.ReporterSessionID, o.ObservationSequence, o.ObservedAt = sessionID, sequence, observedAt
	return o
}

// Timely reports whether o was made from [MaxPastAge] before now to [MaxFutureSkew] after.
func (o ObservationV2) Timely(now time.Time) bool { return timely(o.ObservedAt, now) }

// ObservationV2Request carries an observation to [ObservationV2Endpoint].
type ObservationV2Request struct {
	// NodeID is the controller's id for the sender.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	Observation ObservationV2 `json:"observation" yaml:"observation"`
}

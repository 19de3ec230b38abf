package contract

import "time"

func timely(observedAt Millis, now time.Time) bool {
	at := MillisOf(now)
	return at.Add(-MaxPastAge) <= observedAt && observedAt <= at.Add(MaxFutureSkew)
}

// marshalObservation writes either version. They have the same members, and differ in which variant
// names the swarm.
func marshalObservation(o *ObservationV2, namesSwarm bool) ([]byte, error) {
	member := o.State == ObservationStateMember
	return marshal(struct {
		SchemaVersion       int              `json:"schemaVersion"`
		ReporterSessionID   string           `json:"reporterSessionId"`
		ObservationSequence int64            `json:"observationSequence"`
		ObservedAt          Millis           `json:"observedAt"`
		State               ObservationState `json:"state"`
		Reason              *UnknownReason   `json:"reason,omitempty"`
		SwarmClusterID      *string          `json:"swarmClusterId,omitempty"`
		LocalSwarmNodeID    *string          `json:"localSwarmNodeId,omitempty"`
		ControlAvailable    *bool            `json:"controlAvailable,omitempty"`
		ManagerSnapshot     *ManagerSnapshot `json:"managerSnapshot,omitempty"`
	}{
		o.SchemaVersion, o.ReporterSessionID, o.ObservationSequence, o.ObservedAt, o.State,
		variant(&o.Reason, o.State == ObservationStateUnknown),
		variant(&o.SwarmClusterID, namesSwarm),
		variant(&o.LocalSwarmNodeID, member),
		variant(&o.ControlAvailable, member),
		o.ManagerSnapshot,
	})
}

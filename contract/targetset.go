package contract

import "time"

// TargetSet is the controller's answer to "which nodes may work be placed on?", a union of ready and
// unavailable. Use a set only while [TargetSet.Fresh] reports true.
type TargetSet struct {
	SchemaVersion int `json:"schemaVersion" yaml:"schemaVersion" validate:"eq=1"`

	State TargetSetState `json:"state" yaml:"state" validate:"oneof=ready unavailable"`

	// CloudlyClusterID is the controller's id for the cluster.
	CloudlyClusterID string `json:"cloudlyClusterId" yaml:"cloudlyClusterId" validate:"required,max=128" swarmpact:"id"`

	// SwarmClusterID is Docker's id for the swarm.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId,omitempty" validate:"required_if=State ready,excluded_unless=State ready,max=128" swarmpact:"id"`

	// Generation increases whenever the state, the reason or the targets change. It is at least 1 when ready.
	Generation int64 `json:"generation" yaml:"generation" validate:"min=0,max=9007199254740991"`

	// TargetSetDigest covers the two cluster ids and the targets, but not the generation or the times.
	TargetSetDigest Digest `json:"targetSetDigest" yaml:"targetSetDigest,omitempty" validate:"required_if=State ready,excluded_unless=State ready"`

	// AcceptedAt is when the controller accepted the latest observation that the set is based on.
	AcceptedAt Millis `json:"acceptedAt" yaml:"acceptedAt,omitempty" validate:"excluded_unless=State ready,min=0,max=9007199254740991"`

	// FreshUntil is when the first of the observations that the set is based on expires.
	FreshUntil Millis `json:"freshUntil" yaml:"freshUntil,omitempty" validate:"excluded_unless=State ready,min=0,max=9007199254740991"`

	// Targets is not empty, and is sorted by SwarmNodeID without duplicates.
	Targets []Target `json:"targets" yaml:"targets,omitempty" validate:"required_if=State ready,excluded_unless=State ready,omitempty,gt=0,dive"`

	// ChangedAt is when this generation began.
	ChangedAt Millis `json:"changedAt" yaml:"changedAt,omitempty" validate:"excluded_unless=State unavailable,min=0,max=9007199254740991"`

	Reason UnavailableReason `json:"reason" yaml:"reason,omitempty" validate:"required_if=State unavailable,excluded_unless=State unavailable,omitempty,oneof=never-observed stale no-manager-consensus identity-conflict no-schedulable-targets"`
}

// NewReadyTargetSet returns a ready set without its digest: pass it to digest.SealTargetSet.
func NewReadyTargetSet(cloudlyClusterID, swarmClusterID string, generation int64, acceptedAt, freshUntil Millis, targets []Target) TargetSet {
	return TargetSet{
		SchemaVersion:    1,
		State:            TargetSetStateReady,
		CloudlyClusterID: cloudlyClusterID,
		SwarmClusterID:   swarmClusterID,
		Generation:       generation,
		AcceptedAt:       acceptedAt,
		FreshUntil:       freshUntil,
		Targets:          targets,
	}
}

// NewUnavailableTargetSet returns a set that has no targets, for the given reason.
func NewUnavailableTargetSet(cloudlyClusterID string, generation int64, changedAt Millis, reason UnavailableReason) TargetSet {
	return TargetSet{
		SchemaVersion:    1,
		State:            TargetSetStateUnavailable,
		CloudlyClusterID: cloudlyClusterID,
		Generation:       generation,
		ChangedAt:        changedAt,
		Reason:           reason,
	}
}

// Fresh reports whether s is ready and AcceptedAt − [MaxFutureSkew] ≤ now < FreshUntil. The lower bound makes
// it false on a machine whose clock has not been set. Fresh does not validate s.
func (s TargetSet) Fresh(now time.Time) bool {
	at := MillisOf(now)
	return s.State == TargetSetStateReady && s.AcceptedAt <= at.Add(MaxFutureSkew) && at < s.FreshUntil
}

// Target is a node that work can be placed on. It has both the controller's id and Docker's id for the node.
type Target struct {
	// CloudlyNodeID is the controller's id for the node. No two targets share one.
	CloudlyNodeID string `json:"cloudlyNodeId" yaml:"cloudlyNodeId" validate:"required,max=128" swarmpact:"id"`

	// SwarmClusterID must equal the SwarmClusterID of the [TargetSet].
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId" validate:"required,max=128" swarmpact:"id"`

	// SwarmNodeID is Docker's id for the node.
	SwarmNodeID string `json:"swarmNodeId" yaml:"swarmNodeId" validate:"required,max=128" swarmpact:"id"`

	// NodeName is the node's host name.
	NodeName string `json:"nodeName" yaml:"nodeName" validate:"required,max=255" swarmpact:"name"`

	// Platform is what the node's images must be built for.
	Platform Platform `json:"platform" yaml:"platform" validate:"required"`
}

// TargetSetState says whether a [TargetSet] has targets.
type TargetSetState string

// The states of a target set.
const (
	TargetSetStateReady       TargetSetState = "ready"
	TargetSetStateUnavailable TargetSetState = "unavailable"
)

// UnavailableReason says why a [TargetSet] has no targets.
type UnavailableReason string

// The reasons for [TargetSetStateUnavailable].
const (
	UnavailableReasonNeverObserved        UnavailableReason = "never-observed"         // no node has reported
	UnavailableReasonStale                UnavailableReason = "stale"                  // every report has expired
	UnavailableReasonNoManagerConsensus   UnavailableReason = "no-manager-consensus"   // no single snapshot has a majority
	UnavailableReasonIdentityConflict     UnavailableReason = "identity-conflict"      // reports disagree about a node id or the swarm id
	UnavailableReasonNoSchedulableTargets UnavailableReason = "no-schedulable-targets" // no reporting node can take tasks
)

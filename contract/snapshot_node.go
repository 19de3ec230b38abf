package contract

// SnapshotNode is one node of a [ManagerSnapshot].
type SnapshotNode struct {
	// SwarmNodeID is Docker's id for the node.
	SwarmNodeID string `json:"swarmNodeId" yaml:"swarmNodeId" validate:"required,max=128" swarmpact:"id"`

	// NodeName is the node's host name. Two nodes may share one.
	NodeName string `json:"nodeName" yaml:"nodeName" validate:"required,max=255" swarmpact:"name"`

	// Platform is what the node's images must be built for.
	Platform Platform `json:"platform" yaml:"platform" validate:"required"`

	// Role is the node's current role. A promotion or demotion that is still pending does not count.
	Role SwarmRole `json:"role" yaml:"role" validate:"oneof=manager worker"`

	Availability Availability `json:"availability" yaml:"availability" validate:"oneof=active pause drain"`

	// State says whether the managers are in contact with the node.
	State SwarmNodeState `json:"state" yaml:"state" validate:"oneof=unknown down ready disconnected"`

	// ManagerStatus is set for a manager and nil for a worker.
	ManagerStatus *ManagerStatus `json:"managerStatus,omitempty" yaml:"managerStatus,omitempty"`
}

// ManagerStatus is a manager's status in the swarm's raft group.
type ManagerStatus struct {
	// Leader is true for the node that was the raft leader when the list was read.
	Leader bool `json:"leader" yaml:"leader"`

	Reachability Reachability `json:"reachability" yaml:"reachability" validate:"oneof=unknown unreachable reachable"`
}

// SwarmRole is a node's role in Docker Swarm.
type SwarmRole string

// The roles in a swarm.
const (
	SwarmRoleManager SwarmRole = "manager"
	SwarmRoleWorker  SwarmRole = "worker"
)

// Availability says whether a node may be given tasks.
type Availability string

// The availabilities of a node.
const (
	AvailabilityActive Availability = "active" // it takes new tasks
	AvailabilityPause  Availability = "pause"  // it keeps its tasks and takes no more
	AvailabilityDrain  Availability = "drain"  // its tasks are moved away
)

// SwarmNodeState is a node's liveness as the managers see it.
type SwarmNodeState string

// The states of a swarm node.
const (
	SwarmNodeStateUnknown      SwarmNodeState = "unknown"      // it has not checked in with this leader
	SwarmNodeStateDown         SwarmNodeState = "down"         // it missed its heartbeats
	SwarmNodeStateReady        SwarmNodeState = "ready"        // it is in contact with a manager
	SwarmNodeStateDisconnected SwarmNodeState = "disconnected" // it is looking for another manager
)

// Reachability says whether the other managers can reach a manager.
type Reachability string

// The reachabilities of a manager.
const (
	ReachabilityUnknown     Reachability = "unknown"
	ReachabilityUnreachable Reachability = "unreachable"
	ReachabilityReachable   Reachability = "reachable"
)

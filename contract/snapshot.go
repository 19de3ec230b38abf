package contract

// ManagerSnapshot is a swarm's node list as one manager read it. Managers that agree produce the same
// digest. Build one with digest.SealManagerSnapshot.
type ManagerSnapshot struct {
	// SnapshotVersion is always 1.
	SnapshotVersion int `json:"snapshotVersion" swarmpact:"eq=1"`

	// SnapshotDigest covers the other members and the id of the swarm.
	SnapshotDigest Digest `json:"snapshotDigest" swarmpact:"digest"`

	// NodeCount is the length of Nodes.
	NodeCount int64 `json:"nodeCount" swarmpact:"count"`

	// ManagerCount is the number of Nodes whose role is manager.
	ManagerCount int64 `json:"managerCount" swarmpact:"count"`

	// Nodes ascends strictly by SwarmNodeID. It has a manager, and at most one leader.
	Nodes []SnapshotNode `json:"nodes"`
}

// SnapshotDocument is a snapshot outside any observation, with the swarm id that its digest covers.
type SnapshotDocument struct {
	// SwarmClusterID is Docker's id for the swarm.
	SwarmClusterID string `json:"swarmClusterId" swarmpact:"id"`

	// Snapshot is that swarm's node list.
	Snapshot ManagerSnapshot `json:"snapshot"`
}

package contract

// ManagerSnapshot is a swarm's node list as one manager read it. Managers that agree produce the same
// digest. Build one with digest.SealManagerSnapshot.
type ManagerSnapshot struct {
	// SnapshotVersion is always 1.
	SnapshotVersion int `json:"snapshotVersion" swarmpact:"eq=1"`

	// SnapshotDigest is the digest of the other fields and the swarm's id.
	SnapshotDigest Digest `json:"snapshotDigest" swarmpact:"digest"`

	// NodeCount is the length of Nodes.
	NodeCount int64 `json:"nodeCount" swarmpact:"count"`

	// ManagerCount is the number of Nodes whose role is manager.
	ManagerCount int64 `json:"managerCount" swarmpact:"count"`

	// Nodes is sorted by SwarmNodeID, without duplicates. It has at least one manager and at most one leader.
	Nodes []SnapshotNode `json:"nodes"`
}

// SnapshotDocument is a snapshot on its own, outside an observation. It includes the swarm's id, because the
// snapshot's digest covers that id.
type SnapshotDocument struct {
	// SwarmClusterID is Docker's id for the swarm.
	SwarmClusterID string `json:"swarmClusterId" swarmpact:"id"`

	// Snapshot is that swarm's node list.
	Snapshot ManagerSnapshot `json:"snapshot"`
}

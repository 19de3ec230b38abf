package contract

// ManagerSnapshot is a swarm's node list as one manager read it. Managers that agree produce the same
// digest. Build one with digest.SealManagerSnapshot.
type ManagerSnapshot struct {
	SnapshotVersion int `json:"snapshotVersion" yaml:"snapshotVersion" validate:"eq=1"`

	// SnapshotDigest is the digest of the other fields and the swarm's id.
	SnapshotDigest Digest `json:"snapshotDigest" yaml:"snapshotDigest" validate:"required"`

	// NodeCount is the length of Nodes.
	NodeCount int64 `json:"nodeCount" yaml:"nodeCount" validate:"min=0,max=9007199254740991"`

	// ManagerCount is the number of Nodes whose role is manager.
	ManagerCount int64 `json:"managerCount" yaml:"managerCount" validate:"min=0,max=9007199254740991"`

	// Nodes is sorted by SwarmNodeID, without duplicates. It has at least one manager and at most one leader.
	Nodes List[SnapshotNode] `json:"nodes" yaml:"nodes" validate:"gt=0,dive"`
}

// SnapshotDocument is a snapshot on its own, outside an observation. It includes the swarm's id, because the
// snapshot's digest covers that id.
type SnapshotDocument struct {
	// SwarmClusterID is Docker's id for the swarm.
	SwarmClusterID string `json:"swarmClusterId" yaml:"swarmClusterId" validate:"required,max=128" swarmpact:"id"`

	Snapshot ManagerSnapshot `json:"snapshot" yaml:"snapshot"`
}

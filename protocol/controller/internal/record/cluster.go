package record

import (
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// The keys of a cluster's partition. Snapshots have records of their own, so that managers who agree share one.
const (
	HeadKey        = "head"
	MarkerKey      = "refreshed" // empty; each refresh gives it a new version
	TurnKey        = "turn"
	NodePrefix     = "node/"     // followed by the node's id
	SnapshotPrefix = "snapshot/" // followed by the snapshot's digest
)

// ClusterPartition names the partition of a cluster's reports and generation.
func ClusterPartition(clusterID string) string { return "cluster/" + clusterID }

// Head is a cluster's generation, and the time in which it cannot change unless a report does.
type Head struct {
	Number  int64
	BeganAt contract.Millis
	Reason  contract.UnavailableReason
	Digest  contract.Digest

	SteadyFrom, SteadyUntil contract.Millis
	FreshFor                contract.Millis // 0 if the steady interval is not to be trusted
	Pivot                   contract.Millis

	ElectedAt   contract.Millis
	Unconfirmed int64
	QuorumLost  bool
	SettledAt   contract.Millis
	RestartedAt contract.Millis
}

// Record encodes the head.
func (h Head) Record() Record {
	e := newEncoder(160)
	e.int(h.Number)
	e.int(int64(h.BeganAt))
	e.string(string(h.Reason))
	e.string(string(h.Digest))
	e.int(int64(h.SteadyFrom))
	e.int(int64(h.SteadyUntil))
	e.int(int64(h.FreshFor))
	e.int(int64(h.Pivot))
	e.int(int64(h.ElectedAt))
	e.int(h.Unconfirmed)
	e.bool(h.QuorumLost)
	e.int(int64(h.SettledAt))
	e.int(int64(h.RestartedAt))
	return e.record(HeadKey)
}

// DecodeHead reads a head.
func DecodeHead(r Record) (h Head, err error) {
	d := newDecoder(r)
	h.Number = d.int()
	h.BeganAt = contract.Millis(d.int())
	h.Reason = contract.UnavailableReason(d.string())
	h.Digest = contract.Digest(d.string())
	h.SteadyFrom = contract.Millis(d.int())
	h.SteadyUntil = contract.Millis(d.int())
	h.FreshFor = contract.Millis(d.int())
	if d.format == 1 {
		d.int() // a bound that only format 1 needs
	}
	if d.format >= 3 {
		h.Pivot = contract.Millis(d.int())
		h.ElectedAt = contract.Millis(d.int())
		h.Unconfirmed = d.int()
		h.QuorumLost = d.int() != 0
		h.SettledAt = contract.Millis(d.int())
		h.RestartedAt = contract.Millis(d.int())
	} else {
		h.FreshFor = 0 // so that the next report derives, and writes the head in the current format
	}
	return h, d.end()
}

// Marker returns a new version of the refresh marker.
func Marker() Record { return newEncoder(8).record(MarkerKey) }

// Turn returns the record by which a controller asks the others to wait.
func Turn(length time.Duration, takenAt contract.Millis) Record {
	e := newEncoder(24)
	e.int(length.Milliseconds())
	e.int(int64(takenAt))
	return e.record(TurnKey)
}

// DecodeTurn returns how long the holder asked for, and when. What cannot be read is 0, so such a turn has ended.
func DecodeTurn(r Record) (length time.Duration, takenAt contract.Millis) {
	d := newDecoder(r)
	return time.Duration(d.int()) * time.Millisecond, contract.Millis(d.int())
}

// Node is a node's last accepted report, its receipt and its retired sessions.
type Node struct {
	SchemaVersion  int // 0 in format 1
	SessionID      string
	Sequence       int64
	ObservedAt     contract.Millis
	Digest         contract.Digest
	State          contract.ObservationState
	Reason         contract.UnknownReason
	SwarmClusterID string
	SwarmNodeID    string
	Vote           contract.Digest // of its snapshot, if it had one

	AcceptedAt        contract.Millis
	Generation        int64
	RetiredSessionIDs []string
	FormerSwarmNodeID string
	Manager           bool // by its last report that knew its state; false in formats 1 and 2

	SilentFrom, SilentUntil, FailingSince contract.Millis
}

// Record encodes the node.
func (n *Node) Record(nodeID string) Record {
	const fixed = 160 // the digest, the state, the reason, the numbers, the lengths and the checksum
	size := fixed + len(n.SessionID) + len(n.SwarmClusterID) + len(n.SwarmNodeID) + len(n.Vote) + len(n.FormerSwarmNodeID)
	for _, id := range n.RetiredSessionIDs {
		size += 2 + len(id)
	}
	e := newEncoder(size)
	e.string(n.SessionID)
	e.int(n.Sequence)
	e.int(int64(n.ObservedAt))
	e.string(string(n.Digest))
	e.string(string(n.State))
	e.string(n.SwarmClusterID)
	e.string(n.SwarmNodeID)
	e.string(string(n.Vote))
	e.int(int64(n.AcceptedAt))
	e.int(n.Generation)
	e.strings(n.RetiredSessionIDs)
	e.int(int64(n.SchemaVersion))
	e.string(string(n.Reason))
	e.string(n.FormerSwarmNodeID)
	e.int(int64(n.SilentFrom))
	e.int(int64(n.SilentUntil))
	e.int(int64(n.FailingSince))
	e.bool(n.Manager)
	return e.record(NodePrefix + nodeID)
}

// DecodeNode reads a node.
func DecodeNode(r Record) (n Node, err error) {
	d := newDecoder(r)
	n.SessionID = d.string()
	n.Sequence = d.int()
	n.ObservedAt = contract.Millis(d.int())
	n.Digest = contract.Digest(d.string())
	n.State = contract.ObservationState(d.string())
	n.SwarmClusterID = d.string()
	n.SwarmNodeID = d.string()
	n.Vote = contract.Digest(d.string())
	n.AcceptedAt = contract.Millis(d.int())
	n.Generation = d.int()
	n.RetiredSessionIDs = d.strings()
	if d.format > 1 {
		n.SchemaVersion = int(d.int())
		n.Reason = contract.UnknownReason(d.string())
		n.FormerSwarmNodeID = d.string()
	}
	if d.format >= 3 {
		n.SilentFrom = contract.Millis(d.int())
		n.SilentUntil = contract.Millis(d.int())
		n.FailingSince = contract.Millis(d.int())
		n.Manager = d.int() != 0
	}
	return n, d.end()
}

// How a snapshot node's manager status is stored.
const (
	storedWorker = iota
	storedFollower
	storedLeader
)

// Snapshot encodes a snapshot.
func Snapshot(s *contract.ManagerSnapshot) Record {
	e := newEncoder(80 * len(s.Nodes))
	e.int(s.ManagerCount)
	e.int(int64(len(s.Nodes)))
	for i := range s.Nodes {
		n := &s.Nodes[i]
		e.string(n.SwarmNodeID)
		e.string(n.NodeName)
		e.string(string(n.Platform))
		e.string(string(n.Role))
		e.string(string(n.Availability))
		e.string(string(n.State))
		switch {
		case n.ManagerStatus == nil:
			e.int(storedWorker)
			continue
		case n.ManagerStatus.Leader:
			e.int(storedLeader)
		default:
			e.int(storedFollower)
		}
		e.string(string(n.ManagerStatus.Reachability))
	}
	return e.record(SnapshotPrefix + string(s.SnapshotDigest))
}

// DecodeSnapshot reads the snapshot that a report of the given swarm votes for.
func DecodeSnapshot(r Record, swarmClusterID string, sum contract.Digest) (*contract.ManagerSnapshot, error) {
	r.Key = SnapshotPrefix + string(sum) // r is zero if the record is missing
	d := newDecoder(r)
	s := &contract.ManagerSnapshot{SnapshotVersion: 1, SnapshotDigest: sum, ManagerCount: d.int()}
	s.Nodes = make([]contract.SnapshotNode, min(d.length(), contract.MaxArrayLength))
	s.NodeCount = int64(len(s.Nodes))
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.SwarmNodeID = d.string()
		n.NodeName = d.string()
		n.Platform = contract.Platform(d.string())
		n.Role = contract.SwarmRole(d.string())
		n.Availability = contract.Availability(d.string())
		n.State = contract.SwarmNodeState(d.string())
		if status := d.int(); status != storedWorker {
			n.ManagerStatus = &contract.ManagerStatus{Leader: status == storedLeader, Reachability: contract.Reachability(d.string())}
		}
	}
	if err := d.end(); err != nil {
		return nil, err
	}
	if d.format == 1 { // it has no checksum
		if actual, err := digest.ManagerSnapshot(swarmClusterID, *s); err != nil || actual != sum {
			return nil, Damaged(r)
		}
	}
	return s, nil
}

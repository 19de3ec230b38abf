package controller

import "github.com/swarmpact/swarmpact/contract"

// A cluster's partition holds its head, a record for each node, and one for each snapshot that some
// node's report carries. Snapshots stand apart so that managers who agree share one, and so that an
// unchanged report neither reads nor writes it.
const (
	headKey        = "head"
	nodePrefix     = "node/"
	snapshotPrefix = "snapshot/"
)

func clusterPartition(clusterID string) string { return "cluster/" + clusterID }

// head is the outcome of a cluster's last committed derivation. Every commit but a short cut rewrites it,
// so its version stands for the content of all reports.
type head struct {
	generation Generation

	// steady is a span in which no report becomes or ceases to be fresh, judged by freshFor.
	steady   span
	freshFor contract.Millis

	// ceiling is the latest report time that a short cut may write. A report of that time is fresh from
	// the start of steady.
	ceiling contract.Millis
}

func (h *head) record() Record {
	e := newEncoder(128)
	e.int(h.generation.Number)
	e.int(int64(h.generation.BeganAt))
	e.string(string(h.generation.Reason))
	e.string(string(h.generation.Digest))
	e.int(int64(h.steady.from))
	e.int(int64(h.steady.until))
	e.int(int64(h.freshFor))
	e.int(int64(h.ceiling))
	return e.record(headKey)
}

func decodeHead(r Record) (head, error) {
	var h head
	d := newDecoder(r)
	h.generation.Number = d.int()
	h.generation.BeganAt = contract.Millis(d.int())
	h.generation.Reason = contract.UnavailableReason(d.string())
	h.generation.Digest = contract.Digest(d.string())
	h.steady.from = contract.Millis(d.int())
	h.steady.until = contract.Millis(d.int())
	h.freshFor = contract.Millis(d.int())
	h.ceiling = contract.Millis(d.int())
	return h, d.end()
}

func nodeRecord(key string, s *NodeState) Record {
	r := &s.Report
	const fixed = 128 // the digest, the state, the numbers and the lengths
	size := fixed + len(r.SessionID) + len(r.SwarmClusterID) + len(r.SwarmNodeID) + len(r.vote())
	for _, id := range s.RetiredSessionIDs {
		size += 2 + len(id)
	}
	e := newEncoder(size)
	e.string(r.SessionID)
	e.int(r.Sequence)
	e.int(int64(r.ObservedAt))
	e.string(string(r.Digest))
	e.string(string(r.State))
	e.string(r.SwarmClusterID)
	e.string(r.SwarmNodeID)
	e.string(string(r.vote()))
	e.int(int64(s.AcceptedAt))
	e.int(s.Generation)
	e.strings(s.RetiredSessionIDs)
	return e.record(key)
}

// decodeNode returns a state whose snapshot, if it has one, holds only its digest.
func decodeNode(record Record) (NodeState, error) {
	var s NodeState
	if record.Version == 0 {
		return s, nil
	}
	d, r := newDecoder(record), &s.Report
	r.SessionID = d.string()
	r.Sequence = d.int()
	r.ObservedAt = contract.Millis(d.int())
	r.Digest = contract.Digest(d.string())
	r.State = contract.ObservationState(d.string())
	r.SwarmClusterID = d.string()
	r.SwarmNodeID = d.string()
	if vote := d.string(); vote != "" {
		r.Snapshot = &contract.ManagerSnapshot{SnapshotDigest: contract.Digest(vote)}
	}
	s.AcceptedAt = contract.Millis(d.int())
	s.Generation = d.int()
	s.RetiredSessionIDs = d.strings()
	return s, d.end()
}

// What a stored snapshot node has for a manager status.
const (
	storedWorker = iota
	storedFollower
	storedLeader
)

func snapshotRecord(s *contract.ManagerSnapshot) Record {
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
	return e.record(snapshotPrefix + string(s.SnapshotDigest))
}

func decodeSnapshot(r Record, sum contract.Digest) (*contract.ManagerSnapshot, error) {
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
	return s, d.end()
}

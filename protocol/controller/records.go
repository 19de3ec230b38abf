package controller

import (
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// The keys of a cluster's partition. Snapshots have records of their own, so that managers who agree share one.
const (
	headKey        = "head"
	markerKey      = "refreshed" // empty; each refresh gives it a new version
	turnKey        = "turn"
	nodePrefix     = "node/"
	snapshotPrefix = "snapshot/"
)

func clusterPartition(clusterID string) string { return "cluster/" + clusterID }

func (h *head) record() Record {
	e := newEncoder(128)
	e.int(h.generation.Number)
	e.int(int64(h.generation.BeganAt))
	e.string(string(h.generation.Reason))
	e.string(string(h.generation.Digest))
	e.int(int64(h.steady.from))
	e.int(int64(h.steady.until))
	e.int(int64(h.freshFor))
	return e.record(headKey)
}

func decodeHead(r Record) (*head, error) {
	var h head
	d := newDecoder(r)
	h.generation.Number = d.int()
	h.generation.BeganAt = contract.Millis(d.int())
	h.generation.Reason = contract.UnavailableReason(d.string())
	h.generation.Digest = contract.Digest(d.string())
	h.steady.from = contract.Millis(d.int())
	h.steady.until = contract.Millis(d.int())
	h.freshFor = contract.Millis(d.int())
	if d.format == 1 {
		d.int()        // a bound that only format 1 needs
		h.freshFor = 0 // so that the next report derives, and writes the head in the current format
	}
	if err := d.end(); err != nil {
		return nil, err
	}
	return &h, nil
}

func markerRecord() Record { return newEncoder(8).record(markerKey) }

func turnRecord(length time.Duration) Record {
	e := newEncoder(16)
	e.int(length.Milliseconds())
	return e.record(turnKey)
}

// decodeTurn returns how long the holder asked for. A record that cannot be read gives 0, so it is replaced at once.
func decodeTurn(r Record) time.Duration {
	d := newDecoder(r)
	return time.Duration(d.int()) * time.Millisecond
}

func nodeRecord(key string, n *storedNode) Record {
	r := &n.Report
	const fixed = 160 // the digest, the state, the reason, the numbers, the lengths and the checksum
	size := fixed + len(r.SessionID) + len(r.SwarmClusterID) + len(r.SwarmNodeID) + len(n.vote) + len(n.FormerSwarmNodeID)
	for _, id := range n.RetiredSessionIDs {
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
	e.string(string(n.vote))
	e.int(int64(n.AcceptedAt))
	e.int(n.Generation)
	e.strings(n.RetiredSessionIDs)
	e.int(int64(r.SchemaVersion))
	e.string(string(r.Reason))
	e.string(n.FormerSwarmNodeID)
	return e.record(key)
}

func decodeNode(record Record) (*storedNode, error) {
	n := &storedNode{version: record.Version}
	d, r := newDecoder(record), &n.Report
	r.SessionID = d.string()
	r.Sequence = d.int()
	r.ObservedAt = contract.Millis(d.int())
	r.Digest = contract.Digest(d.string())
	r.State = contract.ObservationState(d.string())
	r.SwarmClusterID = d.string()
	r.SwarmNodeID = d.string()
	n.vote = contract.Digest(d.string())
	n.AcceptedAt = contract.Millis(d.int())
	n.Generation = d.int()
	n.RetiredSessionIDs = d.strings()
	if d.format > 1 {
		r.SchemaVersion = int(d.int())
		r.Reason = contract.UnknownReason(d.string())
		n.FormerSwarmNodeID = d.string()
	}
	return n, d.end()
}

// How a snapshot node's manager status is stored.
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

func decodeSnapshot(r Record, swarmClusterID string, sum contract.Digest) (*contract.ManagerSnapshot, error) {
	r.Key = snapshotPrefix + string(sum) // r is zero if the record is missing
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
			return nil, damaged(r)
		}
	}
	return s, nil
}

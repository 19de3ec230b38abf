package controller

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// clusterRecords is what one read returned of a cluster's partition: all of it, or the part that a refresh needs.
type clusterRecords struct {
	head     *head // nil if it is absent or damaged
	headLost bool  // it is damaged, or absent although nodes are stored

	headVersion, markerVersion int64
	turn                       Record

	nodes     map[string]*storedNode // by node id
	damaged   map[string]error       // the nodes whose records cannot be read, by node id
	snapshots map[contract.Digest]Record
}

// parseCluster fails on a record that a later release wrote, which it is not safe to ignore or replace.
func parseCluster(records []Record) (*clusterRecords, error) {
	s := &clusterRecords{nodes: make(map[string]*storedNode, len(records))}
	for _, r := range records {
		if r.Version == 0 {
			continue
		}
		if err := s.add(r); err != nil && !errors.Is(err, record.ErrDamaged) {
			return nil, err
		}
	}
	s.headLost = s.head == nil && (s.headVersion != 0 || len(s.nodes)+len(s.damaged) > 0)
	return s, nil
}

func (s *clusterRecords) add(r Record) (err error) {
	if nodeID, ok := strings.CutPrefix(r.Key, record.NodePrefix); ok {
		n, err := decodeNode(r)
		if err != nil {
			put(&s.damaged, nodeID, err)
			return err
		}
		s.nodes[nodeID] = n
		return nil
	}
	if sum, ok := strings.CutPrefix(r.Key, record.SnapshotPrefix); ok {
		put(&s.snapshots, contract.Digest(sum), r)
		return nil
	}
	switch r.Key {
	case record.HeadKey:
		s.headVersion = r.Version
		s.head, err = decodeHead(r)
	case record.MarkerKey:
		s.markerVersion = r.Version
	case record.TurnKey:
		s.turn = r
	default:
		err = fmt.Errorf("%w: no record is called %q", ErrStoredFormat, r.Key)
	}
	return err
}

// put sets an entry of a map that is usually never needed, and makes the map on first use.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// generation returns the stored generation, or the zero one.
func (s *clusterRecords) generation() Generation {
	if s.head == nil {
		return Generation{}
	}
	return s.head.generation
}

// damagedNodeIDs returns the keys of damaged, in order.
func (s *clusterRecords) damagedNodeIDs() []string { return slices.Sorted(maps.Keys(s.damaged)) }

// decodeSnapshots returns each snapshot that some report votes for, or else why it is damaged. One that
// seems to be in a later format is damaged too: a later release would have written the head along with it.
func (s *clusterRecords) decodeSnapshots() (decoded map[contract.Digest]*contract.ManagerSnapshot, damaged map[contract.Digest]error) {
	for _, n := range s.nodes {
		if n.vote == "" || decoded[n.vote] != nil || damaged[n.vote] != nil {
			continue
		}
		if snapshot, err := record.DecodeSnapshot(s.snapshots[n.vote], n.Report.SwarmClusterID, n.vote); err != nil {
			put(&damaged, n.vote, err)
		} else {
			put(&decoded, n.vote, snapshot)
		}
	}
	return decoded, damaged
}

func (h *head) record() Record {
	g := &h.generation
	return record.Head{
		Number: g.Number, BeganAt: g.BeganAt, Reason: g.Reason, Digest: g.Digest,
		SteadyFrom: h.steady.from, SteadyUntil: h.steady.until, FreshFor: h.freshFor, Pivot: h.pivot,
		ElectedAt: g.Grace.ElectedAt, Unconfirmed: g.Grace.Unconfirmed, QuorumLost: g.Grace.QuorumLost,
		SettledAt: g.Grace.SettledAt, RestartedAt: g.Grace.RestartedAt,
	}.Record()
}

func decodeHead(r Record) (*head, error) {
	h, err := record.DecodeHead(r)
	if err != nil {
		return nil, err
	}
	g := Generation{h.Number, h.BeganAt, h.Reason, h.Digest, GraceState{h.ElectedAt, h.Unconfirmed, h.QuorumLost, h.SettledAt, h.RestartedAt}}
	return &head{g, interval{h.SteadyFrom, h.SteadyUntil}, h.FreshFor, h.Pivot}, nil
}

func (n *storedNode) record(nodeID string) Record {
	r := &n.Report
	stored := record.Node{
		SchemaVersion: r.SchemaVersion, SessionID: r.SessionID, Sequence: r.Sequence, ObservedAt: r.ObservedAt, Digest: r.Digest,
		State: r.State, Reason: r.Reason, SwarmClusterID: r.SwarmClusterID, SwarmNodeID: r.SwarmNodeID, Vote: n.vote,
		AcceptedAt: n.AcceptedAt, Generation: n.Generation, RetiredSessionIDs: n.RetiredSessionIDs, FormerSwarmNodeID: n.FormerSwarmNodeID,
		SilentFrom: n.Silence.From, SilentUntil: n.Silence.Until, FailingSince: n.FailingSince, Manager: n.manager,
	}
	return stored.Record(nodeID)
}

func decodeNode(r Record) (*storedNode, error) {
	n, err := record.DecodeNode(r)
	report := Report{
		SchemaVersion: n.SchemaVersion, SessionID: n.SessionID, Sequence: n.Sequence, ObservedAt: n.ObservedAt, Digest: n.Digest,
		State: n.State, Reason: n.Reason, SwarmClusterID: n.SwarmClusterID, SwarmNodeID: n.SwarmNodeID,
	}
	return &storedNode{vote: n.Vote, manager: n.Manager, version: r.Version, NodeState: NodeState{
		Report: report, AcceptedAt: n.AcceptedAt, Generation: n.Generation, RetiredSessionIDs: n.RetiredSessionIDs, FormerSwarmNodeID: n.FormerSwarmNodeID,
		Silence: Silence{n.SilentFrom, n.SilentUntil}, FailingSince: n.FailingSince,
	}}, err
}

package bench

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// The peers' structs have their fields in sorted order, so that what they marshal is hashed as it is.
// Their checks are written out, without reflection, and use the same predicates as swarmpact's.

type peerRequest struct {
	NodeID      string          `json:"nodeId"`
	NodeToken   string          `json:"nodeToken"`
	Observation peerObservation `json:"observation"`
}

type peerObservation struct {
	ControlAvailable    bool          `json:"controlAvailable"` // the benchmark's nodes are all members
	LocalSwarmNodeID    string        `json:"localSwarmNodeId,omitempty"`
	ManagerSnapshot     *peerSnapshot `json:"managerSnapshot,omitempty"`
	ObservationSequence int64         `json:"observationSequence"`
	ObservedAt          int64         `json:"observedAt"`
	Reason              string        `json:"reason,omitempty"`
	ReporterSessionID   string        `json:"reporterSessionId"`
	SchemaVersion       int           `json:"schemaVersion"`
	State               string        `json:"state"`
	SwarmClusterID      string        `json:"swarmClusterId,omitempty"`
}

type peerSnapshot struct {
	ManagerCount    int        `json:"managerCount"`
	NodeCount       int        `json:"nodeCount"`
	Nodes           []peerNode `json:"nodes"`
	SnapshotDigest  string     `json:"snapshotDigest,omitempty"`
	SnapshotVersion int        `json:"snapshotVersion"`
}

type peerNode struct {
	Availability  string      `json:"availability"`
	ManagerStatus *peerStatus `json:"managerStatus,omitempty"`
	NodeName      string      `json:"nodeName"`
	Platform      string      `json:"platform"`
	Role          string      `json:"role"`
	State         string      `json:"state"`
	SwarmNodeID   string      `json:"swarmNodeId"`
}

type peerStatus struct {
	Leader       bool   `json:"leader"`
	Reachability string `json:"reachability"`
}

type peerSample struct {
	NodeID    string `json:"nodeId"`
	NodeToken string `json:"nodeToken"`
	Sample    struct {
		CPUUsagePercent      float64  `json:"cpuUsagePercent"`
		MemoryAvailableMB    float64  `json:"memoryAvailableMB"`
		MemoryUsedMB         float64  `json:"memoryUsedMB"`
		NetworkRxBytesPerSec *float64 `json:"networkRxBytesPerSec"`
		NetworkTxBytesPerSec *float64 `json:"networkTxBytesPerSec"`
		Timestamp            int64    `json:"timestamp"`
	} `json:"sample"`
}

// peer does the jobs with one library. It reuses its top-level values, as a pool would let it.
type peer struct {
	library
	hash hash.Hash
	sum  [sha256.Size]byte

	request          peerRequest
	sample           peerSample
	observationInput struct {
		Domain      string           `json:"domain"`
		Observation *peerObservation `json:"observation"`
	}
	snapshotInput struct {
		Domain         string       `json:"domain"`
		Snapshot       peerSnapshot `json:"snapshot"`
		SwarmClusterID string       `json:"swarmClusterId"`
	}
}

func peers() []*peer {
	var all []*peer
	for _, l := range libraries() {
		p := &peer{library: l, hash: sha256.New()}
		p.observationInput.Domain, p.snapshotInput.Domain = contract.ObservationV2DigestDomain, contract.ManagerSnapshotDigestDomain
		all = append(all, p)
	}
	return all
}

var errInvalid = errors.New("invalid")

func (p *peer) receive(body []byte) (contract.Digest, error) {
	p.request = peerRequest{}
	if err := p.unmarshal(body, &p.request); err != nil {
		return "", err
	}
	if !p.validRequest(&p.request) {
		return "", errInvalid
	}
	p.observationInput.Observation = &p.request.Observation
	return p.digest(&p.observationInput)
}

func (p *peer) send(request *peerRequest) ([]byte, error) {
	if !p.validRequest(request) {
		return nil, errInvalid
	}
	return p.marshal(request)
}

func (p *peer) receiveSample(body []byte) error {
	p.sample = peerSample{}
	if err := p.unmarshal(body, &p.sample); err != nil {
		return err
	}
	s := &p.sample.Sample
	if !rule.ID(p.sample.NodeID) || !rule.Token(p.sample.NodeToken) || !rule.Count(s.Timestamp) ||
		!rule.Amount(s.CPUUsagePercent) || !rule.Amount(s.MemoryAvailableMB) || !rule.Amount(s.MemoryUsedMB) ||
		s.NetworkRxBytesPerSec != nil && !rule.Amount(*s.NetworkRxBytesPerSec) ||
		s.NetworkTxBytesPerSec != nil && !rule.Amount(*s.NetworkTxBytesPerSec) {
		return errInvalid
	}
	return nil
}

func (p *peer) digest(input any) (contract.Digest, error) {
	p.hash.Reset()
	err := p.write(p.hash, input)
	var text [71]byte
	return contract.Digest(hex.AppendEncode(append(text[:0], "sha256:"...), p.hash.Sum(p.sum[:0]))), err
}

func (p *peer) validRequest(r *peerRequest) bool {
	o := &r.Observation
	if !rule.ID(r.NodeID) || !rule.Token(r.NodeToken) || o.SchemaVersion != 2 || !rule.ID(o.ReporterSessionID) ||
		o.ObservationSequence == 0 || !rule.Count(o.ObservationSequence) || !rule.Count(o.ObservedAt) ||
		o.State != "member" || o.Reason != "" || !rule.ID(o.LocalSwarmNodeID) {
		return false
	}
	if !o.ControlAvailable {
		return o.SwarmClusterID == "" && o.ManagerSnapshot == nil
	}
	return rule.ID(o.SwarmClusterID) && (o.ManagerSnapshot == nil || p.validSnapshot(o, o.ManagerSnapshot))
}

func (p *peer) validSnapshot(o *peerObservation, s *peerSnapshot) bool {
	managers, leaders, listed := 0, 0, false
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if !validNode(n) || i > 0 && n.SwarmNodeID <= s.Nodes[i-1].SwarmNodeID {
			return false
		}
		if n.ManagerStatus != nil {
			managers++
			listed = listed || n.SwarmNodeID == o.LocalSwarmNodeID
			if n.ManagerStatus.Leader {
				leaders++
			}
		}
	}
	if s.SnapshotVersion != 1 || !listed || leaders > 1 || managers != s.ManagerCount ||
		len(s.Nodes) != s.NodeCount || len(s.Nodes) > contract.MaxArrayLength {
		return false
	}
	p.snapshotInput.Snapshot, p.snapshotInput.SwarmClusterID = *s, o.SwarmClusterID
	p.snapshotInput.Snapshot.SnapshotDigest = ""
	sum, err := p.digest(&p.snapshotInput)
	return err == nil && string(sum) == s.SnapshotDigest
}

func validNode(n *peerNode) bool {
	status := n.ManagerStatus
	return rule.ID(n.SwarmNodeID) && rule.Name(n.NodeName) && rule.Platform(n.Platform) &&
		(n.Availability == "active" || n.Availability == "pause" || n.Availability == "drain") &&
		(n.State == "ready" || n.State == "down" || n.State == "unknown" || n.State == "disconnected") &&
		(n.Role == "worker" && status == nil || n.Role == "manager" && status != nil &&
			(status.Reachability == "reachable" || status.Reachability == "unreachable" || status.Reachability == "unknown"))
}

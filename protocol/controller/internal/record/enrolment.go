package record

import (
	"encoding/json"

	"github.com/swarmpact/swarmpact/contract"
)

// A request names no cluster, so all enrolments share one partition, under their nodes' keys. Each cluster's
// inventory partition says which of them are its own, by holding their last heartbeats under the same keys.
const (
	EnrolmentPartition = "enrolment"

	// EnrolledKey names an empty record that each commit of an enrolment rewrites. In EnrolmentPartition, its
	// version tells whether anything has changed. In an inventory, it tells that the cluster uses enrolment.
	EnrolledKey = "enrolled"
)

// InventoryPartition names the partition that lists a cluster's enrolled nodes.
func InventoryPartition(clusterID string) string { return "inventory/" + clusterID }

// Enrolled returns a new version of the record called EnrolledKey.
func Enrolled() Record { return newEncoder(8).record(EnrolledKey) }

// Enrolment is a node's place in a cluster, and the hashes of its tokens.
type Enrolment struct {
	ClusterID   string
	NodeType    contract.NodeType
	BaremetalID string
	EnrolledAt  contract.Millis
	TokenHashes []string // oldest first
	Removing    bool     // a Remove has begun, so it has no token and must get none
}

// Record encodes the enrolment of a node.
func (n *Enrolment) Record(nodeID string) Record {
	e := newEncoder(192)
	e.string(n.ClusterID)
	e.string(string(n.NodeType))
	e.string(n.BaremetalID)
	e.int(int64(n.EnrolledAt))
	e.strings(n.TokenHashes)
	e.bool(n.Removing)
	return e.record(NodePrefix + nodeID)
}

// DecodeEnrolment reads an enrolment. An absent record gives the zero one, which has no cluster and no token.
func DecodeEnrolment(r Record) (n Enrolment, err error) {
	if r.Version == 0 {
		return n, nil
	}
	d := newDecoder(r)
	n.ClusterID = d.string()
	n.NodeType = contract.NodeType(d.string())
	n.BaremetalID = d.string()
	n.EnrolledAt = contract.Millis(d.int())
	n.TokenHashes = d.strings()
	n.Removing = d.int() != 0
	if err := d.end(); err != nil {
		return Enrolment{}, InPartition(EnrolmentPartition, err)
	}
	return n, nil
}

// Heartbeat is a node's last heartbeat, or zero before the first.
type Heartbeat struct {
	ReceivedAt  contract.Millis
	Metrics     *contract.NodeMetrics
	RuntimeInfo *contract.NodeRuntimeInfo
}

// Record encodes the heartbeat of a node. It must be valid.
func (h *Heartbeat) Record(nodeID string) Record {
	metrics, _ := json.Marshal(h.Metrics) // a valid document always marshals
	info, _ := json.Marshal(h.RuntimeInfo)
	e := newEncoder(32 + len(metrics) + len(info))
	e.int(int64(h.ReceivedAt))
	e.string(string(metrics))
	e.string(string(info))
	return e.record(NodePrefix + nodeID)
}

// DecodeHeartbeat reads a heartbeat.
func DecodeHeartbeat(r Record) (h Heartbeat, err error) {
	d := newDecoder(r)
	h.ReceivedAt = contract.Millis(d.int())
	metrics, info := d.string(), d.string()
	if err := d.end(); err != nil {
		return Heartbeat{}, err
	}
	if json.Unmarshal([]byte(metrics), &h.Metrics) != nil || json.Unmarshal([]byte(info), &h.RuntimeInfo) != nil {
		return Heartbeat{}, Damaged(r)
	}
	return h, nil
}

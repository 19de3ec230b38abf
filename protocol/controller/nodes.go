package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Nodes returns the enrolled nodes of a cluster, sorted by id, each with what its last report and its last
// heartbeat say. docs/controller.md gives the rules for Status and Role.
func (c *Controller) Nodes(ctx context.Context, clusterID string) ([]contract.ClusterNode, error) {
	d, err := c.read(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	heartbeats, enrolments, err := c.readInventory(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	nodes, listed := make([]contract.ClusterNode, 0, len(enrolments)), d.latestListings()
	for i, stored := range enrolments {
		enrolment, err := record.DecodeEnrolment(stored)
		if err != nil {
			return nil, err
		}
		if enrolment.ClusterID != clusterID { // an Enroll or a Remove is halfway
			continue
		}
		node := newClusterNode(strings.TrimPrefix(stored.Key, record.NodePrefix), enrolment)
		heartbeat, err := record.DecodeHeartbeat(heartbeats[i])
		if err != nil {
			c.cfg.Logger.ErrorContext(ctx, "a heartbeat is damaged; the node's next one replaces it", "cluster", clusterID, "error", err.Error())
		}
		d.describe(&node, heartbeat, listed)
		if len(enrolment.TokenHashes) == 0 {
			node.Data.Status = contract.NodeStatusOffline
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// readInventory returns two records for each node, in the order of their ids.
func (c *Controller) readInventory(ctx context.Context, clusterID string) (heartbeats, enrolments []Record, err error) {
	ctx, cancel := context.WithTimeout(ctx, batcher.Timeout)
	defer cancel()
	partition := record.InventoryPartition(clusterID)
	listed, err := c.store.List(ctx, partition)
	if err != nil {
		return nil, nil, record.InPartition(partition, err)
	}
	var keys []string
	for _, r := range slices.SortedFunc(slices.Values(listed), func(a, b Record) int { return strings.Compare(a.Key, b.Key) }) {
		if strings.HasPrefix(r.Key, record.NodePrefix) {
			heartbeats, keys = append(heartbeats, r), append(keys, r.Key)
		}
	}
	enrolments, err = c.store.Get(ctx, record.EnrolmentPartition, keys)
	return heartbeats, enrolments, record.InPartition(record.EnrolmentPartition, err)
}

// newClusterNode returns a node that has not been heard from.
func newClusterNode(nodeID string, e record.Enrolment) contract.ClusterNode {
	return contract.ClusterNode{ID: nodeID, Data: contract.ClusterNodeData{
		ClusterID: e.ClusterID, NodeType: e.NodeType, BaremetalID: e.BaremetalID, JoinedAt: e.EnrolledAt,
		Status: contract.NodeStatusInitializing, Role: contract.NodeRoleWorker,
		SSHKeys: []contract.SSHKey{}, RequiredDebianPackages: []string{},
	}}
}

// latestListings returns each swarm node's entry in the latest fresh snapshot that has one. It does not need
// the managers to agree, so that the inventory stays steady while they see a change at different moments.
func (d *derivation) latestListings() map[string]contract.SnapshotNode {
	latest := map[contract.Digest]contract.Millis{}
	for _, n := range d.nodes {
		if d.snapshots[n.vote] != nil && n.freshness(d.freshFor).contains(d.t) {
			latest[n.vote] = max(latest[n.vote], n.AcceptedAt)
		}
	}
	listed := map[string]contract.SnapshotNode{}
	oldestFirst := func(a, b contract.Digest) int { return cmp.Or(cmp.Compare(latest[a], latest[b]), cmp.Compare(a, b)) }
	for _, sum := range slices.SortedFunc(maps.Keys(latest), oldestFirst) {
		for _, entry := range d.snapshots[sum].Nodes {
			listed[entry.SwarmNodeID] = entry
		}
	}
	return listed
}

// describe adds what has been heard from a node, and of it.
func (d *derivation) describe(node *contract.ClusterNode, heartbeat record.Heartbeat, listed map[string]contract.SnapshotNode) {
	stored, data := d.nodes[node.ID], &node.Data
	state := stored.state()
	report := &state.Report
	data.Metrics, data.SparkRuntimeInfo, data.SwarmNodeID = heartbeat.Metrics, heartbeat.RuntimeInfo, report.SwarmNodeID
	data.LastHealthCheck = max(state.AcceptedAt, heartbeat.ReceivedAt)

	entry, isListed := listed[report.SwarmNodeID]
	if report.State == contract.ObservationStateUnknown {
		entry, isListed = listed[state.FormerSwarmNodeID]
	}
	if entry.Role == contract.SwarmRoleManager || !isListed && stored.isManager() {
		data.Role = contract.NodeRoleMaster
	}
	_, damaged := slices.BinarySearch(d.damagedNodeIDs, node.ID)
	switch {
	case stored == nil && heartbeat.Metrics == nil && !damaged:
	case damaged || d.t-data.LastHealthCheck >= d.freshFor || entry.State == contract.SwarmNodeStateDown:
		data.Status = contract.NodeStatusOffline
	case isListed && entry.Availability != contract.AvailabilityActive:
		data.Status = contract.NodeStatusMaintenance
	default:
		data.Status = contract.NodeStatusOnline
	}
}

package swarmspec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// Observe builds an observation from the Swarm field of GET /info and the response to GET /nodes. Pass nil for
// nodes if there is no listing, as on a worker. The result has no session, sequence number or time yet; an
// agent adds them, and so does [contract.ObservationV2.Stamped].
//
// A manager's observation has a snapshot if nodes lists this node as a manager, has no invalid or repeated
// id, and has at most one leader and at most 20,000 nodes. Other unexpected values do not prevent the snapshot.
// An invalid host name becomes the node's id, an invalid platform becomes [contract.PlatformUnknown], an
// unrecognized state or reachability becomes "unknown", and an unrecognized availability becomes "pause".
func Observe(info swarm.Info, nodes []swarm.Node) contract.ObservationV2 {
	switch state := info.LocalNodeState; {
	case state == swarm.LocalNodeStateInactive:
		return contract.NewObservationV2NotMember()
	case state == swarm.LocalNodeStatePending, state == swarm.LocalNodeStateLocked:
		return contract.NewObservationV2Unknown(contract.UnknownReasonNotInitialized)
	case state != swarm.LocalNodeStateActive, info.NodeID == "":
		return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
	case !info.ControlAvailable:
		return contract.NewObservationV2Worker(info.NodeID)
	case info.Cluster == nil || info.Cluster.ID == "": // a manager without quorum
		return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
	}
	return contract.NewObservationV2Manager(info.Cluster.ID, info.NodeID, snapshotOf(info.Cluster.ID, info.NodeID, nodes))
}

// snapshotOf returns nil for a listing that cannot be trusted as the local manager's.
func snapshotOf(clusterID, localID string, nodes []swarm.Node) *contract.ManagerSnapshot {
	if len(nodes) > contract.MaxArrayLength {
		return nil
	}
	listed := make([]contract.SnapshotNode, len(nodes))
	leaders, listsLocal := 0, false
	for i := range nodes {
		node := &nodes[i]
		if !rule.ID(node.ID) {
			return nil
		}
		if node.ManagerStatus != nil {
			listsLocal = listsLocal || node.ID == localID
			if node.ManagerStatus.Leader {
				leaders++
			}
		}
		listed[i] = snapshotNode(node)
	}
	if leaders > 1 || !listsLocal {
		return nil
	}
	snapshot, err := digest.SealManagerSnapshot(clusterID, listed)
	if err != nil { // a repeated id
		return nil
	}
	return &snapshot
}

func snapshotNode(node *swarm.Node) contract.SnapshotNode {
	out := contract.SnapshotNode{
		SwarmNodeID:  node.ID,
		NodeName:     node.Description.Hostname,
		Platform:     platformOf(node.Description.Platform),
		Role:         contract.SwarmRoleWorker,
		Availability: oneOf(contract.Availability(node.Spec.Availability), contract.AvailabilityPause),
		State:        oneOf(contract.SwarmNodeState(node.Status.State), contract.SwarmNodeStateUnknown),
	}
	if !rule.Name(out.NodeName) || !utf8.ValidString(out.NodeName) {
		out.NodeName = node.ID
	}
	// Spec.Role is only the role that the node was asked to take.
	if status := node.ManagerStatus; status != nil {
		out.Role = contract.SwarmRoleManager
		out.ManagerStatus = &contract.ManagerStatus{
			Leader:       status.Leader,
			Reachability: oneOf(contract.Reachability(status.Reachability), contract.ReachabilityUnknown),
		}
	}
	return out
}

// oneOf returns value if its enum has it, and otherwise the fallback.
func oneOf[T interface {
	~string
	Values() []T
}](value, fallback T) T {
	if slices.Contains(value.Values(), value) {
		return value
	}
	return fallback
}

// platformOf converts the engine's uname spelling to the one that container images use.
func platformOf(p swarm.Platform) contract.Platform {
	arch := strings.ToLower(p.Architecture)
	switch arch {
	case "x86_64":
		arch = "amd64"
	case "aarch64":
		arch = "arm64"
	case "armv7l":
		arch = "arm/v7"
	case "armv6l":
		arch = "arm/v6"
	case "i386", "i686":
		arch = "386"
	}
	platform := strings.ToLower(p.OS) + "/" + arch
	if !rule.Platform(platform) {
		return contract.PlatformUnknown
	}
	return contract.Platform(platform)
}

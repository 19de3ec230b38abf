package docker

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// observed is one row of the observe suite.
type observed struct {
	name, why   string
	info, nodes string   // captures; nodes may be empty
	edits       []string // to the request; they make it synthetic
	want        string   // "worker", "manager", "not-member", "error", or the reason of an unknown
	listed      []string // the snapshot's nodes in order, as "id-prefix name platform availability state [reachability [leader]]"
}

// The four nodes of most captures. In the name's place, "=" is the node's id.
const (
	node3 = "4qy node3 linux/amd64 active ready reachable"
	node4 = "mkk node4 linux/amd64 active ready"
	node1 = "og2 node1 linux/amd64 active ready reachable leader"
	node2 = "qy8 node2 linux/amd64 active ready reachable"

	leaderInfo, leaderNodes = "four-nodes/leader.info", "four-nodes/leader.nodes"
)

func observeSuite() []vector.Vector {
	var suite []vector.Vector
	for _, rows := range [][]observed{infoRows(), listingRows(), oddNodeRows()} {
		for _, row := range rows {
			suite = append(suite, row.vector())
		}
	}
	return suite
}

func infoRows() []observed {
	const worker = "four-nodes/worker.info"
	return []observed{
		{"info/inactive", "an engine in no swarm", "not-in-swarm/engine.info", "not-in-swarm/engine.nodes-503", nil, "not-member", nil},
		{"info/left", "a worker that has left", "node-rejoined/0-left.info", "", nil, "not-member", nil},
		{"info/pending", "joining, with no id yet", "node-joining/worker-1.info", "", nil, "not-initialized", nil},
		{"info/pending-with-id", "joining, with an id", "node-joining/worker-2.info", "", nil, "not-initialized", nil},
		{"info/pending-manager", "a manager rebooted without quorum", "quorum-lost/2-manager-rebooted.info", "", nil, "not-initialized", nil},
		{"info/locked", "an autolocked manager", "autolocked/manager.info", "autolocked/manager.nodes-503", nil, "not-initialized", nil},
		{"info/worker", "a worker is not told the swarm's id", worker, "four-nodes/worker.nodes-503", nil, "worker", nil},
		{"info/cut-off-worker", "a worker cannot tell that it is cut off", "worker-down/2-cut-off-worker.info", "", nil, "worker", nil},
		{"info/worker-with-listing", "a listing gives a worker no snapshot", worker, leaderNodes, nil, "worker", nil},
		{"info/no-quorum", "a manager without a cluster id", "quorum-lost/1-manager.info", "quorum-lost/0-last-leader-0.nodes", nil, "query-failed", nil},
		{"info/being-demoted", "a manager without a cluster id", "role-change/demote-1.info", "", nil, "query-failed", nil},
		{"info/manager-without-listing", "no nodes, no snapshot", leaderInfo, "", nil, "manager", nil},
		{"info/manager-with-failed-listing", "an error body is no listing", "four-nodes/follower.info", "manager-unreachable/leader-dies-1.nodes-500", nil, "manager", nil},
		{"info/no-swarm-member", "an answer without Swarm", worker, "", of("info.Swarm"), "query-failed", nil},
		{"info/error", "the state error", worker, "", of(`info.Swarm.LocalNodeState="error"`), "query-failed", nil},
		{"info/unheard-of-state", "a state from the future", worker, "", of(`info.Swarm.LocalNodeState="Active"`), "query-failed", nil},
		{"info/active-without-id", "active needs a node id", worker, "", of(`info.Swarm.NodeID=""`), "query-failed", nil},
		{"info/absent-control", "an absent ControlAvailable is false", worker, "", of("info.Swarm.ControlAvailable"), "worker", nil},
		{"info/no-cluster", "a manager without Cluster", leaderInfo, "", of("info.Swarm.Cluster"), "query-failed", nil},
		{"error/bad-node-id", "the result would not validate", worker, "", of(`info.Swarm.NodeID="a b"`), "error", nil},
		{"error/bad-cluster-id", "the result would not validate", leaderInfo, "", of(`info.Swarm.Cluster.ID="a/b"`), "error", nil},
		{"error/bad-session", "the result would not validate", worker, "", of(`reporterSessionId=""`), "error", nil},
		{"error/sequence-0", "the result would not validate", worker, "", of("observationSequence=0"), "error", nil},
		{"error/negative-time", "the result would not validate", worker, "", of("observedAt=-1"), "error", nil},
	}
}

func listingRows() []observed {
	const follower = "four-nodes/follower.info"
	fourth := func(row string) []string { return of(node3, row, node1, node2) }
	captured := func(name, why, nodes string, listed []string) observed {
		return observed{"listing/" + name, why, leaderInfo, nodes + ".nodes", nil, "manager", listed}
	}
	synthetic := func(name, why string, listed []string, edits ...string) observed {
		return observed{"listing/" + name, why, leaderInfo, leaderNodes, edits, "manager", listed}
	}
	return []observed{
		captured("leader", "three managers and a worker", "four-nodes/leader", fourth(node4)),
		{"listing/follower", "a follower has the leader's digest", follower, "four-nodes/follower.nodes", nil, "manager", fourth(node4)},
		captured("single-manager", "a swarm of one", "single-manager/manager", of(node1)),
		captured("drained-and-paused", "availabilities", "drained-and-paused/manager",
			of("4qy node3 linux/amd64 drain ready reachable", "mkk node4 linux/amd64 pause ready", node1, node2)),
		captured("worker-down", "a node that is down stays listed", "worker-down/1-down", fourth("mkk node4 linux/amd64 active down")),
		captured("follower-unreachable", "ready and unreachable at once", "manager-unreachable/follower-dies-1",
			of("4qy node3 linux/amd64 active ready unreachable", node4, node1, node2)),
		{"listing/old-leader-down", "the leader died and another was elected", follower, "manager-unreachable/leader-dies-3.nodes", nil, "manager",
			of(node3, node4, "og2 node1 linux/amd64 active down unreachable", node2+" leader")},
		captured("joining-worker", "no host name and no platform yet", "node-joining/worker-1", fourth("mkk = unknown/unknown active unknown")),
		captured("joining-manager", "Spec.Role manager without ManagerStatus is a worker", "node-joining/manager-1", of(node1, "qy8 = unknown/unknown active unknown")),
		captured("promoted-while-down", "Spec.Role manager without ManagerStatus is a worker", "role-change/promote-while-down", fourth("mkk node4 linux/amd64 active down")),
		captured("being-demoted", "Spec.Role worker with ManagerStatus is a manager", "role-change/demote-1", fourth(node4+" reachable")),
		{"listing/local-node-is-worker", "the listing must show this node as a manager", "role-change/promote-1.info", "role-change/promote-1.nodes", nil, "manager", nil},
		{"listing/local-node-missing", "the listing must show this node", follower, "single-manager/manager.nodes", nil, "manager", nil},
		{"listing/host-name-twice", "host names may repeat; the listing is as captured, and the info made to fit", leaderInfo, "node-rejoined/1-at-once.nodes",
			of("info.Swarm.NodeID=" + text(at(capture("node-rejoined/1-at-once.nodes"), "0.ID"))), "manager",
			of("2o5 node1 linux/amd64 active ready reachable leader", "p3t node2 linux/amd64 active ready", "yq6 node2 linux/amd64 active ready")},
		synthetic("leader-down", "a leader that is down is listed as it is", of(node3, node4, "og2 node1 linux/amd64 active down unreachable leader", node2),
			`nodes.2.Status.State="down"`, `nodes.2.ManagerStatus.Reachability="unreachable"`),
		synthetic("no-leader", "leadership can be lost during the call", of(node3, node4, strings.TrimSuffix(node1, " leader"), node2), "nodes.2.ManagerStatus.Leader"),
		synthetic("sorted-bytewise", "upper case sorts before lower", of(node3, "Zz node2 linux/amd64 active ready reachable", node4, node1), `nodes.3.ID="Zz"`),
		synthetic("two-leaders", "no snapshot", nil, "nodes.0.ManagerStatus.Leader=true"),
		synthetic("repeated-id", "no snapshot", nil, `nodes.0.ID="twin"`, `nodes.1.ID="twin"`),
		synthetic("invalid-id", "no snapshot", nil, `nodes.1.ID="a b"`),
		synthetic("missing-id", "no snapshot", nil, "nodes.1.ID"),
		synthetic("empty", "no snapshot", nil, "nodes=[]"),
	}
}

// oddNodeRows change the second of two nodes.
func oddNodeRows() []observed {
	odd := func(name, why, row string, edits ...string) observed {
		for i := range edits {
			edits[i] = "nodes.1." + edits[i]
		}
		return observed{"node/" + name, why, leaderInfo, "node-joining/manager-4.nodes", edits, "manager", of(node1, "qy8 "+row)}
	}
	named := func(name, why, hostname, want string) observed {
		return odd("name/"+name, why, want+" linux/amd64 active ready reachable", "Description.Hostname="+hostname)
	}
	longest := strings.Repeat("é", 255)
	rows := []observed{
		named("escapes", "hashed as RFC 8785 says", text("<a>&\u2028😀"), "<a>&\u2028😀"),
		named("longest", "255 code points are a name", text(longest), longest),
		named("too-long", "256 are not", text(longest+"e"), "="),
		named("control", "a control character is not allowed in a name", `"a\tb"`, "="),
		named("number", "a member of the wrong type counts as absent", "7", "="),
		odd("unheard-of-state", "it is unknown", "node2 linux/amd64 active unknown reachable", `Status.State="sleeping"`),
		odd("unheard-of-reachability", "it is unknown", "node2 linux/amd64 active ready unknown", `ManagerStatus.Reachability="far"`),
		odd("unheard-of-availability", "it is pause", "node2 linux/amd64 pause ready reachable", `Spec.Availability="cordon"`),
		odd("disconnected", "a declared state", "node2 linux/amd64 active disconnected reachable", `Status.State="disconnected"`),
		odd("empty-manager-status", "it is there, so this is a manager", "node2 linux/amd64 active ready unknown", "ManagerStatus={}"),
		odd("null-manager-status", "it is not there", "node2 linux/amd64 active ready", "ManagerStatus=null"),
		odd("id-alone", "every other member is missing", "= unknown/unknown pause unknown", "Spec", "Description", "Status", "ManagerStatus"),
		odd("unread-members", "members that play no part may hold anything", "node2 linux/amd64 active ready reachable",
			`CreatedAt="yesterday"`, "Version=[]", `Description.TLSInfo={"CertIssuerSubject":"not base64!"}`, "Spec.Labels=7"),
	}
	for _, p := range [][3]string{
		{"linux", "aarch64", "linux/arm64"}, {"linux", "armv7l", "linux/arm/v7"}, {"linux", "armv6l", "linux/arm/v6"},
		{"linux", "i386", "linux/386"}, {"linux", "i686", "linux/386"}, {"linux", "s390x", "linux/s390x"},
		{"windows", "x86_64", "windows/amd64"}, {"Windows", "X86_64", "windows/amd64"},
		{"linux", "", "unknown/unknown"}, {"", "x86_64", "unknown/unknown"}, {"linux", "aarch64_be", "unknown/unknown"},
	} {
		rows = append(rows, odd("platform/"+p[0]+"+"+p[1], "it is "+p[2], "node2 "+p[2]+" active ready reachable",
			"Description.Platform="+text(object{"OS": p[0], "Architecture": p[1]})))
	}
	return rows
}

func (o observed) vector() vector.Vector {
	request := object{"op": "observe", "info": capture(o.info), "reporterSessionId": "session-1", "observationSequence": 1, "observedAt": int64(1798189200000)}
	if o.nodes != "" {
		request["nodes"] = capture(o.nodes)
	}
	var shorter []string
	if o.name != "listing/leader" { // which stays whole
		shorter = of("info.Swarm.Cluster.Spec", "info.Swarm.RemoteManagers")
		if _, isListing := request["nodes"].(array); isListing {
			shorter = append(shorter, "nodes.*.Description.Engine", "nodes.*.Description.Resources", "nodes.*.CreatedAt", "nodes.*.UpdatedAt")
		}
	}
	request = edited(request, append(shorter, o.edits...)...).(object)
	return vector.New(o.name, origin(o.why, len(o.edits) > 0, o.info, o.nodes), request, o.expect(request))
}

func (o observed) expect(request object) object {
	observation := object{"schemaVersion": 2, "reporterSessionId": "session-1", "observationSequence": 1, "observedAt": int64(1798189200000)}
	switch o.want {
	case "error":
		return anError
	case "not-member":
		observation["state"] = o.want
	case "worker", "manager":
		observation["state"], observation["controlAvailable"] = "member", o.want == "manager"
		observation["localSwarmNodeId"] = at(request, "info.Swarm.NodeID")
	default:
		observation["state"], observation["reason"] = "unknown", o.want
	}
	if o.want == "manager" {
		observation["swarmClusterId"] = at(request, "info.Swarm.Cluster.ID")
	}
	if o.listed != nil {
		observation["managerSnapshot"] = snapshot(observation["swarmClusterId"], request["nodes"], o.listed)
	}
	return object{"observation": observation}
}

// snapshot seals the rows with a general RFC 8785 canonicalizer, not with package digest.
func snapshot(clusterID, listing any, rows []string) object {
	nodes, managers := array{}, 0
	for _, row := range rows {
		f := strings.Split(row, " ")
		id := fullID(listing, "ID", f[0])
		node := object{"swarmNodeId": id, "nodeName": f[1], "platform": f[2], "availability": f[3], "state": f[4], "role": "worker"}
		if f[1] == "=" {
			node["nodeName"] = id
		}
		if len(f) > 5 {
			node["role"], node["managerStatus"] = "manager", object{"reachability": f[5], "leader": len(f) > 6}
			managers++
		}
		nodes = append(nodes, node)
	}
	sealed := object{"snapshotVersion": 1, "nodeCount": len(nodes), "managerCount": managers, "nodes": nodes}
	input := jsontext.Value(text(object{"domain": "serve.zone/swarm-manager-snapshot-v1", "snapshot": sealed, "swarmClusterId": clusterID}))
	if err := input.Canonicalize(); err != nil {
		panic(err)
	}
	sealed["snapshotDigest"] = fmt.Sprintf("sha256:%x", sha256.Sum256(input))
	return sealed
}

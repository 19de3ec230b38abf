package documents

import (
	"slices"
	"strconv"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// listing returns a snapshot of the nodes, rightly counted.
func listing(nodes ...*node) *node {
	managers := 0
	for _, n := range nodes {
		if slices.ContainsFunc(n.kids, func(m *node) bool { return m.name == "role" && m.text == `"manager"` }) {
			managers++
		}
	}
	return snapshot().put("$.nodes", list(nodes...)).set("$.nodeCount", strconv.Itoa(len(nodes))).set("$.managerCount", strconv.Itoa(managers))
}

func leader(id string) *node   { return snapshotNode(0).set("$.swarmNodeId", quote(id)) }
func follower(id string) *node { return leader(id).set("$.managerStatus.leader", "false") }
func plain(id string) *node    { return snapshotNode(1).set("$.swarmNodeId", quote(id)) }

func crossFieldRules() []vector.Vector {
	var s suite
	for _, holder := range []struct {
		kind     string
		document *node
		path     string // of the observation, or the snapshot document
		member   string
	}{
		{"manager-snapshot", snapshotDocument(), "$", ".snapshot"},
		{"observation-v1", manager(1), "$", ".managerSnapshot"},
		{"observation-v2", manager(2), "$", ".managerSnapshot"},
		{"observation-v1-request", authenticated(req("observation", manager(1))), "$.observation", ".managerSnapshot"},
		{"observation-v2-request", authenticated(req("observation", manager(2))), "$.observation", ".managerSnapshot"},
	} {
		s.snapshotRules(holder.kind, holder.document, holder.path+holder.member)
		s.text(holder.kind+":digest-of-another-swarm", "the digest covers the swarm's id", holder.kind,
			holder.document.set(holder.path+holder.member+".snapshotDigest", quote(sha(snapshotInput("swarm-2", decode(snapshot().String()))))).String(),
			at(holder.path+holder.member+".snapshotDigest", "digest"))
		if holder.kind != "manager-snapshot" {
			s.observationRules(holder.kind, holder.document, holder.path)
		}
	}
	s.receiptRules()
	s.targetSetRules()
	s.actionRules()
	s.validate("heartbeat-request:another-node", "runtimeInfo describes the sending node", "heartbeat-request",
		heartbeat().set("$.runtimeInfo.nodeId", `"node-2"`), at("$.runtimeInfo.nodeId", "consistency"))
	return s
}

func (s *suite) snapshotRules(kind string, document *node, path string) {
	try := func(name, why string, snapshot *node, problems ...problem) {
		for i := range problems {
			problems[i].Path = path + problems[i].Path
		}
		s.validate(kind+":"+name, why, kind, document.put(path, snapshot), append([]problem{}, problems...))
	}
	local := nthID("n", 0)
	const order = "nodes ascend strictly by swarmNodeId, bytewise"
	try("bytewise", order, listing(plain("10"), plain("9"), plain("B"), plain("a"), leader(local), follower(local+"0")))
	try("descending", order, listing(leader(local), plain("a")), problem{".nodes[1].swarmNodeId", "order"})
	try("repeated-id", order, listing(leader(local), plain(local)), problem{".nodes[1].swarmNodeId", "order"})
	try("dictionary-order", order, listing(plain("a"), plain("B"), leader(local)), problem{".nodes[1].swarmNodeId", "order"})
	try("two-out-of-order", order, listing(leader(local), plain("b"), plain("a")),
		problem{".nodes[1].swarmNodeId", "order"}, problem{".nodes[2].swarmNodeId", "order"})

	two := listing(leader(local), plain("w"))
	for _, c := range [][2]string{{"nodeCount", "1"}, {"nodeCount", "3"}, {"managerCount", "0"}, {"managerCount", "2"}, {"nodeCount", largest}} {
		try(c[0]+"-"+c[1], "the counts are those of nodes", two.set("$."+c[0], c[1]), problem{"." + c[0], "count"})
	}
	try("no-nodes", "nodes is not empty", listing(), problem{".nodes", "range"})
	try("no-manager", "at least one node is a manager", listing(plain(local)), problem{".nodes", "consistency"})

	const status = "a manager has managerStatus, a worker has none"
	try("manager-without-status", status, two.without("$.nodes[0].managerStatus"), problem{".nodes[0].managerStatus", "consistency"})
	try("worker-with-status", status, two.set("$.nodes[1].managerStatus", `{"leader":false,"reachability":"reachable"}`),
		problem{".nodes[1].managerStatus", "consistency"})
	try("no-leader", "at most one leader", listing(follower(local), follower("o")))
	try("two-leaders", "at most one leader", listing(leader(local), leader("o")), problem{".nodes[1].managerStatus.leader", "consistency"})
	try("three-leaders", "each leader after the first is a problem", listing(follower("a"), leader(local), leader("o"), leader("p")),
		problem{".nodes[2].managerStatus.leader", "consistency"}, problem{".nodes[3].managerStatus.leader", "consistency"})
	try("wrong-digest", "snapshotDigest is right", two.set("$.snapshotDigest", quote(someDigest)), problem{".snapshotDigest", "digest"})
	try("every-row", "all rows are checked, even when one fails", two.set("$.nodeCount", "3").set("$.snapshotDigest", quote(someDigest)),
		problem{".nodeCount", "count"}, problem{".snapshotDigest", "digest"})
}

func (s *suite) observationRules(kind string, document *node, path string) {
	const why = "the snapshot lists the reporting node as a manager"
	local := path + ".localSwarmNodeId"
	s.validate(kind+":local-not-listed", why, kind, document.set(local, `"other"`), at(local, "consistency"))
	s.validate(kind+":local-is-worker", why, kind,
		document.put(path+".managerSnapshot", listing(leader("a"), plain(nthID("n", 0)))), at(local, "consistency"))
	s.validate(kind+":local-is-down", why+", in whatever state", kind, document.set(path+".managerSnapshot.nodes[0].state", `"down"`), valid)
	if kind == "observation-v1" || kind == "observation-v1-request" {
		noControl := document.set(path+".controlAvailable", "false")
		s.validate(kind+":no-control", "a V1 worker names its swarm", kind, noControl.without(path+".managerSnapshot"), valid)
		s.validate(kind+":snapshot-without-control", "a snapshot needs controlAvailable", kind, noControl, at(path+".managerSnapshot", "consistency"))
	}
}

func (s *suite) receiptRules() {
	const kind, why = "observation-v2-response", "only acceptance-race is retryable"
	race := rejectedReceipt().set("$.code", `"acceptance-race"`)
	s.validate(kind+":race-retryable", why, kind, race.set("$.retryable", "true"), valid)
	s.validate(kind+":race-final", why, kind, race, at("$.retryable", "consistency"))
	for _, code := range finalCodes {
		s.validate(kind+":"+code+"-retryable", why, kind,
			rejectedReceipt().set("$.code", quote(code)).set("$.retryable", "true"), at("$.retryable", "consistency"))
	}
}

func (s *suite) targetSetRules() {
	const kind = "target-set"
	three := readySet().put("$.targets", list(target(0), target(1), target(2)))
	try := func(name, why string, set *node, problems []problem) {
		s.validate(kind+":"+name, why, kind, set, problems)
	}
	const order = "targets ascend strictly by swarmNodeId, bytewise"
	try("bytewise", order, three.set("$.targets[0].swarmNodeId", `"B"`).set("$.targets[1].swarmNodeId", `"a"`), valid)
	try("other-ids-descend", "only swarmNodeId is ordered", three.set("$.targets[0].cloudlyNodeId", `"z"`), valid)
	try("descending", order, three.set("$.targets[2].swarmNodeId", `"a"`), at("$.targets[2].swarmNodeId", "order"))
	try("repeated-swarm-id", order, three.set("$.targets[1].swarmNodeId", quote(nthID("n", 0))), at("$.targets[1].swarmNodeId", "order"))
	try("repeated-cloudly-id", "no cloudlyNodeId twice, next to each other or not",
		three.set("$.targets[2].cloudlyNodeId", quote(nthID("node-", 0))), at("$.targets[2].cloudlyNodeId", "consistency"))
	try("other-swarm", "each target has the set's swarm", three.set("$.targets[1].swarmClusterId", `"swarm-2"`),
		at("$.targets[1].swarmClusterId", "consistency"))
	try("wrong-digest", "targetSetDigest is right", three.set("$.targetSetDigest", quote(someDigest)), at("$.targetSetDigest", "digest"))
	try("every-row", "all rows are checked, even when one fails", three.set("$.generation", "0").set("$.freshUntil", "0").set("$.targetSetDigest", quote(someDigest)),
		[]problem{{"$.generation", "range"}, {"$.freshUntil", "consistency"}, {"$.targetSetDigest", "digest"}})
	for _, c := range [][4]string{
		{"earliest-times", "0", "1", ""}, {"latest-times", "9007199254740990", largest, ""},
		{"equal-times", "5", "5", "consistency"}, {"reversed-times", "5", "4", "consistency"},
	} {
		try(c[0], "freshUntil is after acceptedAt", readySet().set("$.acceptedAt", c[1]).set("$.freshUntil", c[2]), at("$.freshUntil", c[3]))
	}
}

func (s *suite) actionRules() {
	const why = "drainFirst is true only on a reboot"
	for _, actionName := range []string{"systemUpgrade", "serveZoneServiceUpdate"} {
		other := action(0).around("$.payload.drainFirst").set("$.actionName", quote(actionName))
		draining := other.set("$.payload.drainFirst", "true")
		s.validate("node-action:"+actionName+"-no-drain", why, "node-action", other, valid)
		s.validate("node-action:"+actionName+"-drain", why, "node-action", draining, at("$.payload.drainFirst", "consistency"))
		s.validate("metrics-sample-response:"+actionName+"-drain", why, "metrics-sample-response",
			answer(opt("pendingActions", list(other, draining))), at("$.pendingActions[1].payload.drainFirst", "consistency"))
	}
}

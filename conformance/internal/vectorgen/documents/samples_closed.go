package documents

func observation(version int, state string, members ...*node) *node {
	return union(append([]*node{
		req("schemaVersion", constant(version)),
		req("reporterSessionId", id("session-1")),
		req("observationSequence", sequence()),
		req("observedAt", instant()),
		req("state", tied(enum(state))),
	}, members...)...)
}

func manager(version int) *node {
	return observation(version, "member",
		req("swarmClusterId", id("swarm-1")),
		req("localSwarmNodeId", id(nthID("n", 0))),
		req("controlAvailable", tied(boolean(true))),
		opt("managerSnapshot", snapshot()))
}

func worker() *node {
	return observation(2, "member", req("localSwarmNodeId", id("w1")), req("controlAvailable", tied(boolean(false))))
}

func observations(version int) []sample {
	samples := []sample{
		{"not-member", observation(version, "not-member")},
		{"unknown", observation(version, "unknown", req("reason", enum("docker-unavailable", "query-failed", "not-initialized")))},
	}
	if version == 1 {
		return append(samples, sample{"member", manager(1)})
	}
	return append(samples, sample{"worker", worker()}, sample{"manager", manager(2)})
}

func snapshot() *node {
	return object(
		req("snapshotVersion", constant(1)),
		req("snapshotDigest", digest(unsealed)),
		req("nodeCount", tied(count(1))),
		req("managerCount", tied(count(1))),
		req("nodes", nonEmpty(array(snapshotNode))))
}

// snapshotNode is the leader for 0, and a worker after that.
func snapshotNode(i int) *node {
	role := "worker"
	if i == 0 {
		role = "manager"
	}
	n := object(
		req("swarmNodeId", id(nthID("n", i))),
		req("nodeName", name("host")),
		req("platform", platform()),
		req("role", tied(enum(role))),
		req("availability", enum("active", "pause", "drain")),
		req("state", enum("ready", "unknown", "down", "disconnected")))
	if i == 0 {
		n.kids = append(n.kids, opt("managerStatus", tied(object(
			req("leader", boolean(true)),
			req("reachability", enum("reachable", "unknown", "unreachable"))))))
	}
	return n
}

func snapshotDocument() *node {
	return object(req("swarmClusterId", id("swarm-1")), req("snapshot", snapshot()))
}

func receipt(state string, members ...*node) *node {
	return union(append([]*node{
		req("schemaVersion", constant(2)),
		req("state", tied(enum(state))),
		req("nodeId", id("node-1")),
		req("reporterSessionId", id("session-1")),
		req("observationSequence", sequence()),
		req("observationDigest", digest(someDigest)),
	}, members...)...)
}

func acceptedReceipt() *node {
	return receipt("accepted", req("acceptedAt", instant()), req("targetGenerationAtAcceptance", count(1)))
}

// finalCodes are the rejection codes that are not retryable: all but acceptance-race.
var finalCodes = []string{
	"sequence-conflict", "sequence-stale", "sequence-gap", "session-sequence-invalid", "session-retired",
	"observation-too-old", "observation-from-future", "observation-time-not-advancing",
}

func rejectedReceipt() *node {
	return receipt("rejected", req("rejectedAt", instant()), req("code", enum(finalCodes...)), req("retryable", tied(boolean(false))))
}

func readySet() *node {
	return union(
		req("schemaVersion", constant(1)),
		req("state", tied(enum("ready"))),
		req("cloudlyClusterId", id("cluster-1")),
		req("swarmClusterId", id("swarm-1")),
		req("generation", integer("1", 1, maxInteger)),
		req("targetSetDigest", digest(unsealed)),
		req("acceptedAt", tied(instant())),
		req("freshUntil", tied(integer("1798189500000", 0, maxInteger))),
		req("targets", nonEmpty(array(target))))
}

func target(i int) *node {
	return object(
		req("cloudlyNodeId", id(nthID("node-", i))),
		req("swarmClusterId", id("swarm-1")),
		req("swarmNodeId", id(nthID("n", i))),
		req("nodeName", name("host")),
		req("platform", platform()))
}

func unavailableSet() *node {
	return union(
		req("schemaVersion", constant(1)),
		req("state", tied(enum("unavailable"))),
		req("cloudlyClusterId", id("cluster-1")),
		req("generation", count(2)),
		req("changedAt", instant()),
		req("reason", enum("stale", "never-observed", "no-manager-consensus", "identity-conflict", "no-schedulable-targets")))
}

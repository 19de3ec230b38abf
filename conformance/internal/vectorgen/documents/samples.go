package documents

import "fmt"

// sample is a valid document with every optional member.
type sample struct {
	variant string
	*node
}

// kind has a sample of each variant.
type kind struct {
	name    string
	open    bool
	samples []sample
}

func kinds() []kind {
	one := func(name string, open bool, n *node) kind { return kind{name, open, []sample{{"full", n}}} }
	const closed, open = false, true
	return []kind{
		{"observation-v1", closed, observations(1)},
		{"observation-v2", closed, observations(2)},
		{"observation-v1-request", closed, requests(observations(1))},
		{"observation-v2-request", closed, requests(observations(2))},
		{"observation-v2-response", closed, []sample{{"accepted", acceptedReceipt()}, {"rejected", rejectedReceipt()}}},
		one("manager-snapshot", closed, snapshotDocument()),
		{"target-set", closed, []sample{{"ready", readySet()}, {"unavailable", unavailableSet()}}},
		one("observation-v1-response", open, answer(opt("acceptedSequence", count(1)), opt("targetGeneration", count(1)))),
		one("node-metrics", open, nodeMetrics()),
		one("metrics-sample", open, metricsSample()),
		one("metrics-sample-request", open, authenticated(req("sample", metricsSample()))),
		one("metrics-sample-response", open, answer(opt("pendingActions", array(action)))),
		one("node-action", open, action(0)),
		{"action-result-request", open, []sample{{"full", actionResult()}, {"claimed", actionResult(opt("claimId", id("claim-1")))}}},
		one("action-result-response", open, answer()),
		one("service-runtime-info", open, serviceRuntime(0)),
		one("node-runtime-info", open, nodeRuntime()),
		one("cluster-node", open, clusterNode()),
		one("heartbeat-request", open, heartbeat()),
		one("heartbeat-response", open, answer()),
		{"service-descriptor", closed, descriptors()},
	}
}

// nthID ascends bytewise with i.
func nthID(prefix string, i int) string { return fmt.Sprintf("%s%05d", prefix, i) }

func authenticated(members ...*node) *node {
	return object(append([]*node{req("nodeId", id("node-1")), req("nodeToken", token())}, members...)...)
}

func requests(observations []sample) []sample {
	for i, o := range observations {
		observations[i].node = authenticated(req("observation", o.node))
	}
	return observations
}

package documents

func answer(members ...*node) *node {
	return object(append([]*node{req("accepted", boolean(true)), opt("message", text("ok"))}, members...)...)
}

func nodeMetrics() *node {
	return object(
		req("cpuUsagePercent", amount()),
		req("memoryUsedMB", amount()),
		req("memoryAvailableMB", amount()),
		req("diskUsedGB", amount()),
		req("diskAvailableGB", amount()),
		req("containerCount", count(3)),
		req("timestamp", instant()))
}

func metricsSample() *node {
	return object(
		req("timestamp", instant()),
		req("cpuUsagePercent", amount()),
		req("memoryUsedMB", amount()),
		req("memoryAvailableMB", amount()),
		opt("networkRxBytesPerSec", amount()),
		opt("networkTxBytesPerSec", amount()))
}

func action(i int) *node {
	return object(
		req("id", id(nthID("a", i))),
		req("nodeId", id("node-1")),
		req("actionName", enum("reboot", "systemUpgrade", "serveZoneServiceUpdate")),
		opt("payload", object(opt("drainFirst", boolean(false)))),
		req("status", enum("pending", "running", "succeeded", "failed")),
		req("requestedAt", instant()),
		opt("requestedBy", text("ops")),
		opt("startedAt", instant()),
		opt("finishedAt", instant()),
		opt("resultText", text("done")))
}

func actionResult(more ...*node) *node {
	status := enum("running", "succeeded", "failed")
	status.trials = append(status.trials, trial{"is-pending", `"pending"`, "enum"})
	return authenticated(append([]*node{req("actionId", id("a1")), req("status", status), opt("resultText", text("done"))}, more...)...)
}

func serviceRuntime(int) *node {
	return object(
		req("name", name("web")),
		opt("serviceId", text("s")),
		opt("image", text("i")),
		opt("desiredImage", text("i")),
		opt("imageVersion", text("1")),
		opt("runningImageId", text("r")),
		opt("runningTaskCount", count(1)),
		req("running", boolean(true)),
		req("checkedAt", instant()),
		opt("updatedAt", instant()),
		opt("error", text("e")))
}

func nodeRuntime() *node {
	return object(
		req("runtime", enum("spark")),
		req("nodeId", id("node-1")),
		opt("mode", enum("cloudly", "coreflow-node")),
		opt("hostname", text("host")),
		req("platform", name("linux")),
		req("arch", name("x64")),
		opt("osRelease", text("12")),
		req("sparkVersion", name("1.0")),
		opt("cloudlyUrl", text("u")),
		req("cloudlyConnectionStatus", enum("connected", "not-configured", "connecting", "failed")),
		req("dockerAvailable", boolean(true)),
		opt("swarmNodeId", text("n")),
		opt("serveZoneServices", array(serviceRuntime)),
		req("checkedAt", instant()),
		opt("lastError", text("e")))
}

func heartbeat() *node {
	return authenticated(req("metrics", nodeMetrics()), req("runtimeInfo", nodeRuntime()))
}

func clusterNode() *node {
	sshKey := func(int) *node {
		return object(req("keyName", name("key")), req("public", text("p")), opt("private", text("s")))
	}
	return object(req("id", id("node-1")), req("data", object(
		req("clusterId", id("cluster-1")),
		opt("baremetalId", text("b")),
		req("nodeType", enum("vm", "baremetal", "container")),
		req("status", enum("online", "initializing", "offline", "maintenance")),
		req("role", enum("worker", "master")),
		req("joinedAt", instant()),
		req("lastHealthCheck", instant()),
		opt("metrics", nodeMetrics()),
		opt("sparkRuntimeInfo", nodeRuntime()),
		opt("swarmNodeId", text("n")),
		req("sshKeys", array(sshKey)),
		req("requiredDebianPackages", array(func(int) *node { return name("curl") })))))
}

package controllersuite

import (
	"net/http"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/contract"
)

// messageChecks covers samples, action results and heartbeats. It leaves the node's real actions alone.
func messageChecks() []check {
	sample, result, heartbeat := endpoint.Sample, endpoint.ActionResult, endpoint.Heartbeat
	return []check{
		{"samples/accepted", "a sample is accepted, and the reply lists only the node's pending actions", sample, func(c *client) {
			c.wantSampleAccepted(c.request(sample))
		}},
		{"samples/odd-readings", "rates are optional, CPU has no upper bound, and a sample has no time window", sample, func(c *client) {
			body := c.request(sample)
			readings := body["sample"].(object)
			readings["cpuUsagePercent"], readings["networkRxBytesPerSec"], readings["timestamp"] = 250.5, 0, 0
			c.wantSampleAccepted(body)
		}},
		{"actions/unknown-action", "any status for an unknown action gets status 200 and accepted: false", result, func(c *client) {
			for _, status := range []string{running, succeeded, failed} {
				c.wantPost(newID(), status, "", false)
				c.wantPost(newID(), status, newID(), false)
			}
		}},
		{"actions/pending", "an agent cannot post the status pending", result, func(c *client) {
			body := c.request(result)
			body["status"] = "pending"
			c.wantStatus(c.post(result, body), http.StatusBadRequest)
		}},
		{"actions/limits", "a resultText has at most 65,536 code points", result, func(c *client) {
			body := c.request(result)
			body["status"], body["resultText"] = "failed", strings.Repeat("x", contract.MaxTextLength-1)+"🐳"
			// A controller may set its limit for a body lower than this.
			c.wantStatus(c.post(result, body), http.StatusOK, http.StatusRequestEntityTooLarge)
			body["resultText"] = strings.Repeat("x", contract.MaxTextLength+1)
			c.wantStatus(c.post(result, body), http.StatusBadRequest, http.StatusRequestEntityTooLarge)
		}},
		{"heartbeat/accepted", "a heartbeat is accepted", heartbeat, func(c *client) {
			if !answer[contract.HeartbeatResponse](c, c.post(heartbeat, c.request(heartbeat))).Accepted {
				c.failf("want accepted: true")
			}
		}},
		{"heartbeat/another-node", "a heartbeat's runtimeInfo must be about the sending node", heartbeat, func(c *client) {
			body := c.request(heartbeat)
			body["runtimeInfo"].(object)["nodeId"] = newID()
			c.wantStatus(c.post(heartbeat, body), http.StatusBadRequest)
		}},
	}
}

func (c *client) wantSampleAccepted(body object) contract.MetricsSampleResponse {
	response := answer[contract.MetricsSampleResponse](c, c.post(endpoint.Sample, body))
	if !response.Accepted {
		c.failf("want accepted: true")
	}
	for i, action := range response.PendingActions {
		if action.NodeID != c.NodeID || action.Status != contract.NodeActionStatusPending {
			c.failf("pendingActions[%d] must be this node's, and pending", i)
		}
	}
	return response
}

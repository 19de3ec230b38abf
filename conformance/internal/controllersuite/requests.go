package controllersuite

import (
	"crypto/rand"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
)

// object is a JSON object that a check can change freely.
type object = map[string]any

func newID() string { return "conform-" + rand.Text() }

// request returns a valid request for e that leaves the controller's state as it is. An observation
// in it is rejected, because it is both too old and the second of an unknown session.
func (c *client) request(e endpoint.Endpoint) object {
	body, now := c.credentials(), c.clock.now()
	readings := object{"timestamp": now, "cpuUsagePercent": 12.5, "memoryUsedMB": 512, "memoryAvailableMB": 1536}
	switch e {
	case endpoint.ObservationV2:
		body["observation"] = observation{version: v2, session: newID(), sequence: 2, at: 1}.object()
	case endpoint.ObservationV1:
		body["observation"] = observation{version: v1, session: newID(), sequence: 2, at: 1}.object()
	case endpoint.Sample:
		readings["networkRxBytesPerSec"] = 0.5
		body["sample"] = readings
	case endpoint.ActionResult:
		body["actionId"], body["status"] = newID(), failed
		body["resultText"] = "sent by conform-controller"
	case endpoint.Heartbeat:
		readings["diskUsedGB"], readings["diskAvailableGB"], readings["containerCount"] = 10, 30, 0
		body["metrics"] = readings
		body["runtimeInfo"] = object{
			"runtime": "spark", "nodeId": c.NodeID, "platform": "linux", "arch": "amd64", "sparkVersion": "conform-controller",
			"cloudlyConnectionStatus": "connected", "dockerAvailable": false, "checkedAt": now,
		}
	}
	return body
}

func (c *client) credentials() object {
	return object{"nodeId": c.NodeID, "nodeToken": c.Token.Reveal()}
}

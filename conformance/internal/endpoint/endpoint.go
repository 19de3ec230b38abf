// Package endpoint lists the controller's HTTP endpoints, for the HTTP suites and the OpenAPI document.
package endpoint

import "github.com/swarmpact/swarmpact/contract"

// Endpoint is one path that takes a POST.
type Endpoint struct {
	Name    string // the start of the names of its two kinds
	Path    string
	Summary string

	// Optional is true for a path that the TypeScript declarations do not name, and that may answer 404.
	Optional bool
}

// RequestKind returns the name of the request's kind.
func (e Endpoint) RequestKind() string { return e.Name + "-request" }

// ResponseKind returns the name of the answer's kind.
func (e Endpoint) ResponseKind() string { return e.Name + "-response" }

// The endpoints.
var (
	ObservationV2 = Endpoint{"observation-v2", contract.ObservationV2Endpoint, "Report what a node sees of its swarm", false}
	ObservationV1 = Endpoint{"observation-v1", contract.ObservationV1Endpoint, "Report an observation in the earlier form", true}
	Sample        = Endpoint{"metrics-sample", contract.MetricsSampleEndpoint, "Send a metrics sample, and get the pending actions", false}
	ActionResult  = Endpoint{"action-result", contract.ActionResultEndpoint, "Report that an action has started or ended", false}
	Heartbeat     = Endpoint{"heartbeat", contract.HeartbeatEndpoint, "Send a node's metrics and runtime info", true}
)

// All returns every endpoint.
func All() []Endpoint {
	return []Endpoint{ObservationV2, ObservationV1, Sample, ActionResult, Heartbeat}
}

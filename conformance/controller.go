package conformance

import (
	"context"
	"net/http"

	"github.com/swarmpact/swarmpact/conformance/internal/controllersuite"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

// Controller tells [RunController] where the controller under test is, and which enrolled node to act as.
type Controller struct {
	// URL is the controller's address, such as "https://controller.example". Any path in it is a prefix
	// for the endpoints' paths. Required.
	URL string

	// NodeID is the node that the checks act as. Required.
	NodeID string

	// Token is that node's token. Required.
	Token contract.Secret

	// AllowPlainHTTP permits an http URL whose host is not loopback.
	AllowPlainHTTP bool

	// Transport carries the requests; set it for a private certificate authority or a client certificate.
	// The default trusts the system's roots and uses the proxy variables of the environment.
	Transport http.RoundTripper `json:"-"`

	// Enqueue queues one action of any name for the node; the checks post its result. Without it, the checks
	// of queued actions are unsupported.
	Enqueue func(context.Context) error `json:"-"`
}

// RunController tests a controller over HTTP: its statuses and limits, its authentication, its rules for
// accepting observations, and its answers to samples, action results and heartbeats. It never prints the
// token, and follows no redirect.
//
// Use a test node on which no agent runs. The checks replace the node's report with one that says it is in
// no swarm, dated up to 30 seconds ahead. A second run can follow at once.
//
// Failed checks are reported in the [Result]. It returns an error only if a setting is invalid, the
// controller cannot be reached, or ctx ends.
func RunController(ctx context.Context, controller Controller, cfg Config) (Result, error) {
	result, err := controllersuite.Run(ctx, controllersuite.Controller(controller), runner.Config(cfg))
	return Result(result), err
}

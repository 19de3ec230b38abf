// Package agentsuite tests an agent by playing a scripted controller on loopback.
//
// Each check gets its own server and its own run of the agent. So no check depends on another, and the
// back-offs of several can overlap. The rules that hold for every request are applied in every check.
//
// A busy machine only ever lengthens a gap between requests. So a short gap can fail a check, but a long one
// passes it only if another of the agent's loops went on meanwhile; see [pulse].
package agentsuite

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

const defaultParallel = 16

// Settings mirrors conformance.AgentSettings, which documents the fields.
type Settings struct {
	URL                                                             string
	NodeID                                                          string
	Token                                                           contract.Secret
	ObservationInterval, SampleInterval, RequestTimeout, MaxBackOff time.Duration
	HandlerURL                                                      string
	Output                                                          io.Writer
}

// Agent mirrors conformance.Agent, which documents the first three fields.
type Agent struct {
	Command  []string
	Run      func(context.Context, Settings) error
	Parallel int

	// Listen replaces loopback, for a test on a fake clock.
	Listen func() (net.Listener, error)
}

// check is one scenario. It answers the requests to one endpoint, and the harness answers the others.
type check struct {
	id, why  string
	scripted endpoint.Endpoint
	run      func(*harness)
}

// Run runs the suite.
func Run(ctx context.Context, agent Agent, cfg runner.Config) (runner.Result, error) {
	switch {
	case (len(agent.Command) == 0) == (agent.Run == nil):
		return runner.Result{}, errors.New("an agent needs either Command or Run")
	case agent.Parallel < 0:
		return runner.Result{}, errors.New("the number of parallel checks must not be negative")
	case agent.Listen == nil:
		agent.Listen = func() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }
	}
	timeout, parallel := cmp.Or(cfg.Timeout, runner.DefaultHTTPTimeout), cmp.Or(agent.Parallel, defaultParallel)
	limit := runner.HTTPLimit(timeout) * defaultParallel / time.Duration(min(parallel, defaultParallel))
	plan := runner.Plan{Subject: "agent", Noun: "check", Parallel: parallel, Limit: limit}

	starts := newStartGate(timeout / 4)
	for _, c := range slices.Concat(pacingChecks(), failureChecks(), actionChecks(), heartbeatChecks(), reportChecks()) { // the longest first
		plan.Checks = append(plan.Checks, runner.Check{ID: c.id, Why: c.why, Run: func(ctx context.Context) error {
			leave := starts.enter()
			defer leave()
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return runCheck(ctx, agent, c, timeout, leave)
		}})
	}
	return runner.Run(ctx, plan, cfg)
}

// Package agentsuite tests an agent by playing a scripted controller on loopback.
//
// Each check gets its own server and its own run of the agent. So no check depends on another, and the
// back-offs of several can overlap.
package agentsuite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

const (
	defaultParallel = 8
	interval        = 100 * time.Millisecond

	// requestTimeout is long enough that no agent on a busy machine gives up on a reply which a check sent.
	requestTimeout = 10 * time.Second
)

// Settings mirrors conformance.AgentSettings, which documents the fields.
type Settings struct {
	URL                                                 string
	NodeID                                              string
	Token                                               contract.Secret
	ObservationInterval, SampleInterval, RequestTimeout time.Duration
}

// Agent mirrors conformance.Agent, which documents the fields.
type Agent struct {
	Command  []string
	Run      func(context.Context, Settings) error
	Parallel int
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
	}
	timeout := cmp.Or(cfg.Timeout, runner.DefaultHTTPTimeout)
	plan := runner.Plan{Subject: "agent", Noun: "check", Parallel: cmp.Or(agent.Parallel, defaultParallel), Limit: runner.HTTPLimit(timeout)}
	for _, c := range slices.Concat(reportChecks(), actionChecks(), sampleChecks()) {
		plan.Checks = append(plan.Checks, runner.Check{ID: c.id, Why: c.why, Run: func(ctx context.Context) error {
			return runCheck(ctx, agent, c, timeout)
		}})
	}
	return runner.Run(ctx, plan, cfg)
}

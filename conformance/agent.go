package conformance

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

// Agent says how [RunAgent] starts the agent under test. Set either Command or Run.
//
// The agent may observe and sample whatever it likes. It needs a handler for the action
// serveZoneServiceUpdate that does nothing and succeeds.
type Agent struct {
	// Command is a program and its arguments. It gets the [AgentSettings] in its environment, and is killed
	// when its check ends.
	Command []string

	// Run runs an agent in this process until ctx ends. Several calls may be in progress at once.
	Run func(ctx context.Context, settings AgentSettings) error

	// Parallel is how many checks run at once, each with its own copy of the agent. The default is 8.
	Parallel int
}

// AgentSettings is what an agent under test must use. Each field names its environment variable.
type AgentSettings struct {
	// URL is the scripted controller, on loopback: SWARMPACT_URL.
	URL string

	// NodeID is the node's id: SWARMPACT_NODE_ID.
	NodeID string

	// Token is the node's token: SWARMPACT_NODE_TOKEN.
	Token contract.Secret

	// ObservationInterval is the time between observations: SWARMPACT_OBSERVATION_INTERVAL_MS.
	ObservationInterval time.Duration

	// SampleInterval is the time between samples: SWARMPACT_SAMPLE_INTERVAL_MS.
	SampleInterval time.Duration

	// RequestTimeout is how long to wait for a reply: SWARMPACT_REQUEST_TIMEOUT_MS.
	RequestTimeout time.Duration
}

// RunAgent tests an agent against a scripted controller: what it sends after each outcome of a report, and
// how it handles actions. It starts the agent anew for each check.
//
// An error means that there is no verdict: a setting is wrong, the agent could not be started, or ctx ended.
func RunAgent(ctx context.Context, agent Agent, cfg Config) (Result, error) {
	subject := agentsuite.Agent{Command: agent.Command, Parallel: agent.Parallel}
	if agent.Run != nil {
		subject.Run = func(ctx context.Context, s agentsuite.Settings) error { return agent.Run(ctx, AgentSettings(s)) }
	}
	result, err := agentsuite.Run(ctx, subject, runner.Config(cfg))
	return Result(result), err
}

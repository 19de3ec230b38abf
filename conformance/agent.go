package conformance

import (
	"context"
	"io"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

// Agent says how [RunAgent] starts the agent under test. Set either Command or Run.
//
// The agent may send any valid observations and samples, and must keep no state from one run to the next.
// It needs a test handler for the action serveZoneServiceUpdate; see [AgentSettings.HandlerURL].
type Agent struct {
	// Command is a program and its arguments. Each check starts it with the [AgentSettings] in its
	// environment, and kills it afterwards.
	Command []string

	// Run runs an agent in this process until ctx ends. Each check calls it, so calls may be concurrent.
	Run func(ctx context.Context, settings AgentSettings) error

	// Parallel is how many checks run at once, each with its own copy of the agent. The default is 16.
	Parallel int
}

// AgentSettings holds the settings that an agent under test must use. An [Agent] with a Command gets each
// one in the environment variable named below, with durations in milliseconds.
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

	// MaxBackOff is the longest pause of a back-off: SWARMPACT_MAX_BACKOFF_MS. An agent may ignore it, and
	// is then tested with fewer failures in a row.
	MaxBackOff time.Duration

	// HandlerURL lets the checks see and hold an action's handler: SWARMPACT_HANDLER_URL. The handler GETs
	// HandlerURL + "/" + the action's id without a timeout, gives the body as its output, and fails unless
	// the status is 200. With a handler that just succeeds, those checks are unsupported.
	HandlerURL string

	// Output takes the agent's log, which must not hold the token. For a Command it is the standard output
	// and the standard error.
	Output io.Writer `json:"-"`
}

// RunAgent tests an agent against a scripted controller: what it sends after each outcome of each
// request, and how it runs actions. Each check starts a new agent.
//
// Failed checks are reported in the [Result]. It returns an error only if a setting is invalid, the agent
// cannot be started, or ctx ends.
func RunAgent(ctx context.Context, agent Agent, cfg Config) (Result, error) {
	subject := agentsuite.Agent{Command: agent.Command, Parallel: agent.Parallel}
	if agent.Run != nil {
		subject.Run = func(ctx context.Context, s agentsuite.Settings) error { return agent.Run(ctx, AgentSettings(s)) }
	}
	result, err := agentsuite.Run(ctx, subject, runner.Config(cfg))
	return Result(result), err
}

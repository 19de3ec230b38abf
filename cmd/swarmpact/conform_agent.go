package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func conformAgentCommand() *cobra.Command {
	var agent conformance.Agent
	cmd := &cobra.Command{
		Use:   "conform-agent [flags] -- COMMAND...",
		Short: "Test an agent against a scripted controller",
		Long: `Test an agent against a scripted controller on loopback. Each check starts a new copy of the command,
with these variables in its environment, and kills it afterwards:

  SWARMPACT_URL, SWARMPACT_NODE_ID, SWARMPACT_NODE_TOKEN, SWARMPACT_HANDLER_URL
  SWARMPACT_OBSERVATION_INTERVAL_MS, SWARMPACT_SAMPLE_INTERVAL_MS
  SWARMPACT_REQUEST_TIMEOUT_MS, SWARMPACT_MAX_BACKOFF_MS

The checks tell the agent to run serveZoneServiceUpdate. Replace that action's handler with one that GETs
SWARMPACT_HANDLER_URL/ACTION_ID without a timeout, gives the body as its output, and fails unless the
status is 200.

` + exitStatusHelp,
		Example: `  swarmpact conform-agent -- node agent.js
  swarmpact conform-agent --filter '^actions/' --parallel 1 -- ./agent`,
		Args: commandArgs("agent"),
	}
	cmd.Flags().IntVar(&agent.Parallel, "parallel", 16, "run up to `N` checks at once, each with its own copy of the agent")
	return withSuite(cmd, 20*time.Second, "request", func(ctx context.Context, args []string, config conformance.Config) (conformance.Result, error) {
		if agent.Parallel < 1 {
			return conformance.Result{}, misuse(cmd, "--parallel must be at least 1")
		}
		agent.Command = args
		return conformance.RunAgent(ctx, agent, config)
	})
}

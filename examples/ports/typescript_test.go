// Package ports_test runs the conformance suites against the ports in this folder.
package ports_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

var typescript = flag.Bool("typescript", false, "test the TypeScript port, which must have been built")

const agentScript = "typescript/dist/demo-agent.js"

func needTypeScript(t *testing.T) {
	if !*typescript {
		t.Skip("needs Node: run npm ci and npm run build in typescript/, then pass -typescript")
	}
}

// Unsupported is not enough: the port must pass each vector of its three ops, for every kind on the wire.
func TestTypeScriptPort(t *testing.T) {
	needTypeScript(t)
	result, err := conformance.RunVectors(t.Context(), []string{"node", "typescript/dist/adapter.js"}, conformance.Config{Timeout: time.Minute, Output: t.Output()})
	require.NoError(t, err)
	require.True(t, result.OK)

	vectors, err := conformance.Vectors()
	require.NoError(t, err)
	for _, v := range vectors {
		if slices.Contains(result.Unsupported, v.ID) {
			var request struct{ Op, Kind string }
			require.NoError(t, json.Unmarshal(v.Request(), &request))
			require.True(t, !slices.Contains([]string{"validate", "digest", "fresh"}, request.Op) || request.Kind == "service-descriptor", v.ID)
		}
	}
}

func TestTypeScriptAgentConforms(t *testing.T) {
	needTypeScript(t)
	result, err := conformance.RunAgent(t.Context(), conformance.Agent{Command: []string{"node", agentScript}}, conformance.Config{Strict: true, Output: t.Output()})
	require.NoError(t, err)
	require.True(t, result.OK)
}

func TestOurControllerAcceptsTheTypeScriptAgent(t *testing.T) {
	needTypeScript(t)
	var accepted, rejected atomic.Int64
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{Controller: controller.Config{
		OnObservation: func(_ controller.Identity, outcome controller.ObservationOutcome) {
			if outcome.Code != "" {
				rejected.Add(1)
			} else if !outcome.Replay {
				accepted.Add(1)
			}
		},
	}})
	defer server.Close()
	server.DropNext("", 2)
	node := fleet.Nodes()[0]
	for _, name := range []contract.NodeActionName{contract.NodeActionNameReboot, contract.NodeActionNameServeZoneServiceUpdate} {
		_, err := server.Controller.Enqueue(t.Context(), node.Identity, name, controller.EnqueueOptions{})
		require.NoError(t, err)
	}

	agent := exec.CommandContext(t.Context(), "node", agentScript)
	agent.Stderr = t.Output()
	agent.Env = append(os.Environ(), "SWARMPACT_URL="+server.URL, "SWARMPACT_NODE_ID="+node.NodeID, "SWARMPACT_NODE_TOKEN="+node.Token.Reveal(),
		"SWARMPACT_OBSERVATION_INTERVAL_MS=50", "SWARMPACT_SAMPLE_INTERVAL_MS=50")
	require.NoError(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() }) // the test's context kills it

	require.Eventually(t, func() bool {
		actions, _ := server.Controller.Actions(t.Context(), node.Identity)
		ended := func(status contract.NodeActionStatus, text string) bool {
			return slices.ContainsFunc(actions, func(a contract.NodeAction) bool { return a.Status == status && a.ResultText == text })
		}
		return accepted.Load() >= 3 && ended(contract.NodeActionStatusFailed, "no handler for reboot") && ended(contract.NodeActionStatusSucceeded, "nothing to update")
	}, time.Minute, 20*time.Millisecond)
	require.Zero(t, rejected.Load())
}

package conformance_test

import (
	"context"
	"flag"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func TestOurControllerPassesTwiceInARow(t *testing.T) {
	t.Parallel()
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{
		Controller: controller.Config{FreshFor: time.Hour},
		Handler:    controller.HandlerConfig{MaxBodyBytes: 1 << 20},
	})
	defer server.Close()
	require.NoError(t, fleet.Report(t.Context(), server.Controller))
	before, err := server.Controller.TargetSet(t.Context(), fleet.ClusterID())
	require.NoError(t, err)
	node := fleet.Add(contract.SwarmRoleWorker)
	queued, err := server.Controller.Enqueue(t.Context(), node.Identity, contract.NodeActionNameReboot, controller.EnqueueOptions{})
	require.NoError(t, err)

	subject := conformance.Controller{URL: server.URL, NodeID: node.NodeID, Token: node.Token, Enqueue: func(ctx context.Context) error {
		_, err := server.Controller.Enqueue(ctx, node.Identity, contract.NodeActionNameServeZoneServiceUpdate, controller.EnqueueOptions{})
		return err
	}}
	for range 2 {
		result, err := conformance.RunController(t.Context(), subject, conformance.Config{Strict: true, Output: t.Output()})
		require.NoError(t, err)
		require.True(t, result.OK)
	}

	after, err := server.Controller.TargetSet(t.Context(), fleet.ClusterID())
	require.NoError(t, err)
	require.Equal(t, contract.TargetSetStateReady, after.State)
	require.Equal(t, before.Generation, after.Generation, "the rest of the cluster is not disturbed")
	actions, err := server.Controller.Actions(t.Context(), node.Identity)
	require.NoError(t, err)
	unfinished := slices.DeleteFunc(actions, func(a contract.NodeAction) bool { return a.FinishedAt != nil })
	require.Equal(t, []contract.NodeAction{queued}, unfinished)
}

var wholeAgentSuite = flag.Bool("whole-agent-suite", false, "run every check of the agent in real time, which takes half a minute")

// Package agentsuite runs every check against this agent on a fake clock.
func TestOurAgentPasses(t *testing.T) {
	t.Parallel()
	cfg := conformance.Config{Strict: true, Output: t.Output()}
	if !*wholeAgentSuite {
		cfg.Filter = regexp.MustCompile("^reports/(redirect|lost-reply)|^actions/(one-at-a-time|handler-output)|^heartbeat/redirect-307")
	}
	result, err := conformance.RunAgent(t.Context(), conformance.Agent{Run: runAgent}, cfg)
	require.NoError(t, err)
	require.True(t, result.OK)
}

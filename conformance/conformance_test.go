package conformance_test

import (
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

	for range 2 {
		result, err := conformance.RunController(t.Context(),
			conformance.Controller{URL: server.URL, NodeID: node.NodeID, Token: node.Token}, conformance.Config{Output: t.Output()})
		require.NoError(t, err)
		require.True(t, result.OK)
		require.Empty(t, result.Unsupported)
	}

	after, err := server.Controller.TargetSet(t.Context(), fleet.ClusterID())
	require.NoError(t, err)
	require.Equal(t, contract.TargetSetStateReady, after.State)
	require.Equal(t, before.Generation, after.Generation, "the rest of the cluster is not disturbed")
	actions, err := server.Controller.Actions(t.Context(), node.Identity)
	require.NoError(t, err)
	require.Equal(t, []contract.NodeAction{queued}, actions)
}

func TestOurControllerPassesWithGenerationsFromTheClock(t *testing.T) {
	t.Parallel()
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{Controller: controller.Config{GenerationFromClock: true}})
	defer server.Close()
	node := fleet.Nodes()[0]
	result, err := conformance.RunController(t.Context(),
		conformance.Controller{URL: server.URL, NodeID: node.NodeID, Token: node.Token}, conformance.Config{Output: t.Output()})
	require.NoError(t, err)
	require.True(t, result.OK)
	require.Empty(t, result.Unsupported)
}

func TestOurAgentPasses(t *testing.T) {
	t.Parallel()
	result, err := conformance.RunAgent(t.Context(), conformance.Agent{Run: runAgent}, conformance.Config{Output: t.Output()})
	require.NoError(t, err)
	require.True(t, result.OK)
	require.Empty(t, result.Unsupported)
}

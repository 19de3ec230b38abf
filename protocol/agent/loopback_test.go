package agent_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, 5*time.Millisecond, "waiting for "+what)
}

// observeLoneManager has a name with characters that JSON encoders escape in different ways.
func observeLoneManager(context.Context) (contract.ObservationV2, error) {
	snapshot, err := digest.SealManagerSnapshot("swarm", []contract.SnapshotNode{{
		SwarmNodeID: "swarm-1", NodeName: "<é&\u2028>", Platform: "linux/amd64", Role: "manager", Availability: "active", State: "ready",
		ManagerStatus: &contract.ManagerStatus{Leader: true, Reachability: "reachable"},
	}})
	return contract.NewObservationV2Manager("swarm", "swarm-1", &snapshot), err
}

func TestAgentAgainstTheRealHandler(t *testing.T) {
	server, node := serveOneNode()
	defer server.Close()
	ctx, c := t.Context(), server.Controller
	for _, name := range []contract.NodeActionName{"reboot", "systemUpgrade", "serveZoneServiceUpdate"} {
		_, err := c.Enqueue(ctx, node.Identity, name, controller.EnqueueOptions{ID: string(name)})
		require.NoError(t, err)
	}
	_, err := c.Cancel(ctx, node.Identity, "reboot")
	require.NoError(t, err)

	server.DropNext(contract.ActionResultEndpoint, 1) // its post takes effect, but is not answered

	var runs atomic.Int64
	var outcomes list[agent.ObservationOutcome]
	var actions list[agent.ActionOutcome]
	noisy := func(context.Context, contract.NodeAction) (string, error) {
		runs.Add(1)
		return strings.Repeat("\x00\xff", 50000), nil
	}
	_, stop := start(t, agent.Config{
		Client:  clientOf(server, node),
		Observe: observeLoneManager, ObservationInterval: 20 * time.Millisecond,
		Sample: sampleIdle, SampleInterval: 10 * time.Millisecond,
		Actions:       handlers{"reboot": noisy, "systemUpgrade": noisy},
		OnObservation: outcomes.add, OnAction: actions.add,
	})
	defer stop()
	eventually(t, "three receipts", func() bool {
		all := outcomes.all()
		return len(all) > 0 && all[len(all)-1].Receipt.ObservationSequence >= 3
	})
	set, err := c.TargetSet(ctx, node.ClusterID)
	require.NoError(t, err)
	assert.Equal(t, []contract.Target{{
		CloudlyNodeID: node.NodeID, SwarmClusterID: "swarm", SwarmNodeID: "swarm-1", NodeName: "<é&\u2028>", Platform: "linux/amd64",
	}}, set.Targets)

	eventually(t, "two results", func() bool { return len(actions.all()) >= 2 })
	stored, err := c.Actions(ctx, node.Identity)
	require.NoError(t, err)
	byID := map[string]contract.NodeAction{}
	for _, action := range stored {
		byID[action.ID] = action
	}
	assert.EqualValues(t, "succeeded", byID["systemUpgrade"].Status)
	assert.Equal(t, contract.MaxTextLength, utf8.RuneCountInString(byID["systemUpgrade"].ResultText))
	assert.EqualValues(t, "failed", byID["serveZoneServiceUpdate"].Status)
	assert.Contains(t, byID["serveZoneServiceUpdate"].ResultText, "no handler")

	// A controller that has lost the node's state gets a new session.
	_, err = c.Forget(ctx, node.Identity)
	require.NoError(t, err)
	eventually(t, "a new session", func() bool {
		all := outcomes.all()
		last := all[len(all)-1].Receipt
		return last.State == contract.ReceiptStateAccepted && last.ReporterSessionID != all[0].Receipt.ReporterSessionID
	})
	stop()
	assert.EqualValues(t, 1, runs.Load())
}

func TestClientAgainstTheRealHandler(t *testing.T) {
	server, node := serveOneNode()
	defer server.Close()
	cfg := clientOf(server, node)
	client, err := agent.NewClient(cfg)
	require.NoError(t, err)
	now := contract.MillisOf(time.Now())

	v1, err := client.SendObservationV1(t.Context(), contract.NewObservationV1NotMember().Stamped("s", 1, now))
	require.NoError(t, err)
	assert.Equal(t, contract.ObservationV1Response{Accepted: true, AcceptedSequence: new(int64(1)), TargetGeneration: v1.TargetGeneration}, v1)
	assert.Positive(t, *v1.TargetGeneration)
	v2, err := client.SendObservationV2(t.Context(), contract.NewObservationV2NotMember().Stamped("s", 3, now+1))
	require.NoError(t, err)
	assert.Equal(t, contract.RejectionCodeSequenceGap, v2.Code)
	result, err := client.SendActionResult(t.Context(), "unknown", contract.NodeActionStatusRunning, "")
	require.NoError(t, err)
	assert.False(t, result.Accepted)

	cfg.Token = contract.NewSecret(token)
	stranger, err := agent.NewClient(cfg)
	require.NoError(t, err)
	for _, call := range endpoints {
		requireStatus(t, call(t.Context(), stranger), 401)
	}
}

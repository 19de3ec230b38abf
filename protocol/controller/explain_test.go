package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func explain(t *testing.T, c *controller.Controller) controller.Explanation {
	t.Helper()
	e, err := c.Explain(t.Context(), "prod")
	require.NoError(t, err)
	require.Equal(t, read(t, c), e.TargetSet)
	return e
}

func TestExplainVotesAndExclusions(t *testing.T) {
	var at clock
	c := newController(t, controller.Config{Now: at.now})
	drained, down, odd := listed("m3"), listed("w1"), listed("w2")
	drained.Availability, drained.State, down.State, odd.Platform = "drain", "down", "down", "unknown/unknown"
	nodes := []contract.SnapshotNode{listed("m1"), listed("m2"), drained, down, odd, listed("w3")}
	agreed, dissent := manager(t, "m1", nodes...), manager(t, "m3", nodes[:3]...)

	accept(t, c, node("expired"), worker("w3").Stamped("s", 1, epoch))
	at.advance(time.Hour)
	now := at.millis()
	accept(t, c, node("n3"), dissent.Stamped("s", 1, now-5))
	accept(t, c, node("n2"), manager(t, "m2", nodes...).Stamped("s", 1, now))
	require.Empty(t, explain(t, c).Excluded, "nothing is agreed yet")
	accept(t, c, node("n1"), agreed.Stamped("s", 1, now))

	require.Equal(t, controller.Explanation{
		TargetSet: read(t, c),
		At:        now,
		Nodes: []controller.NodeSummary{
			{NodeID: "expired", State: "member", SwarmNodeID: "w3", AcceptedAt: epoch, ExpiresAt: epoch + 300_000},
			{NodeID: "n1", State: "member", SwarmNodeID: "m1", AcceptedAt: now, ExpiresAt: now + 300_000, Fresh: true},
			{NodeID: "n2", State: "member", SwarmNodeID: "m2", AcceptedAt: now, ExpiresAt: now + 300_000, Fresh: true},
			{NodeID: "n3", State: "member", SwarmNodeID: "m3", AcceptedAt: now, ExpiresAt: now + 299_995, Fresh: true},
		},
		Swarms: map[string][]string{"swarm": {"n1", "n2", "n3"}},
		Votes: []controller.Vote{
			{SnapshotDigest: agreed.ManagerSnapshot.SnapshotDigest, ManagerCount: 3, NodeIDs: []string{"n1", "n2"}, Agreed: true},
			{SnapshotDigest: dissent.ManagerSnapshot.SnapshotDigest, ManagerCount: 3, NodeIDs: []string{"n3"}},
		},
		Excluded: []controller.Exclusion{
			{Node: drained, Reason: "not-active"},
			{Node: down, Reason: "not-ready"},
			{Node: odd, Reason: "unknown-platform"},
			{Node: listed("w3"), Reason: "no-fresh-report"},
		},
	}, explain(t, c))
}

func TestExplainConflicts(t *testing.T) {
	var at clock
	c := newController(t, controller.Config{Now: at.now})
	for nodeID, o := range map[string]contract.ObservationV2{
		"a": worker("w1"), "b": worker("w1"), "c": worker("w2"), "d": contract.NewObservationV2NotMember(), "e": contract.NewObservationV2NotMember(),
		"f": manager(t, "m1", listed("m1")), "g": contract.NewObservationV2Manager("other", "m2", nil),
	} {
		accept(t, c, node(nodeID), o.Stamped("s", 1, epoch))
	}
	e := explain(t, c)
	require.Equal(t, contract.UnavailableReasonIdentityConflict, e.TargetSet.Reason)
	require.Equal(t, map[string][]string{"w1": {"a", "b"}}, e.SharedSwarmNodeIDs)
	require.Equal(t, map[string][]string{"swarm": {"f"}, "other": {"g"}}, e.Swarms)
}

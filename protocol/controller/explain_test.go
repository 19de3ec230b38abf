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
	c := newController(t, controller.Config{Now: at.Now})
	drained, down, odd := listed("m3"), listed("w1"), listed("w2")
	drained.Availability, drained.State, down.State, odd.Platform = "drain", "down", "down", "unknown/unknown"
	nodes := []contract.SnapshotNode{listed("m1"), listed("m2"), drained, down, odd, listed("w3")}
	agreed, dissent := manager(t, "m1", nodes...), manager(t, "m3", nodes[:3]...)

	accept(t, c, node("expired"), worker("w3").Stamped("s", 1, epoch))
	at.Advance(time.Hour)
	now := at.millis()
	accept(t, c, node("n3"), dissent.Stamped("s", 1, now-5))
	accept(t, c, node("n2"), manager(t, "m2", nodes...).Stamped("s", 1, now))
	require.Empty(t, explain(t, c).Excluded, "nothing is agreed yet")
	accept(t, c, node("n1"), agreed.Stamped("s", 1, now))

	require.Equal(t, controller.Explanation{
		TargetSet: read(t, c),
		At:        now,
		Nodes: []controller.NodeSummary{
			{NodeID: "expired", State: "member", SwarmNodeID: "w3", AcceptedAt: epoch, ExpiresAt: epoch + 300_000, SchemaVersion: 2},
			{NodeID: "n1", State: "member", SwarmNodeID: "m1", AcceptedAt: now, ExpiresAt: now + 300_000, Fresh: true, SchemaVersion: 2},
			{NodeID: "n2", State: "member", SwarmNodeID: "m2", AcceptedAt: now, ExpiresAt: now + 300_000, Fresh: true, SchemaVersion: 2},
			{NodeID: "n3", State: "member", SwarmNodeID: "m3", AcceptedAt: now, ExpiresAt: now + 299_995, Fresh: true, SchemaVersion: 2, ClockOffsetMillis: -5},
		},
		Swarms: map[string][]string{"swarm": {"n1", "n2", "n3"}},
		Votes: []controller.Vote{
			{SnapshotDigest: agreed.ManagerSnapshot.SnapshotDigest, ManagerCount: 3, NodeIDs: []string{"n1", "n2"}, Agreed: true},
			{SnapshotDigest: dissent.ManagerSnapshot.SnapshotDigest, ManagerCount: 3, NodeIDs: []string{"n3"}},
		},
		Snapshot: agreed.ManagerSnapshot,
		Excluded: []controller.Exclusion{
			{Node: drained, Reason: "not-active", NodeID: "n3"},
			{Node: down, Reason: "not-ready"},
			{Node: odd, Reason: "unknown-platform"},
		},
		Awaited: []controller.Exclusion{{Node: listed("w3"), Reason: "no-fresh-report", NodeID: "expired"}},
	}, explain(t, c))
}

func TestExplainNodesThatReportButDoNotCount(t *testing.T) {
	var at clock
	outcomes := map[string]controller.ObservationOutcome{}
	c := newController(t, controller.Config{Now: at.Now, FreshFor: time.Minute, OnObservation: func(id controller.Identity, o controller.ObservationOutcome) {
		outcomes[id.NodeID] = o
	}})
	nodes := []contract.SnapshotNode{listed("m1"), listed("m2"), listed("m3"), listed("w1"), listed("w2")}
	for _, id := range []string{"m1", "m2", "m3"} {
		accept(t, c, node(id), manager(t, id, nodes...).Stamped("s", 1, epoch))
	}
	accept(t, c, node("left"), worker("w1").Stamped("s", 1, epoch))
	at.Advance(time.Second)
	accept(t, c, node("left"), contract.NewObservationV2NotMember().Stamped("s", 2, at.millis()))
	accept(t, c, node("slow"), worker("w2").Stamped("s", 1, at.millis()-90_000))
	accept(t, c, node("m3"), contract.NewObservationV2Unknown("docker-unavailable").Stamped("s", 2, at.millis()-1))
	response, err := c.SubmitObservationV1(t.Context(), node("m3"), contract.NewObservationV1Unknown("query-failed").Stamped("s", 3, at.millis()))
	require.NoError(t, err)
	require.True(t, response.Accepted)

	e := explain(t, c)
	require.Equal(t, []controller.Exclusion{
		{Node: listed("m3"), Reason: "state-unknown", NodeID: "m3"},
		{Node: listed("w1"), Reason: "not-member", NodeID: "left"},
	}, e.Excluded)
	require.Equal(t, []controller.Exclusion{{Node: listed("w2"), Reason: "no-fresh-report", NodeID: "slow"}}, e.Awaited)
	require.Equal(t, []controller.NodeSummary{
		{NodeID: "m3", State: "unknown", Reason: "query-failed", SchemaVersion: 1, AcceptedAt: epoch + 1000, ExpiresAt: epoch + 61_000, Fresh: true},
		{NodeID: "slow", State: "member", SwarmNodeID: "w2", SchemaVersion: 2, AcceptedAt: epoch + 1000, ExpiresAt: epoch - 29_000, ClockOffsetMillis: -90_000},
	}, e.Nodes[3:])
	require.Equal(t, -90*time.Second, outcomes["slow"].ClockOffset)
	require.EqualValues(t, "query-failed", outcomes["m3"].Report.Reason)
	require.Equal(t, 1, outcomes["m3"].Report.SchemaVersion)
}

func TestExplanationSharesNothingWithTheClusterState(t *testing.T) {
	report, err := controller.NewReport(manager(t, "m1", listed("m1")).Stamped("s", 1, epoch))
	require.NoError(t, err)
	e, err := controller.Explain(controller.ClusterState{ClusterID: "prod", Nodes: map[string]controller.NodeState{"n1": {Report: report, AcceptedAt: epoch}}}, epoch.Time())
	require.NoError(t, err)
	e.Snapshot.Nodes[0].NodeName, e.Snapshot.Nodes[0].ManagerStatus.Leader = "changed", false
	require.Equal(t, listed("m1"), report.Snapshot.Nodes[0])
}

func TestExplainConflicts(t *testing.T) {
	var at clock
	c := newController(t, controller.Config{Now: at.Now})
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

package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

func nodes(t *testing.T, c *controller.Controller) []contract.ClusterNode {
	t.Helper()
	list, err := c.Nodes(t.Context(), "prod")
	require.NoError(t, err)
	for _, n := range list {
		require.NoError(t, validate.Check(n))
	}
	return list
}

var readings = contract.NodeMetrics{CPUUsagePercent: 12.5, ContainerCount: 3, Timestamp: 5}

func runtimeInfo(nodeID string) contract.NodeRuntimeInfo {
	return contract.NodeRuntimeInfo{
		Runtime: "spark", NodeID: nodeID, Platform: "linux", Arch: "amd64", SparkVersion: "1.2.3", CloudlyConnectionStatus: "connected",
		ServeZoneServices: []contract.ServeZoneServiceRuntimeInfo{{Name: "web", RunningTaskCount: new(int64(0))}},
	}
}

func heartbeat(ctx context.Context, c *controller.Controller, nodeID string) error {
	return c.SubmitHeartbeat(ctx, node(nodeID), readings, runtimeInfo(nodeID))
}

func TestNodesSurviveARestart(t *testing.T) {
	d := newFixture(t, controller.Config{})
	require.Empty(t, nodes(t, d.Controller))
	require.NoError(t, errorOf(d.Enroll(t.Context(), node("n1"), controller.EnrollOptions{NodeType: "container", BaremetalID: "rack 7"})))
	require.NoError(t, errorOf(d.Enroll(t.Context(), controller.Identity{ClusterID: "other", NodeID: "n2"}, vm)))
	want := contract.ClusterNode{ID: "n1", Data: contract.ClusterNodeData{
		ClusterID: "prod", BaremetalID: "rack 7", NodeType: "container", Status: "initializing", Role: "worker", JoinedAt: epoch,
		SSHKeys: []contract.SSHKey{}, RequiredDebianPackages: []string{},
	}}
	require.Equal(t, []contract.ClusterNode{want}, nodes(t, d.Controller))

	d.Advance(time.Second)
	accept(t, d.Controller, node("n1"), manager(t, "m1", listed("m1")).Stamped("s", 1, d.millis()))
	accept(t, d.Controller, node("stranger"), worker("w1").Stamped("s", 1, d.millis()))
	d.Advance(time.Second)
	require.NoError(t, heartbeat(t.Context(), d.Controller, "n1"))
	want.Data.Status, want.Data.Role, want.Data.SwarmNodeID, want.Data.LastHealthCheck = "online", "master", "m1", epoch+2000
	want.Data.Metrics, want.Data.SparkRuntimeInfo = &readings, new(runtimeInfo("n1"))
	require.Equal(t, []contract.ClusterNode{want}, nodes(t, newController(t, controller.Config{Store: d.store, Now: d.Now})))
}

func TestStatusAndRole(t *testing.T) {
	d := newFixture(t, controller.Config{})
	report := func(nodeID string, o contract.ObservationV2) {
		d.Advance(time.Millisecond)
		accept(t, d.Controller, node(nodeID), o.Stamped(fmt.Sprint(d.millis()), 1, d.millis()))
	}
	expect := func(why string, want ...string) {
		t.Helper()
		var got []string
		for _, n := range nodes(t, d.Controller) {
			got = append(got, fmt.Sprint(n.Data.Status, " ", n.Data.Role))
		}
		require.Equal(t, want, got, why)
	}
	for _, nodeID := range []string{"c", "b", "a"} {
		enroll(t, d.Controller, nodeID)
	}
	m1, m2, w1 := listed("m1"), listed("m2"), listed("w1")

	report("a", contract.NewObservationV2Manager("swarm", "m1", nil))
	require.NoError(t, heartbeat(t.Context(), d.Controller, "c"))
	expect("before any node list", "online master", "initializing worker", "online worker")

	report("b", manager(t, "m2", m1, m2, w1))
	report("c", worker("w1"))
	w1.Availability = contract.AvailabilityDrain
	report("a", manager(t, "m1", m1, m2, w1))
	expect("only the latest list has the drain", "online master", "online master", "maintenance worker")

	report("b", contract.NewObservationV2Unknown("query-failed"))
	w1.State = contract.SwarmNodeStateDown
	report("a", manager(t, "m1", m1, m2, w1))
	expect("a manager cannot tell its state, and the worker is down", "online master", "online master", "offline worker")

	report("b", contract.NewObservationV2NotMember())
	report("c", contract.NewObservationV2NotMember())
	require.NoError(t, d.RevokeTokens(t.Context(), node("c")))
	expect("two have left, and one is revoked", "online master", "online worker", "offline worker")

	d.Advance(5 * time.Minute)
	expect("all are silent", "offline master", "offline worker", "offline worker")
}

func TestAManagerKeepsItsRoleWhileItCannotTellItsState(t *testing.T) {
	d := newFixture(t, controller.Config{})
	enroll(t, d.Controller, "n1")
	unknown := contract.NewObservationV2Unknown("query-failed") // as when the swarm has lost its quorum
	for i, step := range []struct {
		observation contract.ObservationV2
		role        contract.NodeRole
	}{
		{manager(t, "m1", listed("m1")), "master"}, {unknown, "master"}, {unknown, "master"}, {worker("m1"), "worker"}, {unknown, "worker"},
	} {
		d.Advance(time.Second)
		accept(t, d.Controller, node("n1"), step.observation.Stamped("s", int64(i+1), d.millis()))
		require.Equal(t, step.role, nodes(t, d.Controller)[0].Data.Role, i)
	}
}

func TestAHugeRuntimeInfoIsNotStored(t *testing.T) {
	d := newFixture(t, controller.Config{})
	enroll(t, d.Controller, "n1")
	info := runtimeInfo("n1")
	info.ServeZoneServices[0].Error = strings.Repeat("x", 60_000)
	for services, kept := range map[int]bool{4: true, 5: false} {
		info.ServeZoneServices = slices.Repeat(info.ServeZoneServices[:1], services)
		require.NoError(t, d.SubmitHeartbeat(t.Context(), node("n1"), readings, info))
		data := nodes(t, d.Controller)[0].Data
		require.Equal(t, &readings, data.Metrics)
		require.Equal(t, kept, data.SparkRuntimeInfo != nil, services)
	}
}

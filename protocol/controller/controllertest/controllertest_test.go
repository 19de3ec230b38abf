package controllertest_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/validate"
)

func TestFleet(t *testing.T) {
	var clock controllertest.Clock
	require.Equal(t, time.Date(2027, time.January, 15, 8, 0, 0, 0, time.UTC), clock.Now())
	fleet := controllertest.NewFleet(controllertest.FleetConfig{ClusterID: "lab", Managers: 3, Workers: 2, Now: clock.Now})
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore(), Now: clock.Now})
	require.NoError(t, err)
	report := func() controller.Explanation {
		t.Helper()
		require.NoError(t, fleet.Report(t.Context(), c))
		explanation, err := c.Explain(t.Context(), "lab")
		require.NoError(t, err)
		return explanation
	}
	excluded := func() map[string]string {
		reasons := map[string]string{}
		for _, e := range report().Excluded {
			reasons[e.Node.SwarmNodeID] = string(e.Reason)
		}
		return reasons
	}
	nodes := fleet.Nodes()
	require.Len(t, report().TargetSet.Targets, 5)

	nodes[0].Lose()
	nodes[3].Drain()
	require.Equal(t, map[string]string{nodes[0].SwarmNodeID: "not-ready", nodes[3].SwarmNodeID: "not-active"}, excluded())
	seen, err := nodes[2].Observe(t.Context())
	require.NoError(t, err)
	require.Equal(t, &contract.ManagerStatus{Reachability: "unreachable"}, seen.ManagerSnapshot.Nodes[0].ManagerStatus)
	require.True(t, seen.ManagerSnapshot.Nodes[1].ManagerStatus.Leader)

	nodes[1].Lose()
	clock.Advance(5*time.Minute + time.Second)
	require.EqualValues(t, "no-manager-consensus", report().TargetSet.Reason)
	require.EqualValues(t, "unknown", nodes[2].Next().State, "one manager of three has no quorum")

	for _, n := range nodes {
		n.Restore()
	}
	_, err = c.Forget(t.Context(), nodes[4].Identity)
	require.NoError(t, err)
	fleet.Add(contract.SwarmRoleManager)
	require.Len(t, report().TargetSet.Targets, 6, "nodes that were forgotten or skipped a sequence number start new sessions")

	clock.Advance(-time.Hour)
	require.ErrorContains(t, fleet.Report(t.Context(), c), "observation-from-future")
}

func TestServer(t *testing.T) {
	var clock controllertest.Clock
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Now: clock.Now})
	var replays []bool
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{Controller: controller.Config{
		OnObservation: func(_ controller.Identity, outcome controller.ObservationOutcome) {
			replays = append(replays, outcome.Replay)
		},
	}})
	defer server.Close()
	node := fleet.Add(contract.SwarmRoleManager)
	body := node.Body(node.Next())
	post := func() (status int, reply []byte) {
		response, err := http.Post(server.URL+contract.ObservationV2Endpoint, "application/json", bytes.NewReader(body))
		if err != nil {
			return 0, nil
		}
		defer response.Body.Close()
		reply, err = io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, reply
	}

	server.FailNext(contract.MetricsSampleEndpoint, 1, 500)
	server.FailNext("", 2, 429)
	server.DropNext(contract.ObservationV2Endpoint, 1)
	var reply []byte
	for i, want := range []int{429, 429, 0, 200} {
		var status int
		status, reply = post()
		require.Equal(t, want, status)
		recorded := server.Requests()
		require.Len(t, recorded, i+1)
		require.Equal(t, want, recorded[i].Status)
		require.Equal(t, body, recorded[i].Body)
	}
	require.Equal(t, []bool{false, true}, replays, "only the dropped request and the last reached the controller")
	require.Equal(t, reply, server.Requests()[2].Reply)
	receipt, err := validate.Parse[contract.ObservationV2Response](reply)
	require.NoError(t, err)
	require.Equal(t, contract.MillisOf(clock.Now()), receipt.AcceptedAt)
}

func TestWrongSetupPanics(t *testing.T) {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{})
	require.Panics(t, func() { fleet.Add("leader") })
	require.Panics(t, func() { controllertest.NewFleet(controllertest.FleetConfig{ClusterID: "a b", Workers: 1}) })
	require.Panics(t, func() {
		controllertest.NewServer(fleet, controllertest.ServerConfig{Controller: controller.Config{FreshFor: -1}})
	})
	require.Panics(t, func() { new(controllertest.Server).FailNext("", 1, 200) })
}

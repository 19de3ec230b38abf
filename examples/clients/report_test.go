package clients_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/examples/clients"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const node, token = "node-1", "a-long-random-token"

func start(t *testing.T) (*controller.Controller, *clients.ClientWithResponses) {
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	require.NoError(t, err)
	tokens := controller.NewTokenAuthenticator()
	require.NoError(t, tokens.Add(controller.Identity{ClusterID: "prod", NodeID: node}, contract.NewSecret(token)))
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := clients.NewClientWithResponses(server.URL)
	require.NoError(t, err)
	return c, client
}

func TestReportsGetReceiptsOfTheRightVariant(t *testing.T) {
	_, client := start(t)
	report := func(sequence int64) any {
		request := clients.ObservationV2Request{NodeId: node, NodeToken: token}
		require.NoError(t, request.Observation.FromObservationV2MemberWithoutControlAvailable(clients.ObservationV2MemberWithoutControlAvailable{
			SchemaVersion: 2, State: "member", LocalSwarmNodeId: "swarm-node-1",
			ReporterSessionId: "session-1", ObservationSequence: sequence, ObservedAt: time.Now().UnixMilli(),
		}))
		response, err := client.PostObservationV2WithResponse(t.Context(), request)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode(), string(response.Body))
		receipt, err := response.JSON200.ValueByDiscriminator()
		require.NoError(t, err)
		return receipt
	}
	require.EqualValues(t, 1, report(1).(clients.ObservationV2ResponseAccepted).ObservationSequence)
	require.EqualValues(t, "sequence-gap", report(3).(clients.ObservationV2ResponseRejected).Code)
}

func TestASampleFetchesAnActionAndAResultClaimsIt(t *testing.T) {
	c, client := start(t)
	queued, err := c.Enqueue(t.Context(), controller.Identity{ClusterID: "prod", NodeID: node}, contract.NodeActionNameReboot, controller.EnqueueOptions{})
	require.NoError(t, err)

	sample := clients.NodeMetricsSample{Timestamp: time.Now().UnixMilli(), CpuUsagePercent: 12.5, MemoryUsedMB: 16777217}
	require.IsType(t, float64(0), sample.MemoryUsedMB)
	reply, err := client.PostMetricsSampleWithResponse(t.Context(), clients.MetricsSampleRequest{NodeId: node, NodeToken: token, Sample: sample})
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.StatusCode(), string(reply.Body))
	action := (*reply.JSON200.PendingActions)[0]
	require.Equal(t, int64(queued.RequestedAt), action.RequestedAt)

	claim, err := client.PostActionResultWithResponse(t.Context(), clients.ActionResultRequest{NodeId: node, NodeToken: token, ActionId: action.Id, Status: "running"})
	require.NoError(t, err)
	require.True(t, claim.JSON200.Accepted)
}

package agent_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Three agents with one id have all seen the action before any of them claims it, and it ends only when
// every claim has been answered.
func TestClonesRunAnActionOnce(t *testing.T) {
	server, node := serveOneNode()
	t.Cleanup(server.Close)
	_, err := server.Controller.Enqueue(t.Context(), node.Identity, "reboot", controller.EnqueueOptions{})
	require.NoError(t, err)
	network := new(http.Transport)
	t.Cleanup(network.CloseIdleConnections)

	var seen, answered sync.WaitGroup
	seen.Add(3)
	answered.Add(3)
	var runs atomic.Int32
	var outcomes list[agent.ActionOutcome]
	for range 3 {
		var claimed atomic.Bool
		client := clientOf(server, node)
		client.Transport = transport(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == contract.ActionResultEndpoint && !claimed.Swap(true) {
				defer answered.Done()
				seen.Done()
				seen.Wait()
			}
			return network.RoundTrip(r)
		})
		start(t, agent.Config{Client: client, Sample: sampleIdle, OnAction: outcomes.add, Actions: handlers{
			"reboot": func(context.Context, contract.NodeAction) (string, error) {
				runs.Add(1)
				answered.Wait()
				return "", nil
			},
		}})
	}
	eventually(t, "three outcomes", func() bool { return len(outcomes.all()) >= 3 })
	assert.EqualValues(t, 1, runs.Load())
}

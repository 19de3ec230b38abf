package simulation

import (
	"context"
	"flag"
	"math/bits"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

var churnSwarms = flag.Uint64("churn.swarms", 12, "how many swarms each churn figure averages")

// Managers vote on whole listings. In a swarm that keeps changing, three that report on their own schedules
// often hold three different listings. Triggers make them report each change together.
func TestTriggersKeepConsensusDuringChurn(t *testing.T) {
	for name, gap := range map[string]func(*rand.Rand) time.Duration{
		"a change every 5 s":              func(*rand.Rand) time.Duration { return 5 * time.Second },
		"at random, 5 s apart on average": func(r *rand.Rand) time.Duration { return time.Duration(r.ExpFloat64() * float64(5*time.Second)) },
	} {
		scheduled, triggered := churnPercent(t, gap, false), churnPercent(t, gap, true)
		t.Logf("%s: no consensus %.1f%% of the time on the schedule alone, %.2f%% with triggers", name, scheduled, triggered)
		assert.Greater(t, scheduled, 5.0, "%s: without the problem, the run proves nothing", name)
		assert.Less(t, triggered, 2.0, name)
	}
}

// churnPercent returns the share of time without consensus. It averages many swarms, since the result for
// one depends on the moments at which its managers happen to report.
func churnPercent(t *testing.T, gap func(*rand.Rand) time.Duration, triggers bool) float64 {
	swarms, sum := *churnSwarms, 0.0
	for seed := range swarms {
		seedCryptoRand(t, seed)
		synctest.Test(t, func(t *testing.T) { sum += churnOneSwarm(t, rand.New(rand.NewPCG(seed, 0)), gap, triggers) })
	}
	return 100 * sum / float64(swarms)
}

// churnOneSwarm runs three managers' agents at the default settings, and measures for 45 s.
func churnOneSwarm(t *testing.T, random *rand.Rand, gap func(*rand.Rand) time.Duration, triggers bool) float64 {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: 5})
	managerNodes, workerNodes := fleet.Nodes()[:3], fleet.Nodes()[3:]
	c, err := controller.New(controller.Config{Store: controller.NewMemoryStore()})
	require.NoError(t, err)
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: fleet.Tokens()})
	require.NoError(t, err)

	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for _, n := range workerNodes {
		require.NoError(t, n.Report(ctx, c))
	}
	var agents []*agent.Agent
	for _, n := range managerNodes {
		a, err := agent.New(agent.Config{
			Client:  agent.ClientConfig{URL: "https://controller.invalid", NodeID: n.NodeID, Token: n.Token, Transport: churnNetwork{handler}},
			Observe: n.Observe,
		})
		require.NoError(t, err)
		agents = append(agents, a)
		tasks.Go(func() { assert.NoError(t, a.Run(ctx)) })
		synctest.Wait() // so that the seed decides each agent's schedule
	}

	tasks.Go(func() {
		// One worker is drained or restored at a time, in a Gray code, so no listing returns within 32 changes.
		for step := uint(1); ; step++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(gap(random)):
			}
			i := min(bits.TrailingZeros(step), len(workerNodes)-1)
			if code := step % 32; (code^code>>1)>>i&1 == 1 {
				workerNodes[i].Drain()
			} else {
				workerNodes[i].Restore()
			}
			if triggers {
				for _, a := range agents { // Docker's event reaches each manager within 200 ms
					time.AfterFunc(time.Duration(random.Int64N(int64(200*time.Millisecond))), a.Trigger)
				}
			}
		}
	})

	time.Sleep(15 * time.Second)
	const reads, readGap = 464, 97 * time.Millisecond // not in step with the changes
	failed := 0
	for range reads {
		time.Sleep(readGap)
		set, err := c.TargetSet(ctx, fleet.ClusterID())
		require.NoError(t, err)
		if set.State != contract.TargetSetStateReady {
			require.EqualValues(t, "no-manager-consensus", set.Reason)
			failed++
		}
	}
	return float64(failed) / reads
}

// churnNetwork takes 20 ms each way, and loses nothing.
type churnNetwork struct{ handler http.Handler }

func (n churnNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	time.Sleep(20 * time.Millisecond)
	n.handler.ServeHTTP(reply, r)
	time.Sleep(20 * time.Millisecond)
	return reply.Result(), nil
}

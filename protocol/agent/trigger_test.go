package agent_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

func TestTriggersAreMergedAndLeaveTheScheduleAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, times := arrivals(contract.ObservationV2Endpoint, healthy(t))
		a, _ := start(t, agent.Config{Client: clientConfig(network), Observe: observeWorker})
		began := time.Now()
		time.Sleep(15 * time.Second)
		scheduled := times.all()[1] + 15*time.Second
		at := func(ms time.Duration) time.Duration { return scheduled + ms*time.Millisecond }
		for _, ms := range []time.Duration{3000, 3100, 3200, 3900, 8000, 29500} {
			time.Sleep(time.Until(began.Add(at(ms))))
			a.Trigger()
		}
		time.Sleep(16 * time.Second)
		assert.Equal(t, []time.Duration{at(0), at(3000), at(4000), at(8000), at(15000), at(29500), at(44500)}, times.all()[2:])
	})
}

func TestTriggerRateIsBounded(t *testing.T) {
	for name, tt := range map[string]struct {
		network  transport
		interval time.Duration
		want     int
	}{
		"by default": {healthy(t), 0, 30},
		"as set":     {healthy(t), 250 * time.Millisecond, 120},
		"after 401":  {always(401, ""), 0, 2},
		"after Retry-After": {func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: 429, Header: http.Header{"Retry-After": {"20"}}}, nil
		}, 0, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			network, times := arrivals(contract.ObservationV2Endpoint, tt.network)
			a, _ := start(t, agent.Config{Client: clientConfig(network), Observe: observeWorker, TriggerInterval: tt.interval})
			for range 2999 {
				time.Sleep(10 * time.Millisecond)
				a.Trigger()
			}
			assert.Len(t, times.all(), tt.want, name)
		})
	}
}

// The listing may have been taken just before the change.
func TestTriggerDuringAnObservationCausesAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, times := arrivals(contract.ObservationV2Endpoint, healthy(t))
		var a *agent.Agent
		a, err := agent.New(agent.Config{
			Client: clientConfig(network), ObservationInterval: time.Hour,
			Observe: func(ctx context.Context) (contract.ObservationV2, error) {
				if len(times.all()) == 0 {
					a.Trigger()
				}
				return observeWorker(ctx)
			},
		})
		require.NoError(t, err)
		a.Trigger() // before Run, which reports at once anyway
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, a.Run(ctx))
		assert.Equal(t, []time.Duration{0, time.Second}, times.all())
	})
}

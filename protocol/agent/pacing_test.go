package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// arrivals wraps a network, and records how long after now each request for one path came.
func arrivals(path string, network transport) (transport, *list[time.Duration]) {
	began, times := time.Now(), new(list[time.Duration])
	return func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == path {
			times.add(time.Since(began))
		}
		return network(r)
	}, times
}

func TestAgentsThatStartTogetherSpreadOverTheInterval(t *testing.T) {
	const agents, interval = 50, 15 * time.Second
	for _, path := range []string{contract.ObservationV2Endpoint, contract.MetricsSampleEndpoint} {
		cryptotest.SetGlobalRandom(t, 1)
		synctest.Test(t, func(t *testing.T) {
			network, times := arrivals(path, healthy(t))
			for range agents {
				start(t, agent.Config{Client: clientConfig(network), Observe: observeWorker, Sample: sampleIdle, SampleInterval: interval})
				synctest.Wait()
			}
			assert.Equal(t, make([]time.Duration, agents), times.all(), "the first request is immediate")
			time.Sleep(3 * interval)
			synctest.Wait()
			require.Len(t, times.all(), 4*agents, "one request in each interval")
			perHalfSecond := make([]int, 31)
			for _, at := range times.all()[3*agents:] {
				perHalfSecond[(at-2*interval)/(500*time.Millisecond)]++
			}
			assert.LessOrEqual(t, slices.Max(perHalfSecond), 8, path)
		})
	}
}

func TestSamplerBacksOffAndRecovers(t *testing.T) {
	for _, status := range []int{401, 503} {
		synctest.Test(t, func(t *testing.T) {
			repaired := time.Now().Add(5 * time.Minute)
			network, times := arrivals(contract.MetricsSampleEndpoint, func(*http.Request) (*http.Response, error) {
				if time.Now().Before(repaired) {
					return respond(status, "no")
				}
				return respond(200, `{"accepted":true}`)
			})
			start(t, agent.Config{Client: clientConfig(network), Sample: sampleIdle})
			time.Sleep(5 * time.Minute)
			assert.InDelta(t, 34, len(times.all()), 11, "pauses of 7.5 to 15 s")
			time.Sleep(16 * time.Second)
			before := len(times.all())
			time.Sleep(10 * time.Second)
			assert.InDelta(t, 10, len(times.all())-before, 1, "one a second again")
		})
	}
}

func TestRetryAfterIsHeededUpToAMinute(t *testing.T) {
	const controllerTime = "Mon, 01 Jan 2024 12:00:00 GMT" // far from the node's
	for header, want := range map[string]time.Duration{
		"40":                            40 * time.Second,
		"Mon, 01 Jan 2024 12:00:25 GMT": 25 * time.Second,
		"86400":                         time.Minute,
		"99999999999999999999999":       time.Minute,
		"Mon, 01 Jan 2024 11:00:00 GMT": 0,
		"-5":                            0,
		"soon":                          0,
	} {
		for _, path := range []string{contract.ObservationV2Endpoint, contract.MetricsSampleEndpoint, contract.ActionResultEndpoint} {
			synctest.Test(t, func(t *testing.T) {
				network, times := arrivals(path, func(*http.Request) (*http.Response, error) {
					return &http.Response{StatusCode: 503, Header: http.Header{"Retry-After": {header}, "Date": {controllerTime}}}, nil
				})
				a, _ := start(t, agent.Config{Client: clientConfig(network), Observe: observeWorker, Sample: sampleIdle})
				ctx, cancel := context.WithTimeout(t.Context(), want+1100*time.Millisecond)
				defer cancel()
				require.ErrorIs(t, a.FinishAction(ctx, "a", "", nil), context.DeadlineExceeded)
				what := fmt.Sprint(header, " at ", path)
				require.GreaterOrEqual(t, len(times.all()), 2, what)
				assert.GreaterOrEqual(t, times.all()[1], want+500*time.Millisecond, what)
			})
		}
	}
}

func TestRetryAfterHoldsBackANewSessionToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, times := arrivals(contract.ObservationV2Endpoint, func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: 429, Header: http.Header{"Retry-After": {"60"}}}, nil
		})
		runFor(t, 12*time.Minute, agent.Config{Client: clientConfig(network), Observe: observeWorker})
		all := times.all()
		require.Greater(t, len(all), 8)
		for i := 1; i < len(all); i++ {
			assert.GreaterOrEqual(t, all[i]-all[i-1], time.Minute)
		}
	})
}

package registry_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

// hanging is a backend on which some buckets never answer. As on Redis Cluster,
// the other calls of a batch run, but their results wait for the whole.
type hanging struct {
	registry.Backend
	hangs func(bucket int) bool
}

func (h hanging) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := make([]registry.Result, len(calls))
	for i, call := range calls {
		if results[i].Err = context.DeadlineExceeded; !h.hangs(bucketOf(call)) {
			results[i] = runOne(ctx, h.Backend, call)
		}
	}
	if slices.ContainsFunc(calls, func(call registry.Call) bool { return h.hangs(bucketOf(call)) }) {
		<-ctx.Done()
	}
	return results
}

// gatewayOf registers one worker, and returns a gateway that has not yet made a call.
func gatewayOf(t *testing.T, buckets int, wrap func(registry.Backend) registry.Backend) func() *registry.Registry {
	memory := registry.NewMemoryBackend()
	session := must(must(registry.New(registry.Config{Backend: memory, Buckets: buckets})).Register(t.Context(), worker("w1", "blue", 1, "/a")))
	t.Cleanup(func() { _ = session.Close(context.Background()) })
	return func() *registry.Registry {
		return must(registry.New(registry.Config{Backend: wrap(memory), Buckets: buckets}))
	}
}

func lookupWithin(r *registry.Registry, timeout time.Duration, opts registry.LookupOptions) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	workers, err := r.Lookup(ctx, "h", "/a", opts)
	return idsOf(workers), err
}

func TestLookupMeetsItsDeadlineWhileHalfTheBucketsHang(t *testing.T) {
	for _, buckets := range []int{2, 4, 8, 30} {
		for _, lowerHalf := range []bool{true, false} {
			t.Run(fmt.Sprint(buckets, lowerHalf), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					newGateway := gatewayOf(t, buckets, func(b registry.Backend) registry.Backend {
						return hanging{b, func(bucket int) bool { return (bucket < buckets/2) == lowerHalf }}
					})
					for _, timeout := range slices.Repeat([]time.Duration{time.Second, 20 * time.Millisecond}, 50) {
						require.Equal(t, []string{"w1"}, must(lookupWithin(newGateway(), timeout, registry.LookupOptions{})))
					}
				})
			})
		}
	}
}

func TestLookupsAvoidABucketThatHungAndThenTryItAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway := gatewayOf(t, 4, func(b registry.Backend) registry.Backend {
			return hanging{b, func(bucket int) bool { return bucket == 2 }}
		})()
		for range 2 {
			began := time.Now()
			for range 200 {
				must(lookupWithin(gateway, time.Second, registry.LookupOptions{}))
			}
			require.Positive(t, time.Since(began))
			require.LessOrEqual(t, time.Since(began), 200*time.Millisecond)
			time.Sleep(10 * time.Second)
		}
	})
}

func TestGatewayThatStartsWhileBucketZeroHangsIsRarelySlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway, slow := gatewayOf(t, 4, func(b registry.Backend) registry.Backend {
			return hanging{b, func(bucket int) bool { return bucket == 0 }}
		})(), 0
		for range 200 {
			began := time.Now()
			must(lookupWithin(gateway, time.Second, registry.LookupOptions{}))
			if time.Since(began) > 0 {
				slow++
			}
			time.Sleep(10 * time.Millisecond)
		}
		require.LessOrEqual(t, slow, 4)
	})
}

func TestLookupOfOneBucketDoesNotNeedBucketZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway := gatewayOf(t, 2, func(b registry.Backend) registry.Backend {
			return hanging{b, func(bucket int) bool { return bucket == 0 }}
		})()
		require.Equal(t, []string{"w1"}, must(lookupWithin(gateway, time.Second, registry.LookupOptions{Bucket: new(1)})))
		_, err := lookupWithin(gateway, time.Second, registry.LookupOptions{Bucket: new(0)})
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestLookupOfABackendThatIsSlowEverywhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway := gatewayOf(t, 4, func(b registry.Backend) registry.Backend {
			return backendFunc(func(ctx context.Context, call registry.Call) registry.Result {
				if call.Script == registry.ScriptLookup {
					time.Sleep(900 * time.Millisecond)
				}
				return runOne(ctx, b, call)
			})
		})()
		require.Equal(t, []string{"w1"}, must(lookupWithin(gateway, time.Second, registry.LookupOptions{})))
		_, err := lookupWithin(gateway, 800*time.Millisecond, registry.LookupOptions{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.Sleep(time.Second) // for the attempts that lost
	})
}

func TestLookupGivesUpAfterSixteenBuckets(t *testing.T) {
	var calls atomic.Int64
	r := must(registry.New(registry.Config{Buckets: 1024, Now: time.Now, Backend: backendFunc(func(_ context.Context, call registry.Call) registry.Result {
		if call.Script == registry.ScriptLookup {
			calls.Add(1)
		}
		return registry.Result{Err: errLost}
	})}))
	_, err := r.Lookup(t.Context(), "h", "/a", registry.LookupOptions{})
	require.ErrorIs(t, err, errLost)
	require.EqualValues(t, 16, calls.Load())
}

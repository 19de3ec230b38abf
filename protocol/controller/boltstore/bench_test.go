package boltstore_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// BenchmarkDefaultRates has each of 10,000 nodes send one report and 15 samples, which is 15 seconds of
// their work, without HTTP. It does that once on schedule, counting a report's time from when it was due,
// and once as fast as it can, which gives the capacity as a multiple of the default rates. Run it with
// -benchtime=1x.
func BenchmarkDefaultRates(b *testing.B) {
	const size, interval, samplesPerReport = 10_000, 15 * time.Second, 15
	ctx, path := b.Context(), newPath(b)
	store := open(b, path)
	c, err := controller.New(controller.Config{Store: store})
	require.NoError(b, err)
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: size - 3})
	require.NoError(b, fleet.Report(ctx, c))

	run := func(over time.Duration) (took time.Duration, waits []time.Duration) {
		began, waits := time.Now(), make([]time.Duration, size)
		var group sync.WaitGroup
		for i, n := range fleet.Nodes() {
			group.Go(func() {
				due := began.Add(over * time.Duration(i) / size)
				time.Sleep(time.Until(due))
				assert.NoError(b, n.Report(ctx, c))
				waits[i] = time.Since(due)
			})
			group.Go(func() {
				for k := range samplesPerReport {
					time.Sleep(time.Until(began.Add(over * time.Duration(k*size+i) / (samplesPerReport * size))))
					if _, err := c.SubmitSample(ctx, n.Identity, contract.NodeMetricsSample{Timestamp: 1}); err != nil {
						b.Error(err)
					}
				}
			})
		}
		group.Wait()
		slices.Sort(waits)
		return time.Since(began), waits
	}
	for b.Loop() {
		_, waits := run(interval)
		b.ReportMetric(waits[size/2].Seconds()*1000, "ms-median-report")
		b.ReportMetric(waits[size*99/100].Seconds()*1000, "ms-p99-report")
		took, _ := run(0)
		b.ReportMetric(interval.Seconds()/took.Seconds(), "times-the-default-rates")
	}

	require.NoError(b, store.Close())
	began := time.Now()
	store, err = boltstore.Open(path, boltstore.Config{})
	require.NoError(b, err)
	b.ReportMetric(time.Since(began).Seconds()*1000, "ms-to-open")
	require.NoError(b, store.Close())
}

package controller_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func TestSampleIsPassedOnAndNotStored(t *testing.T) {
	var heard []any
	d := newFixture(t, controller.Config{OnSample: func(id controller.Identity, s contract.NodeMetricsSample) { heard = append(heard, id, s) }})
	sample := contract.NodeMetricsSample{Timestamp: epoch, CPUUsagePercent: 250}
	require.NoError(t, errorOf(d.SubmitSample(t.Context(), node("n1"), sample)))
	require.Equal(t, []any{node("n1"), sample}, heard)

	before := d.store.calls() // a node's first sample also looks for actions in format 1
	require.Empty(t, d.offered())
	require.Equal(t, before+1, d.store.calls())
	require.Zero(t, d.store.commits.Load())
}

func TestOnSampleIsCalledWhileTheStoreIsDown(t *testing.T) {
	heard, down := 0, errors.New("down")
	d := newFixture(t, controller.Config{OnSample: func(controller.Identity, contract.NodeMetricsSample) { heard++ }})
	d.store.before = func(context.Context, string) error { return down }
	require.ErrorIs(t, errorOf(d.SubmitSample(t.Context(), node("n1"), contract.NodeMetricsSample{})), down)
	require.Equal(t, 1, heard)
}

// meteredStore counts the bytes that reads return.
type meteredStore struct {
	controller.Store
	bytes atomic.Int64
}

func (s *meteredStore) count(records []controller.Record, err error) ([]controller.Record, error) {
	for _, r := range records {
		s.bytes.Add(int64(len(r.Value)))
	}
	return records, err
}

func (s *meteredStore) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	return s.count(s.Store.Get(ctx, partition, keys))
}

func (s *meteredStore) List(ctx context.Context, partition string) ([]controller.Record, error) {
	return s.count(s.Store.List(ctx, partition))
}

func TestSampleReadsNoResultText(t *testing.T) {
	d := newFixture(t, controller.Config{})
	metered, text := &meteredStore{Store: d.store.Store}, strings.Repeat("x", contract.MaxTextLength)
	d.store.Store = metered
	for i := range 99 {
		d.post(d.enqueue(fmt.Sprint(i)).ID, "running", text)
	}
	d.enqueue("pending")
	metered.bytes.Store(0)
	require.Equal(t, []string{"pending"}, d.offered())
	d.Advance(7 * time.Hour)
	require.Empty(t, d.offered(), "all are overdue")
	require.Less(t, metered.bytes.Load(), int64(len(text)))
}

// One round trip for each sample would take 2.5 s for each second's samples.
func TestSamplesAndActionsLeaveRoomForReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, roundTrip = 1000, 50 * time.Millisecond
		fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: size - 1})
		c := newController(t, controller.Config{Store: distant(controller.NewMemoryStore(), roundTrip)})
		require.NoError(t, fleet.Report(t.Context(), c))
		nodes := fleet.Nodes()
		require.NoError(t, errorOf(c.Enqueue(t.Context(), nodes[size-1].Identity, "reboot", controller.EnqueueOptions{ID: "first"})))

		var group sync.WaitGroup
		within := func(trips time.Duration, call func() error) {
			group.Go(func() {
				began := time.Now()
				assert.NoError(t, call())
				assert.LessOrEqual(t, time.Since(began), trips*roundTrip)
			})
		}
		for i, n := range nodes {
			time.Sleep(time.Second / size)
			within(3, func() error {
				response, err := c.SubmitSample(t.Context(), n.Identity, contract.NodeMetricsSample{})
				assert.Equal(t, i == size-1, len(response.PendingActions) == 1)
				return err
			})
			if i%15 == 0 {
				within(4, func() error { return n.Report(t.Context(), c) })
			}
			group.Go(func() {
				assert.NoError(t, errorOf(c.SubmitActionResult(t.Context(), n.Identity, "unknown", "running", "")))
			})
		}
		group.Wait()
	})
}

// hungStore never answers for the actions of the cluster "hung".
type hungStore struct{ controller.Store }

func (s hungStore) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if partition == "actions/hung" {
		<-ctx.Done()
	}
	return s.Store.Get(ctx, partition, keys)
}

func TestAHungPartitionHoldsUpOnlyItsOwnActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newController(t, controller.Config{Store: hungStore{controller.NewMemoryStore()}}), time.Now()
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() {
				assert.ErrorIs(t, errorOf(c.Actions(t.Context(), controller.Identity{ClusterID: "hung", NodeID: "n1"})), context.DeadlineExceeded)
			})
		}
		synctest.Wait()
		require.NoError(t, errorOf(c.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{})))
		require.Zero(t, time.Since(began))
		group.Wait()
		require.Equal(t, time.Minute, time.Since(began), "eight at a time, for 30 s each")
	})
}

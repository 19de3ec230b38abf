package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// bytesOfARead returns what a derivation reads after a swarm's manager was replaced each minute, and never forgotten.
func bytesOfARead(tb testing.TB, workers, replaced int) int64 {
	var at clock
	store := &meteredStore{Store: controller.NewMemoryStore()}
	c := newController(tb, controller.Config{Store: store, Now: at.Now})
	nodes := make([]contract.SnapshotNode, workers+1)
	for i := range workers {
		nodes[i] = listed(fmt.Sprintf("w%024d", i))
	}
	for minute := range replaced + 15 {
		at.Advance(time.Minute)
		id := fmt.Sprint("m", min(minute, replaced))
		nodes[workers] = listed(id)
		snapshot, err := digest.SealManagerSnapshot("swarm", nodes)
		require.NoError(tb, err)
		receipt, err := c.SubmitObservationV2(tb.Context(), node(id), contract.NewObservationV2Manager("swarm", id, &snapshot).Stamped(fmt.Sprint(minute), 1, at.millis()))
		require.NoError(tb, err)
		require.Empty(tb, receipt.Code)
	}
	before := store.bytes.Load()
	require.Len(tb, read(tb, c).Targets, 1)
	return store.bytes.Load() - before
}

func TestSnapshotsOfLongExpiredVotesAreDropped(t *testing.T) {
	require.InEpsilon(t, bytesOfARead(t, 200, 0), bytesOfARead(t, 200, 4), 0.1)
}

func TestClockThatJumpsAheadWithdrawsNoVote(t *testing.T) {
	var at clock
	c, nodes := newController(t, controller.Config{Now: at.Now}), []contract.SnapshotNode{listed("m1"), listed("m2")}
	accept(t, c, node("n1"), manager(t, "m1", nodes...).Stamped("s", 1, epoch))
	accept(t, c, node("n2"), manager(t, "m2", nodes...).Stamped("s", 1, epoch))
	at.Advance(24 * time.Hour)
	require.Equal(t, contract.UnavailableReasonStale, read(t, c).Reason)
	at.Advance(-24 * time.Hour)
	require.Len(t, read(t, c).Targets, 2)
}

// BenchmarkReplacedManagers counts what a derivation reads in a swarm of 800 nodes, of which only the manager reports.
func BenchmarkReplacedManagers(b *testing.B) {
	for b.Loop() {
		none, many := bytesOfARead(b, 799, 0), bytesOfARead(b, 799, 36)
		b.ReportMetric(float64(none)/1024, "KiB-with-none")
		b.ReportMetric(float64(many)/1024, "KiB-after-36")
		b.ReportMetric(float64(many)/float64(none), "ratio")
	}
}

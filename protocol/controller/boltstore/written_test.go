package boltstore

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// reportCost returns the mean bytes written and time taken for the unchanged reports of some nodes, from the
// first to the last of a cluster.
func reportCost(tb testing.TB, size, reports int) (bytes int, took time.Duration) {
	store, err := Open(filepath.Join(tb.TempDir(), "controller.db"), Config{})
	require.NoError(tb, err)
	defer store.Close()
	c, err := controller.New(controller.Config{Store: store})
	require.NoError(tb, err)
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: size - 3})
	require.NoError(tb, fleet.Report(tb.Context(), c))

	before, began := store.file.db.Stats(), time.Now()
	for i := range reports {
		require.NoError(tb, fleet.Nodes()[i*(size-1)/(reports-1)].Report(tb.Context(), c))
	}
	after := store.file.db.Stats()
	written := after.Sub(&before).TxStats
	return int(written.GetPageAlloc())/reports + store.file.db.Info().PageSize, time.Since(began) / time.Duration(reports) // with a meta page
}

func TestUnchangedReportDoesNotRewriteTheSnapshot(t *testing.T) {
	t.Parallel()
	small, _ := reportCost(t, 10, 10)
	large, _ := reportCost(t, 1000, 10)
	require.LessOrEqual(t, large, 3*small)
}

// BenchmarkBytesWritten reports what an unchanged report writes to the file, and how long it takes.
// Run it with -benchtime=1x.
func BenchmarkBytesWritten(b *testing.B) {
	for b.Loop() {
		for _, size := range []int{10, 1000, 10_000} {
			bytes, took := reportCost(b, size, 1000)
			b.ReportMetric(float64(bytes)/1024, fmt.Sprintf("KiB-at-%d-nodes", size))
			b.ReportMetric(took.Seconds()*1000, fmt.Sprintf("ms-at-%d-nodes", size))
		}
	}
}

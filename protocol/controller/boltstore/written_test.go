package boltstore

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// bytesPerReport returns the mean of what bbolt writes for the unchanged reports of some nodes, managers
// included, that are spread over a cluster.
func bytesPerReport(tb testing.TB, size, reports int) float64 {
	store, err := Open(filepath.Join(tb.TempDir(), "controller.db"), Config{})
	require.NoError(tb, err)
	defer store.Close()
	c, err := controller.New(controller.Config{Store: store})
	require.NoError(tb, err)
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: size - 3})
	require.NoError(tb, fleet.Report(tb.Context(), c))

	before := store.file.db.Stats()
	for i := range reports {
		require.NoError(tb, fleet.Nodes()[i*(size-1)/(reports-1)].Report(tb.Context(), c))
	}
	after := store.file.db.Stats()
	written := after.Sub(&before).TxStats
	return float64(written.GetPageAlloc())/float64(reports) + float64(store.file.db.Info().PageSize) // and a meta page
}

func TestUnchangedReportDoesNotRewriteTheSnapshot(t *testing.T) {
	t.Parallel()
	require.LessOrEqual(t, bytesPerReport(t, 1000, 10), 3*bytesPerReport(t, 10, 10))
}

// BenchmarkBytesWritten reports what an unchanged report writes to the file. Run it with -benchtime=1x.
func BenchmarkBytesWritten(b *testing.B) {
	for b.Loop() {
		for _, size := range []int{10, 1000, 10_000} {
			b.ReportMetric(bytesPerReport(b, size, 100)/1024, fmt.Sprintf("KiB-at-%d-nodes", size))
		}
	}
}

package exchange_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/exchange"
)

var update = flag.Bool("update", false, "rewrite the vector files")

func TestFilesAreWhatIsGenerated(t *testing.T) {
	folder := filepath.Join("..", "..", "..", "..", "testdata", "vectors")
	var paths []string
	for name, suite := range exchange.Suites() {
		path := filepath.Join(folder, name+".json")
		paths = append(paths, path)
		if *update {
			require.NoError(t, os.WriteFile(path, vector.Format(suite), 0o644))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(vector.Format(suite), got), "%s differs from the generator's output", path)
	}
	found, err := filepath.Glob(filepath.Join(folder, "exchange*.json"))
	require.NoError(t, err)
	require.ElementsMatch(t, paths, found)
}

package documents_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/documents"
)

var update = flag.Bool("update", false, "write the vector files")

func TestFilesAreWhatIsGenerated(t *testing.T) {
	for name, suite := range documents.Files() {
		file, want := filepath.Join("..", "..", "..", "..", "testdata", "vectors", name+".json"), vector.Format(suite)
		if *update {
			require.NoError(t, os.WriteFile(file, want, 0o644))
		}
		got, err := os.ReadFile(file)
		require.NoError(t, err)
		require.True(t, string(want) == string(got), "%s is out of date: run this test with -update", file)
	}
}

package docker_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/docker"
)

var update = flag.Bool("update", false, "rewrite the vector files")

func TestFilesAreWhatIsGenerated(t *testing.T) {
	for name, suite := range docker.Suites() {
		t.Run(name, func(t *testing.T) {
			names := map[string]bool{}
			for _, v := range suite {
				require.False(t, names[v.Name], "two vectors are called %s", v.Name)
				names[v.Name] = true
			}
			path, want := filepath.Join("..", "..", "..", "..", "testdata", "vectors", name+".json"), vector.Format(suite)
			if *update {
				require.NoError(t, os.WriteFile(path, want, 0o644))
			}
			got, err := os.ReadFile(path)
			require.NoError(t, err)
			require.True(t, bytes.Equal(want, got), "%s is not what the generator writes", path)
		})
	}
}

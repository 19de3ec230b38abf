// Package ports_test runs the vectors against the ports in this folder.
package ports_test

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/conform"
	"github.com/swarmpact/swarmpact/internal/kind"
	"github.com/swarmpact/swarmpact/internal/vector"
)

var typescript = flag.Bool("typescript", false, "test the TypeScript port, which must have been built")

// Unsupported is not enough: the port must pass each vector of its three ops and 18 kinds.
func TestTypeScriptPort(t *testing.T) {
	if !*typescript {
		t.Skip("needs Node: run npm ci and npm run build in typescript/, then pass -typescript")
	}
	vectors, err := conform.Vectors()
	require.NoError(t, err)
	vectors = slices.DeleteFunc(vectors, func(v vector.Vector) bool {
		var request struct{ Op, Kind string }
		require.NoError(t, json.Unmarshal(v.Line(), &request))
		return !slices.Contains([]string{"validate", "digest", "fresh"}, request.Op) || request.Kind == kind.Descriptor
	})

	var out strings.Builder
	passed, err := conform.Run(t.Context(), vectors, conform.Config{Command: []string{"node", "typescript/dist/adapter.js"}, Timeout: time.Minute, Out: &out})
	require.NoError(t, err)
	require.True(t, passed, out.String())
	require.Regexp(t, `\ntotal +\d{4,} +0 +0 +0\n`, out.String())
}

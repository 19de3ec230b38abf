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

	"github.com/swarmpact/swarmpact/conformance"
)

var typescript = flag.Bool("typescript", false, "test the TypeScript port, which must have been built")

// Unsupported is not enough: the port must pass each vector of its three ops and 18 kinds.
func TestTypeScriptPort(t *testing.T) {
	if !*typescript {
		t.Skip("needs Node: run npm ci and npm run build in typescript/, then pass -typescript")
	}
	vectors, err := conformance.Vectors()
	require.NoError(t, err)
	vectors = slices.DeleteFunc(vectors, func(v conformance.Vector) bool {
		var request struct{ Op, Kind string }
		require.NoError(t, json.Unmarshal(v.Request(), &request))
		return !slices.Contains([]string{"validate", "digest", "fresh"}, request.Op) || request.Kind == "service-descriptor"
	})

	var out strings.Builder
	passed, err := conformance.RunVectors(t.Context(), []string{"node", "typescript/dist/adapter.js"}, vectors, conformance.Config{Timeout: time.Minute, Output: &out})
	require.NoError(t, err)
	require.True(t, passed, out.String())
	require.Regexp(t, `\ntotal +\d{4,} +0 +0 +0\n`, out.String())
}

package bench

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// The library and the vectors' generator both quote strings with jsontext. This canonicalizer shares no
// code with either.
func TestDigestVectorsAgreeWithJCS(t *testing.T) {
	vectors, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	checked := 0
	for _, v := range vectors {
		var request struct{ Op, Kind, Document string }
		var expect struct{ Input, Digest string }
		require.NoError(t, json.Unmarshal(v.Request, &request))
		require.NoError(t, json.Unmarshal(v.Expect, &expect))
		if request.Op != "digest" || expect.Digest == "" {
			continue
		}
		var document map[string]any
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(request.Document, "\ufeff")), &document))
		plain, err := json.Marshal(digestObject(request.Kind, document))
		require.NoError(t, err)
		input, err := jcs.Transform(plain)
		require.NoError(t, err)

		require.Equal(t, expect.Input, string(input), v.ID())
		require.Equal(t, expect.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(input)), v.ID())
		checked++
	}
	require.Greater(t, checked, 50)
}

func digestObject(kind string, document map[string]any) map[string]any {
	switch kind {
	case "manager-snapshot":
		delete(document["snapshot"].(map[string]any), "snapshotDigest")
		document["domain"] = "serve.zone/swarm-manager-snapshot-v1"
		return document
	case "target-set":
		for _, name := range []string{"state", "generation", "targetSetDigest", "acceptedAt", "freshUntil"} {
			delete(document, name)
		}
		return map[string]any{"domain": "serve.zone/cluster-runtime-target-set-v1", "targetSet": document}
	}
	return map[string]any{"domain": "serve.zone/spark-swarm-" + kind, "observation": document}
}

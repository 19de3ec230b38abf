package bench

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
)

// The library and the vectors' generator both quote strings with jsontext. This canonicalizer shares no
// code with either.
func TestDigestVectorsAgreeWithJCS(t *testing.T) {
	type vector struct {
		Name    string
		Request struct{ Op, Kind, Document string }
		Expect  struct{ Input, Digest string }
	}
	var vectors []vector
	for _, name := range []string{"vectors/digest.json", "vectors/examples.json"} {
		data, err := fs.ReadFile(swarmpact.Testdata(), name)
		require.NoError(t, err)
		var file []vector
		require.NoError(t, json.Unmarshal(data, &file))
		vectors = append(vectors, file...)
	}
	checked := 0
	for _, v := range vectors {
		request, expect := v.Request, v.Expect
		if request.Op != "digest" || expect.Digest == "" {
			continue
		}
		var document map[string]any
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(request.Document, "\ufeff")), &document))
		plain, err := json.Marshal(digestObject(request.Kind, document))
		require.NoError(t, err)
		input, err := jcs.Transform(plain)
		require.NoError(t, err)

		require.Equal(t, expect.Input, string(input), v.Name)
		require.Equal(t, expect.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(input)), v.Name)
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

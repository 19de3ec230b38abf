package vector_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

var record = flag.Bool("record", false, "add new vectors to the record of released ones")

// releasedFile has a line for each released vector: a fingerprint, a space and its id.
const releasedFile = "testdata/released.txt"

func fingerprint(t *testing.T, v vector.Vector) string {
	text := bytes.NewBuffer(v.Line())
	require.NoError(t, json.Compact(text, v.Expect))
	return fmt.Sprintf("%.6x", sha256.Sum256(text.Bytes()))
}

func TestReleasedVectorsNeverChange(t *testing.T) {
	vectors, err := runner.Vectors()
	require.NoError(t, err)
	current := map[string]string{}
	for _, v := range vectors {
		current[v.ID()] = fingerprint(t, v)
	}

	released, err := os.ReadFile(releasedFile)
	require.NoError(t, err)
	for line := range strings.Lines(string(released)) {
		was, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch now, exists := current[id]; {
		case !exists:
			t.Errorf("%s was released, and is gone", id)
		case now != was:
			t.Errorf("%s was released, and has changed: add a new vector instead", id)
		}
		delete(current, id)
	}

	added := slices.Sorted(maps.Keys(current))
	if !*record || t.Failed() {
		require.Zero(t, len(added), "vectors are not recorded yet, such as %v: run .ci/record", added[:min(3, len(added))])
		return
	}
	for _, id := range added {
		released = fmt.Appendf(released, "%s %s\n", current[id], id)
	}
	require.NoError(t, os.WriteFile(releasedFile, released, 0o644))
}

package adapter_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/documents"
)

var loaded = sync.OnceValues(func() ([]vector.Vector, error) { return vector.Load(swarmpact.Testdata()) })

// allVectors returns the files' vectors and then the large ones.
func allVectors(t *testing.T) []vector.Vector {
	vectors, err := loaded()
	require.NoError(t, err)
	require.NotEmpty(t, vectors)
	return slices.Concat(vectors, documents.Large())
}

func TestVectors(t *testing.T) {
	for _, v := range allVectors(t) {
		t.Run(v.ID(), func(t *testing.T) {
			if v.Suite == "large" {
				t.Parallel()
			}
			if diff := v.Judge(adapter.Answer(v.Line())); len(diff) > 0 {
				t.Errorf("%s\n%s", v.Why, strings.Join(diff, "\n"))
			}
		})
	}
}

func TestVectorsHaveAnIDOfTheirOwnAndAReason(t *testing.T) {
	seen := map[string]bool{}
	for _, v := range allVectors(t) {
		require.False(t, seen[v.ID()], "%s appears twice", v.ID())
		require.NotContains(t, v.ID(), "#", "a list of known failures could not name it")
		require.NotEmpty(t, v.Why, v.ID())
		seen[v.ID()] = true
	}
}

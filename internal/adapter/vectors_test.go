package adapter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/internal/adapter"
	"github.com/swarmpact/swarmpact/internal/vector"
	"github.com/swarmpact/swarmpact/internal/vectorgen/documents"
)

func TestVectors(t *testing.T) {
	vectors, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	require.NotEmpty(t, vectors)
	for _, v := range append(vectors, documents.Large()...) {
		t.Run(v.ID(), func(t *testing.T) {
			if diff := v.Judge(adapter.Answer(v.Line())); len(diff) > 0 {
				t.Errorf("%s\n%s", v.Why, strings.Join(diff, "\n"))
			}
		})
	}
}

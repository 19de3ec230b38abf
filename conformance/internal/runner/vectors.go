package runner

import (
	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/documents"
)

// Vectors returns the whole kit: the embedded files' vectors, and then the generated suite "large".
func Vectors() ([]vector.Vector, error) {
	vectors, err := vector.Load(swarmpact.Testdata())
	if err != nil {
		return nil, err
	}
	return append(vectors, documents.Large()...), nil
}

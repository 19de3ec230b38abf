package ports_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
)

// The validator is one of the TypeScript port's development tools, so that Go users do not download one.
func TestAnOpenAPIValidatorAcceptsTheDocument(t *testing.T) {
	needTypeScript(t)
	validate := func(document []byte) (string, error) {
		file := filepath.Join(t.TempDir(), "openapi.json")
		require.NoError(t, os.WriteFile(file, document, 0o600))
		out, err := exec.CommandContext(t.Context(), "typescript/node_modules/.bin/validate-api", file).CombinedOutput()
		return string(out), err
	}
	out, err := validate(conformance.OpenAPI())
	require.NoError(t, err, out)

	out, err = validate(bytes.Replace(conformance.OpenAPI(), []byte("#/components/schemas/"), []byte("#/nowhere/"), 1))
	require.Error(t, err)
	require.Contains(t, out, "#/nowhere/", "the validator must notice a broken reference")
}

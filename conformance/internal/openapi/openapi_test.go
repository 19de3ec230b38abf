package openapi_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/openapi"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

var update = flag.Bool("update", false, "write testdata/openapi.json")

const (
	testdata = "../../../testdata/"
	file     = testdata + "openapi.json"
)

// The tests of examples/ports check the document with an OpenAPI validator.
func TestFileIsWhatIsGenerated(t *testing.T) {
	if *update {
		require.NoError(t, os.WriteFile(file, openapi.Document(), 0o644))
	}
	got, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, string(openapi.Document()), string(got), "run this test with -update")
}

func TestEachBodyIsJudgedAsByItsKindsSchema(t *testing.T) {
	vectors, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	for _, e := range endpoint.All() {
		operation := file + "#/paths/" + strings.ReplaceAll(e.Path, "/", "~1") + "/post/"
		for kind, body := range map[string]string{e.RequestKind(): "requestBody", e.ResponseKind(): "responses/200"} {
			inDocument, err := compiler.Compile(operation + body + "/content/application~1json/schema")
			require.NoError(t, err)
			own, err := compiler.Compile(testdata + "schemas/" + kind + ".json")
			require.NoError(t, err)

			verdicts := map[bool]int{}
			for _, v := range vectors {
				if v.Suite != "validate-"+kind {
					continue
				}
				var request struct{ Document string }
				require.NoError(t, json.Unmarshal(v.Request, &request))
				if document, err := jsonschema.UnmarshalJSON(strings.NewReader(request.Document)); err == nil {
					valid := own.Validate(document) == nil
					require.Equal(t, valid, inDocument.Validate(document) == nil, v.ID())
					verdicts[valid]++
				}
			}
			require.Len(t, verdicts, 2, kind)
		}
	}
}

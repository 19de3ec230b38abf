package schema_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/schema"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/documents"
	"github.com/swarmpact/swarmpact/validate"
)

var update = flag.Bool("update", false, "write the schema files")

func fileOf(k kind.Kind) string {
	return filepath.Join("..", "..", "..", "testdata", "schemas", k.Name+".json")
}

func TestFilesAreWhatIsGenerated(t *testing.T) {
	for _, k := range kind.All() {
		if *update {
			require.NoError(t, os.WriteFile(fileOf(k), schema.For(k), 0o644))
		}
		got, err := os.ReadFile(fileOf(k))
		require.NoError(t, err)
		require.Equal(t, string(schema.For(k)), string(got), "run this test with -update")
	}
}

// inexpressible is the list in docs/conformance.md. It matches "suite rule path".
var inexpressible = regexp.MustCompile(strings.Join([]string{
	` (syntax|duplicate-member) `,
	` limit \$$`,
	` (order|count|digest|binding) `,
	` consistency .*\.(localSwarmNodeId|runtimeInfo\.nodeId|freshUntil|cloudlyNodeId|swarmClusterId)$`,
	`^validate-service-descriptor-rules consistency .*\[\d+\]$`,
	`^validate-service-descriptor-rules format \$\.(image|immutableImageReference|mutableImageReference)$`,
	`^validate-service-descriptor-rules format .*(\.file\.(name|uid|gid)|\.containerFsPath|\.(secrets|configs|constraints)\[\d+\])$`,
	`^validate-service-descriptor-rules (format \$\.healthcheck\.test\[[12]\]|range .*(\.mode|Ms))$`,
}, "|"))

// trap matches the other vectors of the descriptor's traps, by id.
var trap = regexp.MustCompile(`healthcheck\.test\[1\]:(empty|any-characters)$|\.file\.name:length-65536$`)

func TestARealValidatorAgreesWithTheVectors(t *testing.T) {
	schemas := map[string]*jsonschema.Schema{}
	for _, k := range kind.All() {
		var err error
		schemas[k.Name], err = jsonschema.NewCompiler().Compile(fileOf(k))
		require.NoError(t, err)
	}
	vectors, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	// One long array of small elements stands for all: the validator takes seconds over the others.
	vectors = append(vectors, slices.DeleteFunc(documents.Large(), func(v vector.Vector) bool {
		return !strings.Contains(v.Name, "length-") && !strings.Contains(v.Name, "requiredDebianPackages")
	})...)

	verdicts := map[bool]int{}
	for _, v := range vectors {
		var request struct{ Op, Kind, Document string }
		var expect struct{ Problems validate.Problems }
		require.NoError(t, json.Unmarshal(v.Line(), &request))
		require.NoError(t, json.Unmarshal(v.Expect, &expect))
		if request.Op != "validate" || expect.Problems == nil || trap.MatchString(v.ID()) {
			continue
		}
		valid := len(expect.Problems) == 0
		if !valid && !slices.ContainsFunc(expect.Problems, func(p validate.Problem) bool {
			return !inexpressible.MatchString(v.Suite + " " + string(p.Rule) + " " + p.Path)
		}) {
			continue
		}
		if err := schemas[request.Kind].Validate(parse(t, request.Document)); valid != (err == nil) {
			t.Errorf("%s expects %v, and the schema says %.300v", v.ID(), expect.Problems, err)
		}
		verdicts[valid]++
	}
	require.Greater(t, min(verdicts[true], verdicts[false]), 500)
}

func parse(t *testing.T, document string) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.TrimPrefix(document, "\ufeff")))
	require.NoError(t, err)
	return rounded(value)
}

// rounded replaces each number by the nearest double, where there is one.
func rounded(value any) any {
	switch v := value.(type) {
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(v))
		if x, _ := exact.Float64(); !math.IsInf(x, 0) {
			return x
		}
	case []any:
		for i := range v {
			v[i] = rounded(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = rounded(v[name])
		}
	}
	return value
}

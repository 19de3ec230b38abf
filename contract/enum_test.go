package contract_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/document"
)

// Values is generated from the oneof tags, so this also finds a constant that a tag lacks.
func TestValuesListsTheConstants(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	constants, declaration := map[string][]string{}, regexp.MustCompile(`(?m)^\t\w+ +(\w+) += "(.*?)"`)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			constants[match[1]] = append(constants[match[1]], match[2])
		}
	}
	for _, s := range document.Objects(document.All...) {
		for _, m := range s.Members {
			if m.Shape.Enum == nil {
				continue
			}
			var values []string
			for _, value := range reflect.Zero(m.Shape.Type).MethodByName("Values").Call(nil)[0].Seq2() {
				values = append(values, value.String())
			}
			require.Equal(t, constants[m.Shape.Type.Name()], values)
			if s.Name != "ActionResultRequest" { // a result cannot be pending
				require.Equal(t, values, m.Shape.Enum, "%s.%s", s.Name, m.Field)
			}
		}
	}
}

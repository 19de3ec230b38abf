package swarmspec_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/validate"
)

func captured(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+name+".json")
	require.NoError(tb, err)
	return data
}

func decoded[T any](tb testing.TB, data []byte) T {
	tb.Helper()
	var value T
	require.NoError(tb, json.Unmarshal(data, &value))
	return value
}

func encoded(tb testing.TB, value any) []byte {
	tb.Helper()
	data, err := json.Marshal(value)
	require.NoError(tb, err)
	return data
}

// captures returns the names of all captures of one sort, such as "nodes".
func captures(tb testing.TB, sort string) []string {
	tb.Helper()
	files, err := fs.Glob(swarmpact.Testdata(), "captures/*/*."+sort+".json")
	require.NoError(tb, err)
	require.NotEmpty(tb, files)
	for i, file := range files {
		files[i] = file[len("captures/") : len(file)-len(".json")]
	}
	return files
}

// problemsOf returns "rule path" for each problem in err, which must be nil or a validate.Problems.
func problemsOf(tb testing.TB, err error) []string {
	tb.Helper()
	problems, ok := errors.AsType[validate.Problems](err)
	require.Equal(tb, err != nil, ok, "%v", err)
	var found []string
	for _, p := range problems {
		found = append(found, string(p.Rule)+" "+p.Path)
	}
	return found
}

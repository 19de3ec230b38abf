package kind_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func FuzzObservationV1(f *testing.F)         { fuzz(f, "observation-v1") }
func FuzzObservationV2(f *testing.F)         { fuzz(f, "observation-v2") }
func FuzzObservationV1Request(f *testing.F)  { fuzz(f, "observation-v1-request") }
func FuzzObservationV2Request(f *testing.F)  { fuzz(f, "observation-v2-request") }
func FuzzObservationV1Response(f *testing.F) { fuzz(f, "observation-v1-response") }
func FuzzObservationV2Response(f *testing.F) { fuzz(f, "observation-v2-response") }
func FuzzManagerSnapshot(f *testing.F)       { fuzz(f, "manager-snapshot") }
func FuzzTargetSet(f *testing.F)             { fuzz(f, "target-set") }
func FuzzNodeMetrics(f *testing.F)           { fuzz(f, "node-metrics") }
func FuzzMetricsSample(f *testing.F)         { fuzz(f, "metrics-sample") }
func FuzzMetricsSampleRequest(f *testing.F)  { fuzz(f, "metrics-sample-request") }
func FuzzMetricsSampleResponse(f *testing.F) { fuzz(f, "metrics-sample-response") }
func FuzzNodeAction(f *testing.F)            { fuzz(f, "node-action") }
func FuzzActionResultRequest(f *testing.F)   { fuzz(f, "action-result-request") }
func FuzzActionResultResponse(f *testing.F)  { fuzz(f, "action-result-response") }
func FuzzServiceRuntimeInfo(f *testing.F)    { fuzz(f, "service-runtime-info") }
func FuzzNodeRuntimeInfo(f *testing.F)       { fuzz(f, "node-runtime-info") }
func FuzzClusterNode(f *testing.F)           { fuzz(f, "cluster-node") }

var vectors = sync.OnceValues(func() ([]vector.Vector, error) { return vector.Load(swarmpact.Testdata()) })

// fuzz starts from the kind's vectors. A second reader, jsontext with its own check for repeated names,
// must agree on what is JSON, and what is accepted must survive a round trip.
func fuzz(f *testing.F, name string) {
	k, err := kind.Find(name)
	require.NoError(f, err)
	all, err := vectors()
	require.NoError(f, err)
	for _, v := range all {
		var request struct{ Document string }
		if v.Suite == "validate-"+name && !strings.Contains(v.Name, "length") || v.Suite == "validate-json" {
			require.NoError(f, json.Unmarshal(v.Request, &request))
			f.Add([]byte(request.Document))
		}
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := k.Parse(data)
		_, again := k.Parse(data)
		require.Equal(t, err, again)

		problems := found(err)
		require.LessOrEqual(t, len(problems), 101)
		if !slices.Equal(problems, []string{"$ limit"}) {
			notJSON := len(problems) == 1 && (problems[0] == "$ syntax" || strings.HasSuffix(problems[0], " duplicate-member"))
			require.Equal(t, !notJSON, jsontext.Value(bytes.TrimPrefix(data, []byte("\ufeff"))).IsValid(), problems)
		}
		if err == nil {
			require.NoError(t, k.Check(value))
			back, err := k.Parse(marshal(t, value))
			require.NoError(t, err)
			require.Empty(t, cmp.Diff(value, back))
		}
	})
}

// found returns "path rule" for each problem of err.
func found(err error) []string {
	var list []string
	for _, p := range kind.Problems(err) {
		list = append(list, p.Path+" "+string(p.Rule))
	}
	return list
}

package validate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/validate"
)

// The golden vectors hold the rules. These tests hold what a vector cannot say: that nothing more is
// reported, and how Go values fare.

// found returns "path rule" for each problem of err.
func found(err error) []string {
	var list []string
	problems, _ := errors.AsType[validate.Problems](err)
	for _, p := range problems {
		list = append(list, p.Path+" "+string(p.Rule))
	}
	return list
}

func parse[T validate.Document](text string) []string {
	_, err := validate.Parse[T]([]byte(text))
	return found(err)
}

func TestAWrongDiscriminatorIsReportedAlone(t *testing.T) {
	const head = `"schemaVersion":2,"reporterSessionId":"s","observationSequence":1,"observedAt":0`
	for members, want := range map[string][]string{
		`"reason":7,"localSwarmNodeId":7`:                                                 {"$.state required"},
		`"reason":7,"localSwarmNodeId":7,"state":"gone"`:                                  {"$.state enum"},
		`"state":"member","localSwarmNodeId":"a","swarmClusterId":7`:                      {"$.controlAvailable required"},
		`"state":"member","localSwarmNodeId":"a","controlAvailable":null`:                 {"$.controlAvailable type"},
		`"state":"member","localSwarmNodeId":"a","controlAvailable":false`:                nil,
		`"state":"member","localSwarmNodeId":7,"swarmClusterId":7,"controlAvailable":"1"`: {"$.localSwarmNodeId type", "$.controlAvailable type"},
		`"managerSnapshot":{"nodes":[7]},"controlAvailable":true,"state":"not-member"`:    {"$.controlAvailable unknown-member", "$.managerSnapshot unknown-member"},
	} {
		require.Equal(t, want, parse[contract.ObservationV2]("{"+head+","+members+"}"), members)
	}
}

func TestGoValuesWithoutJSON(t *testing.T) {
	request := wiretest.Request()
	request.NodeToken = contract.NewSecret("\xff").Wire()
	request.Observation.ManagerSnapshot.Nodes[1].NodeName = "a\xffb"
	request.Observation.ManagerSnapshot.Nodes[1].Role = "\xff"
	require.Equal(t, []string{
		"$.nodeToken format", "$.observation.managerSnapshot.nodes[1].nodeName format", "$.observation.managerSnapshot.nodes[1].role format",
	}, found(validate.Check(request)))

	require.Equal(t, []string{"$.message format"}, found(validate.Check(contract.ActionResultResponse{Message: "\xff"})))
	require.Equal(t, []string{"$.cpuUsagePercent range", "$.memoryUsedMB range", "$.networkTxBytesPerSec range"}, found(validate.Check(
		contract.NodeMetricsSample{CPUUsagePercent: math.NaN(), MemoryUsedMB: math.Inf(1), NetworkTxBytesPerSec: new(math.Inf(-1))})))
}

func TestZeroValuesAndNil(t *testing.T) {
	require.Equal(t, []string{"$.schemaVersion enum", "$.reporterSessionId format", "$.observationSequence range", "$.state enum"},
		found(validate.Check(contract.ObservationV2{})))

	set := wiretest.TargetSet()
	set.Targets = nil
	require.Contains(t, found(validate.Check(set)), "$.targets range")

	for _, input := range []any{nil, (*contract.TargetSet)(nil), map[string]any(nil), 7, "{}", []any{}, wiretest.Request(), make(chan int)} {
		problems := validate.TargetSet(input)
		require.Len(t, problems, 1, "%T", input)
		require.Contains(t, problems[0], "$: must be an object")
	}
	require.Contains(t, validate.TargetSet([]byte(nil))[0], "$: must be JSON")
	require.Equal(t, []string{}, validate.TargetSet(wiretest.TargetSet()))
}

func TestDecodedMapsAreNotRepaired(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"], cycle["b"] = cycle, cycle
	for _, c := range []struct {
		member string
		value  any
		want   string
	}{
		{"observedAt", 5, ""},
		{"observedAt", uint8(5), ""},
		{"observedAt", json.Number("5.0"), ""},
		{"observedAt", json.Number(`5,"x":1`), "$.observedAt: must be an integer"},
		{"observedAt", math.NaN(), "$.observedAt: must be from 0 to 9007199254740991"},
		{"observedAt", int64(9007199254740993), "$.observedAt: must be from 0 to 9007199254740991"},
		{"observedAt", func() {}, "$.observedAt: must be an integer"},
		{"reporterSessionId", "a\xffb", "$.reporterSessionId: must be valid UTF-8"},
		{"state", contract.ObservationStateNotMember, ""},
		{"extra", cycle, "$: must nest at most 64 objects and arrays"},
	} {
		tree := map[string]any{"schemaVersion": 2.0, "reporterSessionId": "s", "observationSequence": 1.0, "observedAt": 0.0, "state": "not-member"}
		tree[c.member] = c.value
		require.Equal(t, c.want, strings.Join(validate.ObservationV2(tree), "\n"))
	}
}

func TestParseReturnsAnUnsealedDocument(t *testing.T) {
	for _, own := range []contract.Digest{"", wiretest.Snapshot().SnapshotDigest} {
		set := wiretest.TargetSet()
		set.TargetSetDigest = own
		parsed, err := validate.Parse[contract.TargetSet](marshal(t, set))
		require.Len(t, found(err), 1)
		require.Equal(t, set, parsed)

		set.Generation = 0
		parsed, err = validate.Parse[contract.TargetSet](marshal(t, set))
		require.Contains(t, found(err), "$.generation range", "every other rule has run")
		require.Zero(t, parsed)
	}

	document := contract.SnapshotDocument{SwarmClusterID: "another", Snapshot: *wiretest.Snapshot()}
	parsed, err := validate.Parse[contract.SnapshotDocument](marshal(t, document))
	require.Equal(t, []string{"$.snapshot.snapshotDigest digest"}, found(err))
	require.Equal(t, document, parsed)

	twice := bytes.Replace(marshal(t, wiretest.TargetSet()), []byte("{"), []byte(`{"targetSetDigest":"",`), 1)
	set, err := validate.Parse[contract.TargetSet](twice)
	require.Equal(t, []string{"$.targetSetDigest duplicate-member"}, found(err))
	require.Zero(t, set)

	observation := wiretest.Request().Observation
	observation.SwarmClusterID = "another"
	observation, err = validate.Parse[contract.ObservationV2](marshal(t, observation))
	require.Equal(t, []string{"$.managerSnapshot.snapshotDigest digest"}, found(err))
	require.Zero(t, observation, "the snapshot's digest is not the observation's own")
}

func TestANestedDocumentKeepsItsCrossFieldRules(t *testing.T) {
	request := wiretest.Request()
	request.NodeID = ""
	request.Observation.ManagerSnapshot.NodeCount = 9
	require.Equal(t, []string{
		"$.nodeId format", "$.observation.managerSnapshot.nodeCount count", "$.observation.managerSnapshot.snapshotDigest digest",
	}, found(validate.Check(request)))

	v1 := wiretest.ObservationV1()
	v1.ManagerSnapshot.NodeCount = 9
	require.Equal(t, []string{"$.controlAvailable required", "$.managerSnapshot.nodeCount count"},
		parse[contract.ObservationV1](strings.Replace(string(marshal(t, v1)), `"controlAvailable":true,`, "", 1)))
}

func TestReceiptsBind(t *testing.T) {
	request, receipt := wiretest.Request(), wiretest.Receipt()
	parsed, err := validate.ParseReceipt(marshal(t, receipt), request)
	require.NoError(t, err)
	require.Equal(t, receipt, parsed)
	require.Empty(t, validate.ObservationV2Response(&receipt, marshal(t, request)))

	request.Observation.ObservedAt++
	parsed, err = validate.ParseReceipt(marshal(t, receipt), request)
	require.Equal(t, []string{"$.observationDigest binding"}, found(err))
	ours, _ := digest.ObservationV2(request.Observation)
	require.Regexp(t, string(ours)+", not "+string(receipt.ObservationDigest)+".*docs/porting.md", err.Error())
	require.Zero(t, parsed)

	_, err = validate.ParseReceipt(marshal(t, receipt), contract.ObservationV2Request{})
	require.Equal(t, []string{"$ binding"}, found(err))
	require.Len(t, validate.ObservationV2Response(receipt, nil), 1)
}

func TestSyntaxMessagesGiveThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "line 1, column 1, there is no value",
		"{\r\n \"é\": x}":             "line 2, column 7, this character is not allowed here",
		"\ufeff{\"a\":\"\xff\"}":      "line 1, column 7, the bytes are not UTF-8",
		`{"message":"ab\ud800 and"}`:  "line 1, column 15, the escape is invalid",
		"{\"accepted\":true\n":        "line 2, column 1, the text ends too soon",
		"{\"accepted\":true}\n\n  {}": "line 3, column 3, there is more data after the value",
		`{"accepted":tr`:              "line 1, column 15, the text ends too soon",
		`{"x":[1, ]}`:                 "line 1, column 8, a trailing comma is not allowed",
		`{"accepted":true /* yes */}`: "line 1, column 18, a comment is not allowed",
		"{}\n# end":                   "line 2, column 1, a comment is not allowed",
		"{\"message\":\"a\t# b\"}":    "line 1, column 14, this character is not allowed here",
	} {
		_, err := validate.Parse[contract.ActionResultResponse]([]byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestNoMessageHoldsASecret(t *testing.T) {
	body := string(marshal(t, wiretest.Request()))
	quoted := `"` + wiretest.Token + `"`
	for _, bad := range []string{
		`"hunter2 x"`, `"hunter2\q"`, `"hunter2` + "\xff\"", `["hunter2"]`, `hunter2`, `"hunter2","nodeToken":"hunter2"`, `"hunter2`,
	} {
		_, err := validate.Parse[contract.ObservationV2Request]([]byte(strings.Replace(body, quoted, bad, 1)))
		require.Error(t, err, bad)
		require.NotContains(t, fmt.Sprintf("%v %#v", err, err), "hunter", bad)
	}
}

func TestParseSharesNoMemoryWithItsInput(t *testing.T) {
	data := marshal(t, wiretest.Request())
	before := slices.Clone(data)
	parsed, err := validate.Parse[contract.ObservationV2Request](data)
	require.NoError(t, err)
	require.Equal(t, before, data)

	clear(data)
	_, err = validate.Parse[contract.ObservationV2Request](bytes.ReplaceAll(before, []byte("host"), []byte("HOST")))
	require.Error(t, err)
	require.Equal(t, before, marshal(t, parsed))
}

// A sync.Pool survives one collection, so an input that a pooled value refers to would survive it too.
func TestParseKeepsNoReferenceToItsInput(t *testing.T) {
	canonical, err := validate.Marshal(wiretest.Request())
	require.NoError(t, err)
	for name, edit := range map[string][2]string{
		"canonical":          {"", ""},
		"escaped token":      {"hunter2", `hunter\u0032`},
		"read by reflection": {`"schemaVersion":2`, `"schemaVersion":2.0`},
		"unknown member":     {`"state"`, `"st\u0061tus"`},
		"bad syntax":         {"hunter2", `hunter2\q`},
	} {
		input := bytes.Replace(canonical, []byte(edit[0]), []byte(edit[1]), 1)
		reference := weak.Make(&input[0])
		request, _, err := validate.ParseRequest(input)
		runtime.GC()
		require.Nil(t, reference.Value(), name)
		runtime.KeepAlive(request)
		runtime.KeepAlive(err)
	}
}

// The digests that reuse the written node list must be those that package digest computes from nothing.
func TestParseRequestAndMarshalAgreeWithPackageDigest(t *testing.T) {
	for _, workers := range []int{0, 1, 300, 2} {
		request := wiretest.Request()
		nodes := request.Observation.ManagerSnapshot.Nodes
		worker := nodes[1]
		for i := range workers {
			worker.SwarmNodeID, worker.NodeName = fmt.Sprint("x", i), fmt.Sprint("<é\"\u2028\\", i)
			nodes = append(nodes, worker)
		}
		snapshot, err := digest.SealManagerSnapshot("swarm-1", nodes)
		require.NoError(t, err)
		request.Observation.ManagerSnapshot = &snapshot
		want, err := digest.ObservationV2(request.Observation)
		require.NoError(t, err)

		sent, err := validate.Marshal(request)
		require.NoError(t, err)
		again, sum, err := validate.MarshalRequest(request)
		require.NoError(t, err)
		require.Equal(t, sent, again)
		require.Equal(t, want, sum)
		unusual := bytes.Replace(sent, []byte(`"schemaVersion":2`), []byte(`"\u0073chemaVersion":2.0`), 1) // read by reflection
		for _, body := range [][]byte{sent, marshal(t, request), unusual} {
			parsed, sum, err := validate.ParseRequest(body)
			require.NoError(t, err)
			require.Equal(t, request, parsed)
			require.Equal(t, want, sum)
		}

		snapshot.Nodes[1].State = contract.SwarmNodeStateDown // in place, so a remembered list would be stale
		wrongDigest := []string{"$.observation.managerSnapshot.snapshotDigest digest"}
		_, err = validate.Marshal(request)
		require.Equal(t, wrongDigest, found(err))
		require.ErrorContains(t, err, ", not "+string(snapshot.SnapshotDigest))
		_, _, err = validate.MarshalRequest(request)
		require.Equal(t, wrongDigest, found(err))
		parsed, sum, err := validate.ParseRequest(marshal(t, request))
		require.Equal(t, wrongDigest, found(err))
		require.Zero(t, parsed)
		require.Zero(t, sum)
	}
}

func marshal(t require.TestingT, value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return data
}

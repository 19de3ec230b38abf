package contract_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
)

func marshal(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

func TestMarshalWritesTheVariant(t *testing.T) {
	const (
		v1      = `"schemaVersion":1,"reporterSessionId":"","observationSequence":0,"observedAt":0`
		v2      = `"schemaVersion":2,"reporterSessionId":"","observationSequence":0,"observedAt":0`
		receipt = `"schemaVersion":2,"nodeId":"","reporterSessionId":"","observationSequence":0,"observationDigest":""`
	)
	mistaken := contract.NewObservationV2Worker("w")
	mistaken.SwarmClusterID, mistaken.Reason = "s", contract.UnknownReasonQueryFailed
	var request contract.ObservationV2Request

	for _, c := range []struct {
		value any
		want  string
	}{
		{contract.NewObservationV1Unknown(""), `{` + v1 + `,"state":"unknown","reason":""}`},
		{contract.NewObservationV1NotMember(), `{` + v1 + `,"state":"not-member"}`},
		{contract.NewObservationV1Member("", "", false, nil), `{` + v1 + `,"state":"member","swarmClusterId":"","localSwarmNodeId":"","controlAvailable":false}`},
		{contract.NewObservationV2Unknown(""), `{` + v2 + `,"state":"unknown","reason":""}`},
		{contract.NewObservationV2NotMember(), `{` + v2 + `,"state":"not-member"}`},
		{contract.NewObservationV2Worker(""), `{` + v2 + `,"state":"member","localSwarmNodeId":"","controlAvailable":false}`},
		{contract.NewObservationV2Manager("", "", nil), `{` + v2 + `,"state":"member","swarmClusterId":"","localSwarmNodeId":"","controlAvailable":true}`},
		{mistaken, `{` + v2 + `,"state":"member","reason":"query-failed","swarmClusterId":"s","localSwarmNodeId":"w","controlAvailable":false}`},
		{contract.NewAcceptedReceipt(request, "", 0, 0), `{` + receipt + `,"state":"accepted","acceptedAt":0,"targetGenerationAtAcceptance":0}`},
		{contract.NewRejectedReceipt(request, "", 0, contract.RejectionCodeSequenceGap), `{` + receipt + `,"state":"rejected","rejectedAt":0,"code":"sequence-gap","retryable":false}`},
		{contract.NewRejectedReceipt(request, "", 0, contract.RejectionCodeAcceptanceRace), `{` + receipt + `,"state":"rejected","rejectedAt":0,"code":"acceptance-race","retryable":true}`},
		{contract.NewReadyTargetSet("", "", 0, 0, 0, nil), `{"schemaVersion":1,"state":"ready","cloudlyClusterId":"","swarmClusterId":"","generation":0,"targetSetDigest":"","acceptedAt":0,"freshUntil":0,"targets":[]}`},
		{contract.NewUnavailableTargetSet("", 0, 0, ""), `{"schemaVersion":1,"state":"unavailable","cloudlyClusterId":"","generation":0,"changedAt":0,"reason":""}`},
		{contract.ManagerSnapshot{}, `{"snapshotVersion":0,"snapshotDigest":"","nodeCount":0,"managerCount":0,"nodes":[]}`},
		{contract.ClusterNodeData{}, `{"clusterId":"","nodeType":"","status":"","role":"","joinedAt":0,"lastHealthCheck":0,"sshKeys":[],"requiredDebianPackages":[]}`},
		{contract.SSHKey{Private: contract.NewSecret("").Wire()}, `{"keyName":"","public":""}`},
		{contract.MetricsSampleResponse{}, `{"accepted":false}`},
		{contract.MetricsSampleResponse{PendingActions: []contract.NodeAction{}}, `{"accepted":false,"pendingActions":[]}`},
	} {
		require.JSONEq(t, c.want, marshal(t, c.value))
	}
}

func TestMarshalKeepsTheDeclaredOrderAndTheCallersEscaping(t *testing.T) {
	snapshot := &contract.ManagerSnapshot{Nodes: []contract.SnapshotNode{{NodeName: "<"}}}
	observation := contract.NewObservationV2Manager("s", "n", snapshot)
	const want = `{"schemaVersion":2,"reporterSessionId":"","observationSequence":0,"observedAt":0,"state":"member","swarmClusterId":"s",` +
		`"localSwarmNodeId":"n","controlAvailable":true,"managerSnapshot":{"snapshotVersion":0,"snapshotDigest":"","nodeCount":0,` +
		`"managerCount":0,"nodes":[{"swarmNodeId":"","nodeName":"<","platform":"","role":"","availability":"","state":""}]}}`
	unescaped, err := observation.MarshalJSON()
	require.NoError(t, err)
	require.Equal(t, want, string(unescaped))
	require.Equal(t, strings.Replace(want, "<", `\u003c`, 1), marshal(t, observation))
}

func TestMarshalMissesNoField(t *testing.T) {
	for _, pointer := range []any{&contract.ObservationV1{}, &contract.ObservationV2{}, &contract.ObservationV2Response{}, &contract.TargetSet{}} {
		wiretest.EachField(pointer, func(name string, field reflect.Value) {
			before := marshal(t, pointer)
			wiretest.Change(field)
			require.NotEqual(t, before, marshal(t, pointer), "%T%s is not written", pointer, name)
		})
	}
}

// Embedding promotes a MarshalJSON, which then writes none of the outer struct's fields.
func TestOnlyAUnionMarshalsItself(t *testing.T) {
	var got []string
	for _, s := range document.Objects(document.All...) {
		for method := range reflect.PointerTo(s.Type).Methods() {
			if strings.Contains(method.Name, "arshal") {
				got = append(got, s.Name+"."+method.Name)
			}
		}
	}
	require.ElementsMatch(t, []string{
		"ObservationV1.MarshalJSON", "ObservationV2.MarshalJSON", "ObservationV2Response.MarshalJSON", "TargetSet.MarshalJSON",
	}, got)
}

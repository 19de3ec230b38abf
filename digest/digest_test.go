package digest_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
)

type object = map[string]any

// both returns a document's input and digest, and checks that they fail together.
func both(t require.TestingT, document any) (input []byte, sum contract.Digest, err error) {
	var inputErr error
	switch v := document.(type) {
	case contract.ObservationV1:
		input, inputErr = digest.ObservationV1Input(v)
		sum, err = digest.ObservationV1(v)
	case contract.ObservationV2:
		input, inputErr = digest.ObservationV2Input(v)
		sum, err = digest.ObservationV2(v)
	case contract.SnapshotDocument:
		input, inputErr = digest.ManagerSnapshotInput(v.SwarmClusterID, v.Snapshot)
		sum, err = digest.ManagerSnapshot(v.SwarmClusterID, v.Snapshot)
	case contract.TargetSet:
		input, inputErr = digest.TargetSetInput(v)
		sum, err = digest.TargetSet(v)
	}
	require.Equal(t, inputErr, err)
	return input, sum, err
}

// general computes a digest input the long way, from the document's JSON.
func general(t require.TestingT, document any) string {
	data, err := json.Marshal(document)
	require.NoError(t, err)
	var tree object
	require.NoError(t, json.Unmarshal(data, &tree))
	switch document.(type) {
	case contract.ObservationV1:
		tree = object{"domain": "serve.zone/spark-swarm-observation-v1", "observation": tree}
	case contract.ObservationV2:
		tree = object{"domain": "serve.zone/spark-swarm-observation-v2", "observation": tree}
	case contract.SnapshotDocument:
		delete(tree["snapshot"].(object), "snapshotDigest")
		tree["domain"] = "serve.zone/swarm-manager-snapshot-v1"
	case contract.TargetSet:
		tree = object{"domain": "serve.zone/cluster-runtime-target-set-v1", "targetSet": object{
			"cloudlyClusterId": tree["cloudlyClusterId"], "schemaVersion": tree["schemaVersion"],
			"swarmClusterId": tree["swarmClusterId"], "targets": tree["targets"],
		}}
	}
	var text jsontext.Value
	text, err = json.Marshal(tree)
	require.NoError(t, err)
	require.NoError(t, text.Canonicalize())
	return string(text)
}

func requireGeneral(t require.TestingT, document any) {
	want := general(t, document)
	input, sum, err := both(t, document)
	require.NoError(t, err)
	require.Equal(t, want, string(input))
	require.Equal(t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(want))), string(sum))
}

func samples() []any {
	return []any{
		new(wiretest.ObservationV1()), new(wiretest.Request().Observation), new(wiretest.TargetSet()),
		&contract.SnapshotDocument{SwarmClusterID: "swarm-1", Snapshot: *wiretest.Snapshot()},
	}
}

func TestWritersEqualAGeneralCanonicalizer(t *testing.T) {
	for _, sample := range samples() {
		typ := reflect.TypeOf(sample).Elem()
		t.Run(typ.Name(), func(t *testing.T) {
			wiretest.Check(t, func(t *rapid.T) {
				for range 5 {
					document := wiretest.Faulty(t, typ)
					if set, ok := document.(contract.TargetSet); ok {
						set.State = contract.TargetSetStateReady
						document = set
					}
					if tooLarge(t, document) {
						continue
					}
					requireGeneral(t, document)
				}
			})
		})
	}
}

// tooLarge reports whether the document has 2^53 in it, which the drawing uses as a fault.
func tooLarge(t require.TestingT, document any) bool {
	data, err := json.Marshal(document)
	require.NoError(t, err)
	return bytes.Contains(data, []byte("9007199254740992"))
}

func TestLongListsAreHashedWhole(t *testing.T) {
	observation, set := wiretest.Request().Observation, wiretest.TargetSet()
	observation.ManagerSnapshot.Nodes = slices.Repeat(observation.ManagerSnapshot.Nodes, 500)
	set.Targets = slices.Repeat(set.Targets, 1000)
	requireGeneral(t, observation)
	requireGeneral(t, set)
}

func TestWritersMissNoField(t *testing.T) {
	leftOut := []string{
		"SnapshotDocument.Snapshot.SnapshotDigest",
		"TargetSet.Generation", "TargetSet.TargetSetDigest", "TargetSet.AcceptedAt", "TargetSet.FreshUntil",
		"TargetSet.ChangedAt", "TargetSet.Reason",
	}
	for _, sample := range samples() {
		document := reflect.ValueOf(sample).Elem()
		wiretest.EachField(sample, func(name string, field reflect.Value) {
			name = document.Type().Name() + name
			_, before, err := both(t, document.Interface())
			require.NoError(t, err)
			wiretest.Change(field)
			_, after, _ := both(t, document.Interface())
			require.Equal(t, slices.Contains(leftOut, name), before == after, "is %s left out of the digest?", name)
		})
	}
}

func TestValuesWithoutAJSONFormHaveNoDigest(t *testing.T) {
	for name, spoil := range map[string]func(*contract.ObservationV2){
		"nodeName is not valid UTF-8":          func(o *contract.ObservationV2) { o.ManagerSnapshot.Nodes[1].NodeName = "a\xffb" },
		"state is not valid UTF-8":             func(o *contract.ObservationV2) { o.State = "\xed\xa0\x80" },
		"reachability is not valid UTF-8":      func(o *contract.ObservationV2) { o.ManagerSnapshot.Nodes[0].ManagerStatus.Reachability = "\xff" },
		"observedAt is beyond 2^53 - 1":        func(o *contract.ObservationV2) { o.ObservedAt = 9007199254740993 },
		"observationSequence is beyond 2^53 -": func(o *contract.ObservationV2) { o.ObservationSequence = -1 << 53 },
	} {
		observation := wiretest.Request().Observation
		spoil(&observation)
		input, sum, err := both(t, observation)
		require.ErrorIs(t, err, digest.ErrNoJSONForm)
		require.ErrorContains(t, err, name)
		require.Empty(t, input)
		require.Empty(t, sum)
	}
	requireGeneral(t, wiretest.Request().Observation) // a failure leaves nothing behind

	_, _, err := both(t, contract.NewUnavailableTargetSet("c", 1, 0, contract.UnavailableReasonStale))
	require.ErrorIs(t, err, digest.ErrNotReady)
}

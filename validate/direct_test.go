package validate_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// closedSamples returns a pointer to a valid value of every variant that has a direct check.
func closedSamples() []any {
	request := wiretest.Request()
	const reason = contract.UnknownReasonQueryFailed
	return []any{
		&request,
		&contract.ObservationV1Request{NodeID: "n", NodeToken: request.NodeToken, Observation: wiretest.ObservationV1()},
		new(wiretest.ObservationV1()),
		new(contract.NewObservationV1Unknown(reason).Stamped("s", 1, 0)),
		new(contract.NewObservationV1NotMember().Stamped("s", 1, 0)),
		new(wiretest.Request().Observation),
		new(contract.NewObservationV2Worker("w").Stamped("s", 1, 0)),
		new(contract.NewObservationV2Unknown(reason).Stamped("s", 1, 0)),
		new(contract.NewObservationV2NotMember().Stamped("s", 1, 0)),
		new(wiretest.Receipt()),
		new(contract.NewRejectedReceipt(request, wiretest.Receipt().ObservationDigest, 0, contract.RejectionCodeSequenceGap)),
		&contract.SnapshotDocument{SwarmClusterID: "swarm-1", Snapshot: *wiretest.Snapshot()},
		new(wiretest.TargetSet()),
		new(contract.NewUnavailableTargetSet("c", 0, 0, contract.UnavailableReasonStale)),
	}
}

func passesTags(pointer any) bool {
	report := wire.Check(pointer, wire.Options{})
	return len(report.Problems()) == 0
}

func TestDirectChecksEqualTheTags(t *testing.T) {
	for _, sample := range closedSamples() {
		typ, verdicts := reflect.TypeOf(sample).Elem(), map[bool]int{}
		wiretest.Check(t, func(t *rapid.T) {
			for range 5 {
				pointer := reflect.New(typ)
				pointer.Elem().Set(reflect.ValueOf(wiretest.Faulty(t, typ)))
				want := passesTags(pointer.Interface())
				require.Equal(t, want, validate.Direct(pointer.Interface()), "%+v", pointer.Elem())
				verdicts[want]++
			}
		})
		require.Greater(t, min(verdicts[true], verdicts[false]), 20, "%v: both verdicts are tried", typ)
	}
}

func TestDirectChecksMissNoField(t *testing.T) {
	for _, sample := range closedSamples() {
		require.True(t, validate.Direct(sample), "%T", sample)
		wiretest.EachField(sample, func(name string, field reflect.Value) {
			switch {
			case field.Kind() == reflect.Bool: // wrong only in another variant
				wiretest.Change(field)
				require.Equal(t, passesTags(sample), validate.Direct(sample), "%T%s", sample, name)
				return
			case field.CanInt():
				field.SetInt(-1)
			case field.CanFloat():
				field.SetFloat(-1)
			default:
				wiretest.SetText(field, "\xff")
			}
			require.False(t, validate.Direct(sample), "%T%s is not checked", sample, name)
		})
	}
}

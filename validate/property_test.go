package validate_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// Kind is a row of the table, with the generic functions for its type.
type Kind struct {
	*document.Kind
	Parse   func(data []byte) (any, error)
	Check   func(value any) error
	Marshal func(value any) ([]byte, error)
}

func of[T validate.Document]() Kind {
	return Kind{
		Kind:    document.Of[T](),
		Parse:   func(data []byte) (any, error) { return validate.Parse[T](data) },
		Check:   func(value any) error { return validate.Check(value.(T)) },
		Marshal: func(value any) ([]byte, error) { return validate.Marshal(value.(T)) },
	}
}

func eachKind(t *testing.T, property func(*rapid.T, Kind)) {
	for _, k := range wireKinds() {
		t.Run(k.Name, func(t *testing.T) { wiretest.Check(t, func(t *rapid.T) { property(t, k) }) })
	}
}

func TestRoundTrip(t *testing.T) {
	eachKind(t, func(t *rapid.T, k Kind) {
		value := wiretest.Valid(t, k.Type)
		data := marshal(t, value)

		strict, plain := reflect.New(k.Type), reflect.New(k.Type)
		report := wire.Decode(data, strict.Interface(), wire.Options{Open: k.Open})
		require.Empty(t, report.Problems())
		require.Empty(t, cmp.Diff(value, strict.Elem().Interface()))
		require.NoError(t, json.Unmarshal(data, plain.Interface()))
		require.Empty(t, cmp.Diff(value, plain.Elem().Interface()))

		if parsed, err := k.Parse(data); err == nil {
			require.Empty(t, cmp.Diff(value, parsed))
		}
	})
}

func TestAValueGetsTheVerdictOfItsJSON(t *testing.T) {
	eachKind(t, func(t *rapid.T, k Kind) {
		for range 3 {
			value := wiretest.Faulty(t, k.Type)
			_, err := k.Parse(marshal(t, value))
			require.Equal(t, err, k.Check(value), "%s", marshal(t, value))
			sent, marshalErr := k.Marshal(value)
			require.Equal(t, err, marshalErr)
			require.Equal(t, err == nil, sent != nil)
		}
	})
}

func TestEveryFormOfInputGetsOneVerdict(t *testing.T) {
	wiretest.Check(t, func(t *rapid.T) {
		sameForAllForms(t, validate.ObservationV2Request, wiretest.Faulty(t, reflect.TypeFor[contract.ObservationV2Request]()))
		sameForAllForms(t, validate.ObservationV1, wiretest.Faulty(t, reflect.TypeFor[contract.ObservationV1]()))
		sameForAllForms(t, validate.ObservationV2, wiretest.Faulty(t, reflect.TypeFor[contract.ObservationV2]()))
		sameForAllForms(t, validate.TargetSet, wiretest.Faulty(t, reflect.TypeFor[contract.TargetSet]()))
		sameForAllForms(t, func(receipt any) []string { return validate.ObservationV2Response(receipt, wiretest.Request()) },
			wiretest.Faulty(t, reflect.TypeFor[contract.ObservationV2Response]()))
	})
}

func sameForAllForms(t *rapid.T, validator func(any) []string, value any) {
	data, pointer := marshal(t, value), reflect.New(reflect.TypeOf(value))
	pointer.Elem().Set(reflect.ValueOf(value))
	var tree map[string]any
	require.NoError(t, json.Unmarshal(data, &tree))
	for _, form := range []any{pointer.Interface(), data, json.RawMessage(data), tree} {
		require.ElementsMatch(t, validator(value), validator(form), "%T", form)
	}
}

func TestAZeroValueGetsTheVerdictOfItsJSON(t *testing.T) {
	for _, k := range wireKinds() {
		zero := reflect.Zero(k.Type).Interface()
		_, err := k.Parse(marshal(t, zero))
		require.Equal(t, found(err), found(k.Check(zero)), k.Name)
	}
}

package record

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

// filled returns a value in which every field, at any depth, is set and differs from the others. So a field
// that a struct gains and its codec misses makes the round trips below fail.
func filled[T any](t *testing.T) (value T) {
	count := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch count++; v.Kind() {
		case reflect.String:
			v.SetString(fmt.Sprint("text-", count))
		case reflect.Int, reflect.Int64:
			v.SetInt(int64(count))
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		default:
			t.Fatalf("filled cannot set a %s", v.Type())
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func TestHeadCodecHasEveryField(t *testing.T) {
	want := filled[Head](t)
	got, err := DecodeHead(want.Record())
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestNodeCodecHasEveryField(t *testing.T) {
	want := filled[Node](t)
	got, err := DecodeNode(want.Record("a"))
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestSnapshotCodecHasEveryField(t *testing.T) {
	want := filled[*contract.ManagerSnapshot](t)
	want.SnapshotVersion, want.NodeCount = 1, int64(len(want.Nodes)) // as in every valid snapshot
	got, err := DecodeSnapshot(Snapshot(want), "swarm", want.SnapshotDigest)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestActionCodecHasEveryField(t *testing.T) {
	action := filled[Action](t)
	action.ResultText = "" // it has a record of its own
	for _, payload := range []*contract.NodeActionPayload{action.Payload, {DrainFirst: new(false)}, {}, nil} {
		action.Payload = payload
		got, err := DecodeActions(Actions("a/open", []Action{action}))
		require.NoError(t, err)
		require.Equal(t, []Action{action}, got)
	}
}

func TestEnrolmentCodecHasEveryField(t *testing.T) {
	want := filled[Enrolment](t)
	got, err := DecodeEnrolment(want.Record("n1"))
	require.NoError(t, err)
	require.Equal(t, want, got)
}

package wire

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

func TestDeclaredHidesTheSendersNames(t *testing.T) {
	shape := ShapeOf(reflect.TypeFor[contract.SnapshotDocument]())
	for path, want := range map[string]string{
		"$":                               "$",
		"$.snapshot.nodes[12].role":       "$.snapshot.nodes[12].role",
		"$.secret":                        "$[…]",
		"$.snapshots.nodes":               "$[…]",
		`$.snapshot["a.b"].nodes`:         "$.snapshot[…]",
		`$.snapshot.nodes["secret"]`:      "$.snapshot.nodes[…]",
		"$.snapshot.nodes[0].role.x[1]":   "$.snapshot.nodes[0].role[…]",
		"$.snapshot.nodes[0].secret.role": "$.snapshot.nodes[0][…]",
	} {
		require.Equal(t, want, shape.Declared(path))
	}
}

package controller_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Each file was written by the release of its format, 06f6493 or a868a4b, and must never change. It has every kind of
// record of that format, a dead controller's turn included, and what the release itself answered from them.
func TestReleasedRecordsOpenWhole(t *testing.T) {
	for _, file := range []string{"testdata/released-1.json", "testdata/released-2.json"} {
		t.Run(file, func(t *testing.T) {
			var released struct {
				Now         contract.Millis
				Records     dump
				Explanation map[string]any
				Actions     []contract.NodeAction
				Replays     map[string]struct {
					Observation contract.ObservationV2
					Receipt     contract.ObservationV2Response
				}
			}
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(text, &released))
			d := released.Records.open(t)
			d.Advance(released.Now.Time().Sub(d.Now()))
			requireSame := func() {
				var explanation any
				text, err := json.Marshal(explain(t, d.Controller))
				require.NoError(t, err)
				require.NoError(t, json.Unmarshal(text, &explanation))
				requireHolds(t, released.Explanation, explanation, "$")
				require.Equal(t, released.Actions, d.list())
				for nodeID, replay := range released.Replays {
					require.Equal(t, replay.Receipt, accept(t, d.Controller, node(nodeID), replay.Observation))
				}
				for i := 1; i <= 32; i++ {
					receipt, err := d.SubmitObservationV2(t.Context(), node("n4"), worker("w1").Stamped(fmt.Sprint("s", i), 1, d.millis()))
					require.NoError(t, err)
					require.Equal(t, contract.RejectionCodeSessionRetired, receipt.Code)
				}
			}
			requireSame()

			accept(t, d.Controller, node("passing"), contract.NewObservationV2NotMember().Stamped("s", 1, d.millis()))
			require.NoError(t, errorOf(d.Forget(t.Context(), node("passing"))))
			require.NotContains(t, storedKeys(t, d.store, "cluster/prod"), "turn")
			d.Controller = newController(t, controller.Config{Store: d.store, Now: d.Now})
			requireSame() // with the head in the current format
		})
	}
}

// requireHolds compares two JSON values, but lets objects have gained members.
func requireHolds(t *testing.T, want, got any, path string) {
	require.IsType(t, want, got, path)
	switch want := want.(type) {
	case map[string]any:
		for name, member := range want {
			requireHolds(t, member, got.(map[string]any)[name], path+"."+name)
		}
	case []any:
		require.Len(t, got, len(want), path)
		for i, element := range want {
			requireHolds(t, element, got.([]any)[i], fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		require.Equal(t, want, got, path)
	}
}

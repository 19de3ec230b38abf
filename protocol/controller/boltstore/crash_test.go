package boltstore_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

const (
	pathVariable  = "CRASH_TEST_FILE"
	aheadVariable = "CRASH_TEST_AHEAD" // keeps each child's reports later than those of the one before
)

// answered is a line of the child's output.
type answered struct {
	ID          controller.Identity
	Observation contract.ObservationV2
	Receipt     contract.ObservationV2Response
}

// reportUntilKilled prints each receipt as soon as the controller has given it.
func reportUntilKilled(t *testing.T, path string) {
	c, err := controller.New(controller.Config{Store: open(t, path)})
	require.NoError(t, err)
	ahead, err := time.ParseDuration(os.Getenv(aheadVariable))
	require.NoError(t, err)
	now := func() time.Time { return time.Now().Add(ahead) }
	for _, clusterID := range []string{"a", "b", "c"} {
		for _, n := range controllertest.NewFleet(controllertest.FleetConfig{ClusterID: clusterID, Managers: 1, Workers: 3, Now: now}).Nodes() {
			go func() {
				for {
					o := n.Next()
					if o.ObservationSequence%4 == 0 { // keeps the generation rising
						o = contract.NewObservationV2NotMember().Stamped(o.ReporterSessionID, o.ObservationSequence, o.ObservedAt)
					}
					receipt, _ := c.SubmitObservationV2(t.Context(), n.Identity, o)
					_ = json.NewEncoder(os.Stdout).Encode(answered{n.Identity, o, receipt})
				}
			}()
		}
	}
	_, _ = io.ReadAll(os.Stdin) // it ends with the parent
}

func TestReceiptsSurviveSIGKILL(t *testing.T) {
	if path := os.Getenv(pathVariable); path != "" {
		reportUntilKilled(t, path)
		return
	}
	t.Parallel()
	path := newPath(t)
	for round, killAfter := range []int{1, 30, 77, 150, 211} {
		process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestReceiptsSurviveSIGKILL$")
		process.Env = append(os.Environ(), pathVariable+"="+path, fmt.Sprintf("%s=%ds", aheadVariable, 4*round))
		_, err := process.StdinPipe()
		require.NoError(t, err)
		stdout, err := process.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())
		last := map[controller.Identity]answered{}
		for lines, count := bufio.NewScanner(stdout), 1; lines.Scan(); count++ {
			var a answered
			require.NoError(t, json.Unmarshal(lines.Bytes(), &a), lines.Text())
			require.Equal(t, contract.ReceiptStateAccepted, a.Receipt.State, lines.Text())
			if last[a.ID] = a; count == killAfter {
				require.NoError(t, process.Process.Kill())
			}
		}
		require.Error(t, process.Wait())
		require.NotEmpty(t, last)

		store := open(t, path)
		var replayed bool
		c, err := controller.New(controller.Config{Store: store, OnObservation: func(_ controller.Identity, o controller.ObservationOutcome) { replayed = o.Replay }})
		require.NoError(t, err)
		for id, a := range last {
			again, err := c.SubmitObservationV2(t.Context(), id, a.Observation)
			require.NoError(t, err)
			if again.Code != contract.RejectionCodeSequenceStale { // stale if the next one was stored but not printed
				require.True(t, replayed, "%v was lost", a)
				require.Equal(t, a.Receipt, again)
			}
			set, err := c.TargetSet(t.Context(), id.ClusterID)
			require.NoError(t, err)
			require.GreaterOrEqual(t, set.Generation, a.Receipt.TargetGenerationAtAcceptance)
		}
		require.NoError(t, store.Close())
	}
}

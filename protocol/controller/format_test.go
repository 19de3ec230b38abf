package controller_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// frozenFile holds format 1 as released: each record in hex, by partition and key. It must never change.
// A later format gets a file of its own, and this one must still open.
const frozenFile = "testdata/format-1.json"

type dump map[string]map[string]string

func frozenLeader(t *testing.T) contract.ObservationV2 {
	return manager(t, "m1", listed("m1"), listed("m2"), listed("w1")).Stamped("b", 1, epoch+900)
}

// playFrozenHistory returns the records after the history that the frozen file was made from.
func playFrozenHistory(t *testing.T) dump {
	d := newDesk(t, controller.Config{})
	accept(t, d.Controller, node("n1"), contract.NewObservationV2NotMember().Stamped("a", 1, epoch))
	require.NoError(t, errorOf(d.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{ID: "done", DrainFirst: true, RequestedBy: "ops"})))
	d.advance(time.Second)
	accept(t, d.Controller, node("n1"), frozenLeader(t))
	accept(t, d.Controller, node("n2"), manager(t, "m2", listed("m1"), listed("m2"), listed("w1")).Stamped("a", 1, epoch+950))
	d.post("done", "running", "")
	d.advance(time.Second)
	d.post("done", "succeeded", "up ✓")
	d.enqueue("waiting")

	played := dump{"cluster/prod": {}, "actions/prod/n1": {}}
	for partition, values := range played {
		records, err := d.store.List(t.Context(), partition)
		require.NoError(t, err)
		for _, r := range records {
			values[r.Key] = hex.EncodeToString(r.Value)
		}
	}
	return played
}

func readFrozen(t *testing.T) (frozen dump) {
	text, err := os.ReadFile(frozenFile)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &frozen))
	return frozen
}

func (d dump) open(t *testing.T) *desk {
	opened := newDesk(t, controller.Config{})
	opened.advance(3 * time.Second)
	for partition, values := range d {
		for key, text := range values {
			value, err := hex.DecodeString(text)
			require.NoError(t, err)
			require.NoError(t, opened.store.Store.Commit(t.Context(), partition, controller.Transaction{Puts: []controller.Record{{Key: key, Version: 1, Value: value}}}))
		}
	}
	return opened
}

func TestFormat1IsWritten(t *testing.T) { require.Equal(t, readFrozen(t), playFrozenHistory(t)) }

func TestFormat1Opens(t *testing.T) {
	d := readFrozen(t).open(t)
	set := read(t, d.Controller)
	want := contract.NewReadyTargetSet("prod", "swarm", 2, epoch+1000, epoch+300_900, []contract.Target{
		{CloudlyNodeID: "n1", SwarmClusterID: "swarm", SwarmNodeID: "m1", NodeName: "host-m1", Platform: "linux/amd64"},
		{CloudlyNodeID: "n2", SwarmClusterID: "swarm", SwarmNodeID: "m2", NodeName: "host-m2", Platform: "linux/amd64"},
	})
	want.TargetSetDigest = set.TargetSetDigest // the generation would have risen if it were not the stored one
	require.Equal(t, want, set)

	replayed := accept(t, d.Controller, node("n1"), frozenLeader(t))
	require.Equal(t, epoch+1000, replayed.AcceptedAt)
	require.EqualValues(t, 1, replayed.TargetGenerationAtAcceptance)
	retired, err := d.SubmitObservationV2(t.Context(), node("n1"), worker("m1").Stamped("a", 2, epoch+3000))
	require.NoError(t, err)
	require.Equal(t, contract.RejectionCodeSessionRetired, retired.Code)

	require.Equal(t, []contract.NodeAction{{
		ID: "done", NodeID: "n1", ActionName: "reboot", Payload: &contract.NodeActionPayload{DrainFirst: new(true)}, Status: "succeeded",
		RequestedAt: epoch, RequestedBy: "ops", StartedAt: new(epoch + 1000), FinishedAt: new(epoch + 2000), ResultText: "up ✓",
	}, {
		ID: "waiting", NodeID: "n1", ActionName: "reboot", Status: "pending", RequestedAt: epoch + 2000,
	}}, d.list())
	require.Zero(t, d.store.commits.Load())
}

func TestUnreadableRecordsAreNamedAndKept(t *testing.T) {
	refused := func(damaged dump, partition, mention string) {
		t.Helper()
		d := damaged.open(t)
		err := errorOf(d.Actions(t.Context(), node("n1")))
		if partition == "cluster/prod" {
			err = errorOf(d.SubmitObservationV2(t.Context(), node("n3"), worker("w1").Stamped("a", 1, epoch)))
		}
		require.ErrorIs(t, err, controller.ErrStoredFormat)
		require.ErrorContains(t, err, partition)
		require.ErrorContains(t, err, mention)
		require.Zero(t, d.store.commits.Load())
	}
	frozen := readFrozen(t)
	for partition, values := range readFrozen(t) {
		for key, good := range values {
			frozen[partition][key] = "02" + good[2:]
			refused(frozen, partition, "has format 2")
			frozen[partition][key] = good + "00"
			refused(frozen, partition, key)
			for length := 0; length < len(good); length += 2 {
				frozen[partition][key] = good[:length]
				refused(frozen, partition, key)
			}
			if kind, _, _ := strings.Cut(key, "/"); slices.Contains([]string{"snapshot", "finished"}, kind) {
				delete(frozen[partition], key)
				refused(frozen, partition, "is missing")
			}
			frozen[partition][key] = good
		}
	}
	frozen["cluster/prod"]["novelty"] = "01"
	refused(frozen, "cluster/prod", "novelty")
}

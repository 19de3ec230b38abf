package controller_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Each file holds a format as released: each record in hex, by partition and key. It must never change.
// A later format gets a file of its own, and these must still open.
const (
	format1 = "testdata/format-1.json"
	format2 = "testdata/format-2.json"
	format3 = "testdata/format-3.json"
)

var update = flag.Bool("update", false, "write the file of the current format, while that is unreleased")

type dump map[string]map[string]string

func frozenLeader(t *testing.T) contract.ObservationV2 {
	return manager(t, "m1", listed("m1"), listed("m2"), listed("w1")).Stamped("b", 1, epoch+900)
}

// playFrozenHistory plays the history that both files were made from.
func playFrozenHistory(t *testing.T) *fixture {
	d := newFixture(t, controller.Config{})
	accept(t, d.Controller, node("n1"), contract.NewObservationV2NotMember().Stamped("a", 1, epoch))
	require.NoError(t, errorOf(d.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{ID: "done", DrainFirst: true, RequestedBy: "ops"})))
	d.Advance(time.Second)
	accept(t, d.Controller, node("n1"), frozenLeader(t))
	accept(t, d.Controller, node("n2"), manager(t, "m2", listed("m1"), listed("m2"), listed("w1")).Stamped("a", 1, epoch+950))
	d.post("done", "running", "")
	d.Advance(time.Second)
	d.post("done", "succeeded", "up ✓")
	d.enqueue("waiting")
	return d
}

// playFormat2History adds what format 1 cannot hold.
func playFormat2History(t *testing.T) *fixture {
	d := playFrozenHistory(t)
	accept(t, d.Controller, node("n3"), worker("w9").Stamped("a", 1, epoch+1998))
	for sequence := range int64(2) { // the second is a refresh
		accept(t, d.Controller, node("n3"), contract.NewObservationV2Unknown("query-failed").Stamped("a", 2+sequence, epoch+1999+contract.Millis(sequence)))
	}
	require.NoError(t, errorOf(d.Enqueue(t.Context(), node("n2"), "systemUpgrade", controller.EnqueueOptions{ID: "busy"})))
	require.NoError(t, errorOf(d.SubmitActionResult(t.Context(), node("n2"), "busy", "running", "42%")))
	return d
}

func dumpOf(t *testing.T, store controller.Store) dump {
	dumped := dump{}
	for _, partition := range []string{"cluster/prod", "actions/prod", "actions/prod/n1", "enrolment", "inventory/prod"} {
		records, err := store.List(t.Context(), partition)
		require.NoError(t, err)
		for _, r := range records {
			if dumped[partition] == nil {
				dumped[partition] = map[string]string{}
			}
			dumped[partition][r.Key] = hex.EncodeToString(r.Value)
		}
	}
	return dumped
}

func readFrozen(t *testing.T, file string) (frozen dump) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &frozen))
	return frozen
}

func (d dump) open(t *testing.T) *fixture {
	opened := newFixture(t, controller.Config{})
	opened.Advance(3 * time.Second)
	for partition, values := range d {
		for key, text := range values {
			value, err := hex.DecodeString(text)
			require.NoError(t, err)
			require.NoError(t, opened.store.Store.Commit(t.Context(), partition, controller.Transaction{Puts: []controller.Record{{Key: key, Version: 1, Value: value}}}))
		}
	}
	return opened
}

func TestCurrentFormatIsWritten(t *testing.T) {
	written := dumpOf(t, playFormat2History(t).store)
	if *update {
		text, err := json.MarshalIndent(written, "", " ")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(format3, append(text, '\n'), 0o644))
	}
	require.Equal(t, readFrozen(t, format3), written)
}

func TestFrozenFormatsOpen(t *testing.T) {
	for _, file := range []string{format1, format2} {
		t.Run(file, func(t *testing.T) {
			d := readFrozen(t, file).open(t)
			requireFrozenState(t, d)
			if file != format1 { // whose actions move
				require.Zero(t, d.store.commits.Load())
			}
		})
	}
}

func TestCurrentFormatOpens(t *testing.T) {
	played, opened := playFormat2History(t), readFrozen(t, format3).open(t)
	played.Advance(time.Second)
	require.Equal(t, explain(t, played.Controller), explain(t, opened.Controller))
	require.Equal(t, played.list(), opened.list())
	require.Zero(t, opened.store.commits.Load())
}

func requireFrozenState(t *testing.T, d *fixture) {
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
}

func TestFormat2HoldsReasonsAndRunningTexts(t *testing.T) {
	d := readFrozen(t, format2).open(t)
	require.Equal(t, controller.NodeSummary{
		NodeID: "n3", State: "unknown", Reason: "query-failed", SchemaVersion: 2, AcceptedAt: epoch + 2000, ExpiresAt: epoch + 302_000, Fresh: true,
	}, explain(t, d.Controller).Nodes[2])
	require.Equal(t, []contract.NodeAction{{
		ID: "busy", NodeID: "n2", ActionName: "systemUpgrade", Status: "running", RequestedAt: epoch + 2000, StartedAt: new(epoch + 2000), ResultText: "42%",
	}}, actions(t, d.Controller, node("n2")))
}

func TestFormat1ActionsMove(t *testing.T) {
	for name, touch := range map[string]func(*fixture){
		"by a sample": func(d *fixture) { require.Equal(d.t, []string{"waiting"}, d.offered()) },
		"by two samples at once": func(d *fixture) {
			other := newController(t, controller.Config{Store: d.store.Store, Now: d.Now})
			d.store.before = func(ctx context.Context, call string) error {
				if call != "commit" {
					return nil
				}
				return errorOf(other.SubmitSample(ctx, node("n1"), contract.NodeMetricsSample{}))
			}
			require.Equal(d.t, []string{"waiting"}, d.offered())
		},
		"between the two reads of another call": func(d *fixture) {
			other := newController(t, controller.Config{Store: d.store.Store, Now: d.Now})
			d.store.before = func(ctx context.Context, call string) error {
				if call != "list" {
					return nil
				}
				return errorOf(other.SubmitSample(ctx, node("n1"), contract.NodeMetricsSample{}))
			}
			require.True(d.t, d.post("done", "succeeded", ""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := readFrozen(t, format1).open(t)
			touch(d)
			d.store.before = nil
			require.Empty(t, storedKeys(t, d.store, "actions/prod/n1"))
			requireFrozenState(t, d)
		})
	}
}

func TestFormat1GoesOn(t *testing.T) {
	d := readFrozen(t, format1).open(t)
	require.True(t, d.post("waiting", "running", "soon"))
	list := d.list()
	require.Equal(t, []string{"up ✓", "soon"}, []string{list[0].ResultText, list[1].ResultText})

	nodes := []contract.SnapshotNode{listed("m1"), listed("m2"), listed("w1")}
	require.EqualValues(t, 2, accept(t, d.Controller, node("n1"), manager(t, "m1", nodes...).Stamped("b", 2, d.millis())).TargetGenerationAtAcceptance)
	require.EqualValues(t, 2, accept(t, d.Controller, node("n2"), manager(t, "m2", nodes...).Stamped("a", 2, d.millis())).TargetGenerationAtAcceptance)
	for _, values := range dumpOf(t, d.store) {
		for key, value := range values {
			require.Equal(t, "03", value[:2], "%s is in the current format", key)
		}
	}
}

func TestForgetDeletesFormat1Actions(t *testing.T) {
	d := readFrozen(t, format1).open(t)
	require.NoError(t, errorOf(d.Forget(t.Context(), node("n1"))))
	require.Empty(t, storedKeys(t, d.store, "actions/prod/n1"))
	require.Empty(t, d.list())
}

func TestLaterFormatsAreNamedAndKept(t *testing.T) {
	refused := func(later dump, partition, key, mention string) {
		t.Helper()
		d := later.open(t)
		err := errorOf(d.SubmitObservationV2(t.Context(), node("n4"), worker("w1").Stamped("a", 1, epoch)))
		switch {
		case strings.HasPrefix(key, "snapshot/"): // beside a head in this format it counts as damaged, so reports go on
			require.Equal(t, later[partition][key], dumpOf(t, d.store)[partition][key])
			d = later.open(t)
			err = errorOf(d.TargetSet(t.Context(), "prod"))
		case partition != "cluster/prod":
			d = later.open(t)
			err = errors.Join(errorOf(d.Actions(t.Context(), node("n1"))), errorOf(d.Actions(t.Context(), node("n2"))))
		}
		require.ErrorIs(t, err, controller.ErrStoredFormat, key)
		for _, want := range []string{partition, key, mention} {
			require.ErrorContains(t, err, want)
		}
		require.Zero(t, d.store.commits.Load())
	}
	frozen := readFrozen(t, format2)
	for partition, values := range readFrozen(t, format2) {
		delete(values, "refreshed") // only its version is read
		for key, good := range values {
			frozen[partition][key] = "04" + good[2:]
			refused(frozen, partition, key, "has format 4")
			frozen[partition][key] = good
		}
	}
	frozen["cluster/prod"]["novelty"] = "02"
	refused(frozen, "cluster/prod", "novelty", "no record is called")
}

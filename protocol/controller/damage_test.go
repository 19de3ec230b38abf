package controller_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// withDamage yields the dump once for each way to damage one record: with a bit flipped, cut short, extended
// and deleted. A flip in the first byte can make it a later format, so that byte is left out, except in a snapshot.
func withDamage(frozen dump, partition, key string) iter.Seq2[string, dump] {
	return func(yield func(string, dump) bool) {
		values, good := frozen[partition], frozen[partition][key]
		defer func() { values[key] = good }()
		value, _ := hex.DecodeString(good)
		variants := map[string]string{"extended": good + "00", "zeroed": strings.Repeat("0", len(good))}
		for i := range value {
			variants[fmt.Sprint("cut to ", i)] = good[:2*i]
		}
		firstBit := 8
		if strings.HasPrefix(key, "snapshot/") {
			firstBit = 0
		}
		for bit := firstBit; bit < 8*len(value); bit++ {
			flipped := slices.Clone(value)
			flipped[bit/8] ^= 1 << (bit % 8)
			variants[fmt.Sprint("bit ", bit)] = hex.EncodeToString(flipped)
		}
		for name, variant := range variants {
			if values[key] = variant; !yield(key+" "+name, frozen) {
				return
			}
		}
		if !strings.HasPrefix(key, "node/") { // nothing else says which nodes there are
			delete(values, key)
			yield(key+" deleted", frozen)
		}
	}
}

func TestDamagedSnapshotIsNeverServedAndIsReplaced(t *testing.T) {
	leader := frozenLeader(t)
	key := "snapshot/" + string(leader.ManagerSnapshot.SnapshotDigest)
	for _, file := range []string{format1, format2} {
		want := read(t, readFrozen(t, file).open(t).Controller)
		for damage, damaged := range withDamage(readFrozen(t, file), "cluster/prod", key) {
			d := damaged.open(t)
			if set, err := d.TargetSet(t.Context(), "prod"); err == nil { // format 1 can spell a follower in several ways
				require.Equal(t, format1, file, damage)
				require.Equal(t, want, set, damage)
			} else {
				require.ErrorIs(t, err, controller.ErrStoredFormat, damage)
				require.ErrorContains(t, err, key)
			}
			accept(t, d.Controller, node("n1"), leader.Stamped("b", 2, d.millis()))
			got := read(t, d.Controller)
			require.Equal(t, want.Targets, got.Targets, damage)
			require.Equal(t, want.Generation, got.Generation, damage)
		}
	}
}

func TestManagersMoveOnFromADamagedSnapshot(t *testing.T) {
	for _, value := range []string{"02", "82"} { // the second seems to be in a later format
		frozen := readFrozen(t, format2)
		frozen["cluster/prod"]["snapshot/"+string(frozenLeader(t).ManagerSnapshot.SnapshotDigest)] = value
		d := frozen.open(t)
		accept(t, d.Controller, node("n1"), manager(t, "m1", listed("m1")).Stamped("b", 2, d.millis()))
		require.ErrorIs(t, errorOf(d.TargetSet(t.Context(), "prod")), controller.ErrStoredFormat, "n2's vote might be the other half of a split")
		accept(t, d.Controller, node("n2"), worker("m2").Stamped("a", 2, d.millis()))
		require.Len(t, read(t, d.Controller).Targets, 1)
	}
}

func TestDamagedNodeIsLeftOutUntilForgotten(t *testing.T) {
	unknown := contract.NewObservationV2Unknown("query-failed")
	for damage, damaged := range withDamage(readFrozen(t, format2), "cluster/prod", "node/n3") {
		d := damaged.open(t)
		e, err := d.Explain(t.Context(), "prod")
		require.NoError(t, err, damage)
		require.Equal(t, []string{"n3"}, e.DamagedNodeIDs, damage)
		require.Len(t, e.TargetSet.Targets, 2)

		err = errorOf(d.SubmitObservationV2(t.Context(), node("n3"), unknown.Stamped("a", 1, d.millis())))
		require.ErrorIs(t, err, controller.ErrStoredFormat, damage)
		require.ErrorContains(t, err, `partition cluster/prod: unreadable stored record: "node/n3" is damaged`)

		require.NoError(t, errorOf(d.Forget(t.Context(), node("n3"))), damage)
		accept(t, d.Controller, node("n3"), unknown.Stamped("a", 1, d.millis()))
	}
}

func TestDamagedNodeStopsNoOtherAndIsLogged(t *testing.T) {
	for _, file := range []string{format1, format2} {
		frozen := readFrozen(t, file)
		frozen["cluster/prod"]["node/n2"] = frozen["cluster/prod"]["node/n2"][:100]
		var log strings.Builder
		d := frozen.open(t)
		c := newController(t, controller.Config{Store: d.store, Now: d.Now, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		accept(t, c, node("n4"), worker("w1").Stamped("a", 1, d.millis()))
		require.Equal(t, contract.UnavailableReasonNoManagerConsensus, read(t, c).Reason, "a vote that cannot be read does not count")
		require.Contains(t, log.String(), "cluster=prod count=1 node=n2")
	}
}

func TestRecordUnderAnotherKeyIsDamaged(t *testing.T) {
	frozen := readFrozen(t, format2)
	frozen["cluster/prod"]["node/n9"] = frozen["cluster/prod"]["node/n1"]
	require.Equal(t, []string{"n9"}, explain(t, frozen.open(t).Controller).DamagedNodeIDs)
}

func TestDamagedHeadContinuesFromTheClock(t *testing.T) {
	for damage, damaged := range withDamage(readFrozen(t, format2), "cluster/prod", "head") {
		d := damaged.open(t)
		set := read(t, d.Controller)
		require.EqualValues(t, d.millis(), set.Generation, damage)
		require.Len(t, set.Targets, 2)
		require.EqualValues(t, 1, d.store.commits.Load())
	}
}

func TestDamagedActionsAreNamedAndForgotten(t *testing.T) {
	frozen := readFrozen(t, format2)
	for _, key := range []string{"n1/open", "n1/finished", "n1/text/done"} {
		for damage, damaged := range withDamage(frozen, "actions/prod", key) {
			d := damaged.open(t)
			err := errorOf(d.Actions(t.Context(), node("n1")))
			require.ErrorIs(t, err, controller.ErrStoredFormat, damage)
			require.ErrorContains(t, err, `partition actions/prod: unreadable stored record: "`+key)
			require.Zero(t, d.store.commits.Load())

			require.NoError(t, errorOf(d.Forget(t.Context(), node("n1"))), damage)
			require.ElementsMatch(t, []string{"n2/open", "n2/finished", "n2/text/busy"}, storedKeys(t, d.store, "actions/prod"), damage)
		}
	}
}

func TestTruncatedFormat1ActionsAreNamed(t *testing.T) {
	frozen := readFrozen(t, format1)
	for key, good := range readFrozen(t, format1)["actions/prod/n1"] {
		for length := 0; length < len(good); length += 2 {
			frozen["actions/prod/n1"][key] = good[:length]
			err := errorOf(frozen.open(t).Actions(t.Context(), node("n1")))
			require.ErrorIs(t, err, controller.ErrStoredFormat)
			require.ErrorContains(t, err, key)
		}
		frozen["actions/prod/n1"][key] = good
	}
}

func TestForgetDeletesNodesThatSeemToBeInALaterFormat(t *testing.T) {
	frozen := readFrozen(t, format2)
	frozen["cluster/prod"]["node/n2"], frozen["cluster/prod"]["node/n3"] = "82", "06"
	d := frozen.open(t)
	require.ErrorContains(t, errorOf(d.Forget(t.Context(), node("n2"))), "node/n3")
	require.NoError(t, errorOf(d.Forget(t.Context(), node("n3"))))
	require.Len(t, explain(t, d.Controller).Nodes, 1)

	frozen["cluster/prod"]["head"] = "04"
	d = frozen.open(t)
	require.ErrorIs(t, errorOf(d.Forget(t.Context(), node("n3"))), controller.ErrStoredFormat)
	require.Contains(t, storedKeys(t, d.store, "cluster/prod"), "node/n3", "a later release owns the cluster")
}

// refusingStore fails each read that includes an empty record, as a store does when its own framing is damaged.
type refusingStore struct{ controller.Store }

func refuseEmpty(records []controller.Record, err error) ([]controller.Record, error) {
	if slices.ContainsFunc(records, func(r controller.Record) bool { return r.Version != 0 && len(r.Value) == 0 }) {
		return nil, fmt.Errorf("%w: bad framing", controller.ErrStoredFormat)
	}
	return records, err
}

func (s refusingStore) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	return refuseEmpty(s.Store.Get(ctx, partition, keys))
}

func (s refusingStore) List(ctx context.Context, partition string) ([]controller.Record, error) {
	return refuseEmpty(s.Store.List(ctx, partition))
}

// The derivation read the node before its record was damaged, and commits after the record is deleted.
func TestDeletingAnUnreadableNodeDefeatsTheDerivationThatReadIt(t *testing.T) {
	d := readFrozen(t, format2).open(t)
	other := newController(t, controller.Config{Store: d.store.Store, Now: d.Now})
	d.store.before = func(ctx context.Context, call string) error {
		if call != "commit" || d.store.commits.Load() > 1 {
			return nil
		}
		unreadable := controller.Record{Key: "node/n3", Version: 2, Value: []byte{0x82}}
		require.NoError(t, d.store.Store.Commit(ctx, "cluster/prod", controller.Transaction{Puts: []controller.Record{unreadable}}))
		return errorOf(other.Forget(ctx, node("n3")))
	}
	receipt := accept(t, d.Controller, node("n3"), worker("w1").Stamped("b", 1, d.millis()))
	require.Equal(t, read(t, other).Generation, receipt.TargetGenerationAtAcceptance)
	again := accept(t, other, node("n3"), worker("w1").Stamped("a", 1, d.millis()+1))
	require.Equal(t, receipt.TargetGenerationAtAcceptance, again.TargetGenerationAtAcceptance, "the forgotten session is not retired")
}

func TestReportReplacesASnapshotThatIsRefused(t *testing.T) {
	for _, value := range []string{"", "82"} { // the second seems to be in a later format
		frozen, leader := readFrozen(t, format2), frozenLeader(t)
		frozen["cluster/prod"]["snapshot/"+string(leader.ManagerSnapshot.SnapshotDigest)] = value
		d := frozen.open(t)
		c := newController(t, controller.Config{Store: refusingStore{d.store}, Now: d.Now})
		require.ErrorIs(t, errorOf(c.TargetSet(t.Context(), "prod")), controller.ErrStoredFormat)
		accept(t, c, node("n1"), leader.Stamped("b", 2, d.millis()))
		require.Len(t, read(t, c).Targets, 2)
	}
}

func TestRecordsThatTheStoreRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		frozen := readFrozen(t, format2)
		frozen["cluster/prod"]["node/n3"], frozen["actions/prod"]["n3/open"] = "", ""
		d := frozen.open(t)
		c := newController(t, controller.Config{Store: distant(refusingStore{d.store}, time.Millisecond), Now: d.Now})
		for _, nodeID := range []string{"n0", "n1", "n2", "n3", "n3", "n4"} { // all but the first share a batch
			go func() {
				err := errorOf(c.SubmitSample(t.Context(), node(nodeID), contract.NodeMetricsSample{}))
				assert.Equal(t, nodeID == "n3", errors.Is(err, controller.ErrStoredFormat), nodeID)
			}()
			synctest.Wait()
		}
		time.Sleep(time.Second)
		set, err := c.Forget(t.Context(), node("n3"))
		require.NoError(t, err)
		require.Len(t, set.Targets, 2)
		require.Empty(t, actions(t, c, node("n3")))
	})
}

package controller_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

// The rows, reasons and bounds are tested by the exchange vectors.

func TestNewRefusesBadSettings(t *testing.T) {
	for field, cfg := range map[string]controller.Config{
		"FreshFor":       {FreshFor: 300}, // seconds, given as nanoseconds
		"PendingTimeout": {PendingTimeout: -time.Second},
		"RunningTimeout": {RunningTimeout: 366 * 24 * time.Hour},
	} {
		cfg.Store = controller.NewMemoryStore()
		_, err := controller.New(cfg)
		require.ErrorIs(t, err, controller.ErrInvalid)
		require.ErrorContains(t, err, field)
	}
}

func TestNewRequiresAStore(t *testing.T) {
	_, err := controller.New(controller.Config{})
	require.ErrorIs(t, err, controller.ErrInvalid)
	require.ErrorContains(t, err, "boltstore")
	require.ErrorContains(t, err, "NewMemoryStore")
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadArgumentsReachNoStore(t *testing.T) {
	ctx, store := t.Context(), newSpy()
	c := newController(t, controller.Config{Store: store})
	good, bad := worker("w1").Stamped("s", 1, epoch), controller.Identity{ClusterID: "a/b", NodeID: "c"}
	for i, err := range []error{
		errorOf(c.SubmitObservationV2(ctx, bad, good)),
		errorOf(c.SubmitObservationV2(ctx, node(""), good)),
		errorOf(c.SubmitObservationV1(ctx, node("n"), contract.ObservationV1(good))),
		errorOf(c.TargetSet(ctx, "")),
		errorOf(c.Explain(ctx, "a b")),
		errorOf(c.Forget(ctx, bad)),
		errorOf(c.Actions(ctx, bad)),
		errorOf(c.Enqueue(ctx, bad, "reboot", controller.EnqueueOptions{})),
		errorOf(c.Enqueue(ctx, node("n"), "dance", controller.EnqueueOptions{})),
		errorOf(c.Enqueue(ctx, node("n"), "systemUpgrade", controller.EnqueueOptions{DrainFirst: true})),
		errorOf(c.Enqueue(ctx, node("n"), "reboot", controller.EnqueueOptions{ID: "a/b"})),
		errorOf(c.Enqueue(ctx, node("n"), "reboot", controller.EnqueueOptions{RequestedBy: fmt.Sprintf("%256s", "x")})),
		errorOf(c.Cancel(ctx, node("n"), "")),
		errorOf(c.SubmitSample(ctx, bad, contract.NodeMetricsSample{})),
		errorOf(c.SubmitSample(ctx, node("n"), contract.NodeMetricsSample{MemoryUsedMB: -1})),
		errorOf(c.SubmitActionResult(ctx, node("n"), "a", "pending", "")),
		errorOf(c.SubmitActionResult(ctx, node("n"), "a", "failed", "\xff")),
		errorOf(c.SubmitActionResult(ctx, node("n"), "a", "failed", fmt.Sprintf("%65537s", "x"))),
		errorOf(controller.Explain(controller.ClusterState{ClusterID: "prod"}, time.Time{})),
	} {
		require.ErrorIs(t, err, controller.ErrInvalid, "call %d", i)
	}
	var problems validate.Problems
	require.ErrorAs(t, errorOf(c.SubmitObservationV2(ctx, node("n"), good.Stamped("s", 0, epoch))), &problems)
	require.Equal(t, "$.observationSequence", problems[0].Path)
	require.Zero(t, store.calls())
}

func TestClockBefore1970MakesNoReceipt(t *testing.T) {
	c := newController(t, controller.Config{Now: func() time.Time { return time.UnixMilli(-1) }})
	require.ErrorContains(t, errorOf(c.SubmitObservationV2(t.Context(), node("n"), worker("w1").Stamped("s", 1, 0))), "the time must be")
}

func TestSetIsValidAtTheEndOfTime(t *testing.T) {
	const late = contract.Millis(contract.MaxInteger - 1)
	c := newController(t, controller.Config{Now: late.Time})
	accept(t, c, node("n1"), manager(t, "m1", listed("m1")).Stamped("s", 1, late))
	set := read(t, c)
	require.NoError(t, validate.Check(set))
	require.Equal(t, late+1, set.FreshUntil)
}

func TestClustersAreApart(t *testing.T) {
	var at clock
	c := newController(t, controller.Config{Now: at.Now})
	other := controller.Identity{ClusterID: "test", NodeID: "n1"}
	accept(t, c, node("n1"), manager(t, "m1", listed("m1")).Stamped("s", 1, epoch))
	accept(t, c, other, worker("m1").Stamped("s", 1, epoch))
	_, err := c.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{})
	require.NoError(t, err)
	require.Empty(t, actions(t, c, other))

	_, err = c.Forget(t.Context(), other)
	require.NoError(t, err)
	require.Len(t, read(t, c).Targets, 1)
	require.Len(t, actions(t, c, node("n1")), 1)
}

func TestReadsWriteOnlyANewGeneration(t *testing.T) {
	var at clock
	store := newSpy()
	c := newController(t, controller.Config{Store: store, Now: at.Now})
	read(t, c)
	require.Zero(t, store.commits.Load())
	accept(t, c, node("n1"), worker("w1").Stamped("s", 1, epoch))
	read(t, c)
	require.EqualValues(t, 1, store.commits.Load())
	at.Advance(time.Hour)
	read(t, c)
	read(t, c)
	require.EqualValues(t, 2, store.commits.Load())
}

func TestSnapshotsAreSharedAndDropped(t *testing.T) {
	var at clock
	store := controller.NewMemoryStore()
	c := newController(t, controller.Config{Store: store, Now: at.Now})
	old, newer := manager(t, "m1", listed("m1"), listed("m2")), manager(t, "m1", listed("m1"))
	oldKey, newerKey := "snapshot/"+string(old.ManagerSnapshot.SnapshotDigest), "snapshot/"+string(newer.ManagerSnapshot.SnapshotDigest)
	accept(t, c, node("n1"), old.Stamped("s", 1, epoch))
	accept(t, c, node("n2"), manager(t, "m2", listed("m1"), listed("m2")).Stamped("s", 1, epoch))
	accept(t, c, node("n1"), newer.Stamped("s", 2, epoch+1))
	require.ElementsMatch(t, []string{"head", "node/n1", "node/n2", oldKey, newerKey}, storedKeys(t, store, "cluster/prod"))
	require.NoError(t, errorOf(c.Forget(t.Context(), node("n2"))))
	require.ElementsMatch(t, []string{"head", "node/n1", newerKey}, storedKeys(t, store, "cluster/prod"))
}

func TestAcceptanceRace(t *testing.T) {
	var at clock
	store := newSpy()
	c := newController(t, controller.Config{Store: store, Now: at.Now})
	accept(t, c, node("n1"), worker("w1").Stamped("s", 1, epoch))
	store.before = func(_ context.Context, call string) error {
		if call == "commit" {
			return fmt.Errorf("wrapped: %w", controller.ErrConflict)
		}
		return nil
	}
	request := contract.ObservationV2Request{NodeID: "n1", NodeToken: contract.NewSecret("t").Wire(), Observation: worker("w1").Stamped("s", 2, epoch+1)}
	receipt, err := c.SubmitObservationV2(t.Context(), node("n1"), request.Observation)
	require.NoError(t, err)
	require.Empty(t, validate.ObservationV2Response(receipt, request))
	require.Equal(t, contract.RejectionCodeAcceptanceRace, receipt.Code)
	require.Equal(t, epoch, receipt.RejectedAt)

	v1, err := c.SubmitObservationV1(t.Context(), node("n2"), contract.NewObservationV1NotMember().Stamped("s", 1, epoch))
	require.NoError(t, err)
	require.Equal(t, contract.ObservationV1Response{Message: "acceptance-race"}, v1)
	require.ErrorIs(t, errorOf(c.Forget(t.Context(), node("n1"))), controller.ErrConflict)
	require.ErrorIs(t, errorOf(c.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{})), controller.ErrConflict)

	store.before = nil
	accept(t, c, node("n1"), request.Observation)
}

func TestNoAnswerWithoutItsCommit(t *testing.T) {
	var at clock
	store, down := newSpy(), errors.New("disk full")
	c := newController(t, controller.Config{Store: store, Now: at.Now, OnObservation: func(_ controller.Identity, o controller.ObservationOutcome) {
		require.EqualValues(t, 1, o.Report.Sequence)
	}})
	accept(t, c, node("n1"), worker("w1").Stamped("s", 1, epoch))
	store.before = func(_ context.Context, call string) error { return map[string]error{"commit": down}[call] }
	require.ErrorIs(t, errorOf(c.SubmitObservationV2(t.Context(), node("n1"), worker("w1").Stamped("s", 2, epoch+1))), down, "a refresh")
	require.ErrorIs(t, errorOf(c.SubmitObservationV2(t.Context(), node("n1"), worker("w2").Stamped("s", 2, epoch+1))), down, "a full derivation")
	at.Advance(time.Hour)
	require.ErrorIs(t, errorOf(c.TargetSet(t.Context(), "prod")), down, "a new generation")
}

func TestOnObservation(t *testing.T) {
	var at clock
	var heard []string
	var c *controller.Controller
	c = newController(t, controller.Config{Now: at.Now, OnObservation: func(id controller.Identity, o controller.ObservationOutcome) {
		heard = append(heard, fmt.Sprintf("%s #%d %q replay=%v at=%d generation=%d nodes=%d, now %s",
			id.NodeID, o.Report.Sequence, o.Code, o.Replay, o.At-epoch, max(o.Generation-int64(epoch), -1), len(o.Report.Snapshot.Nodes), read(t, c).State))
	}})
	for _, sequence := range []int64{1, 1, 3} {
		require.NoError(t, errorOf(c.SubmitObservationV2(t.Context(), node("n1"), manager(t, "m1", listed("m1")).Stamped("s", sequence, epoch))))
		at.Advance(time.Second)
	}
	require.Equal(t, []string{
		`n1 #1 "" replay=false at=0 generation=0 nodes=1, now ready`,
		`n1 #1 "" replay=true at=0 generation=0 nodes=1, now ready`,
		`n1 #3 "sequence-gap" replay=false at=2000 generation=-1 nodes=1, now ready`,
	}, heard)
}

func TestAcceptLeavesItsArgumentAlone(t *testing.T) {
	retired := append(make([]string, 0, 4), "old")
	state := controller.NodeState{Report: controller.Report{SessionID: "a", Sequence: 1}, RetiredSessionIDs: retired}
	decision := controller.Accept(state, controller.Report{SessionID: "b", Sequence: 1, ObservedAt: epoch}, epoch.Time())
	require.Equal(t, []string{"old", "a"}, decision.State.RetiredSessionIDs)
	require.Equal(t, []string{"old", ""}, retired[:2])
}

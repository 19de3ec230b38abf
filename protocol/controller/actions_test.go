package controller_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

func actions(t *testing.T, c *controller.Controller, id controller.Identity) []contract.NodeAction {
	t.Helper()
	list, err := c.Actions(t.Context(), id)
	require.NoError(t, err)
	for _, action := range list {
		require.NoError(t, validate.Check(action))
	}
	return list
}

func idsOf(list []contract.NodeAction) (ids []string) {
	for _, action := range list {
		ids = append(ids, action.ID)
	}
	return ids
}

// fixture works the actions of the node n1.
type fixture struct {
	*controller.Controller
	clock
	t     *testing.T
	store *spy
	heard []string
}

func newFixture(t *testing.T, cfg controller.Config) *fixture {
	d := &fixture{t: t, store: newSpy()}
	cfg.Store, cfg.Now = d.store, d.Now
	cfg.OnAction = func(id controller.Identity, a contract.NodeAction) {
		d.heard = append(d.heard, fmt.Sprint(id.NodeID, " ", a.ID, " ", a.Status))
	}
	d.Controller = newController(t, cfg)
	return d
}

func (d *fixture) enqueue(id string) contract.NodeAction {
	d.t.Helper()
	action, err := d.Enqueue(d.t.Context(), node("n1"), "reboot", controller.EnqueueOptions{ID: id})
	require.NoError(d.t, err)
	return action
}

func (d *fixture) post(id string, status contract.NodeActionStatus, text string) bool {
	d.t.Helper()
	response, err := d.SubmitActionResult(d.t.Context(), node("n1"), id, status, text)
	require.NoError(d.t, err)
	require.Equal(d.t, response.Accepted, response.Message == "")
	return response.Accepted
}

func (d *fixture) offered() []string {
	d.t.Helper()
	response, err := d.SubmitSample(d.t.Context(), node("n1"), contract.NodeMetricsSample{})
	require.NoError(d.t, err)
	require.True(d.t, response.Accepted)
	return idsOf(response.PendingActions)
}

func (d *fixture) list() []contract.NodeAction { return actions(d.t, d.Controller, node("n1")) }

func TestActionLife(t *testing.T) {
	d := newFixture(t, controller.Config{})
	queued, err := d.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{DrainFirst: true, RequestedBy: "ops"})
	require.NoError(t, err)
	want := contract.NodeAction{
		ID: queued.ID, NodeID: "n1", ActionName: "reboot", Status: "pending", RequestedAt: epoch, RequestedBy: "ops",
		Payload: &contract.NodeActionPayload{DrainFirst: new(true)},
	}
	require.Equal(t, want, queued)
	d.enqueue("0-later")
	require.Equal(t, []string{queued.ID, "0-later"}, d.offered())

	d.Advance(time.Second)
	require.True(t, d.post(queued.ID, "running", ""))
	require.Equal(t, []string{"0-later"}, d.offered())
	d.Advance(time.Second)
	require.True(t, d.post(queued.ID, "succeeded", "up"))
	want.Status, want.StartedAt, want.FinishedAt, want.ResultText = "succeeded", new(epoch+1000), new(epoch+2000), "up"
	require.Equal(t, want, d.list()[0])
	require.Equal(t, []string{"n1 " + want.ID + " pending", "n1 0-later pending", "n1 " + want.ID + " running", "n1 " + want.ID + " succeeded"}, d.heard)
}

func TestActionTransitions(t *testing.T) {
	type status = contract.NodeActionStatus
	allowed := map[status][]status{"pending": {"running", "succeeded", "failed"}, "running": {"succeeded", "failed"}}
	for _, from := range status("").Values() {
		for _, to := range []status{"running", "succeeded", "failed"} {
			t.Run(string(from+"/"+to), func(t *testing.T) {
				d := newFixture(t, controller.Config{})
				if d.enqueue("a"); from != "pending" {
					require.True(t, d.post("a", from, "first"))
				}
				before, heard, moves := d.list(), len(d.heard), slices.Contains(allowed[from], to)
				d.Advance(time.Second)
				require.Equal(t, moves || from == to, d.post("a", to, "second"))
				if moves {
					require.Equal(t, to, d.list()[0].Status)
				} else {
					require.Equal(t, before, d.list())
					require.Len(t, d.heard, heard)
				}
			})
		}
	}
}

func TestAnotherNodesActionIsUnknown(t *testing.T) {
	d := newFixture(t, controller.Config{})
	theirs, err := d.Enqueue(t.Context(), node("n2"), "reboot", controller.EnqueueOptions{})
	require.NoError(t, err)
	require.Empty(t, d.offered())
	require.False(t, d.post(theirs.ID, "running", ""))
	require.ErrorIs(t, errorOf(d.Cancel(t.Context(), node("n1"), theirs.ID)), controller.ErrUnknownAction)
	require.Equal(t, []contract.NodeAction{theirs}, actions(t, d.Controller, node("n2")))
}

func TestCancel(t *testing.T) {
	d := newFixture(t, controller.Config{})
	d.enqueue("a")
	cancelled, err := d.Cancel(t.Context(), node("n1"), "a")
	require.NoError(t, err)
	require.Equal(t, []contract.NodeAction{cancelled}, d.list())
	require.False(t, d.post("a", "running", ""))
	require.ErrorIs(t, errorOf(d.Cancel(t.Context(), node("n1"), "a")), controller.ErrActionNotPending)
}

func TestCancelLosesToAStartInBetween(t *testing.T) {
	d := newFixture(t, controller.Config{})
	d.enqueue("a")
	d.store.before = func(_ context.Context, call string) error {
		if call == "commit" {
			d.store.before = nil
			require.True(t, d.post("a", "running", ""))
		}
		return nil
	}
	require.ErrorIs(t, errorOf(d.Cancel(t.Context(), node("n1"), "a")), controller.ErrActionNotPending)
	require.Equal(t, []string{"n1 a pending", "n1 a running"}, d.heard)
}

func TestExpiry(t *testing.T) {
	for name, tc := range map[string]struct {
		cfg     controller.Config
		started bool
		after   time.Duration
		text    string
	}{
		"pending":      {controller.Config{}, false, time.Hour, "never started"},
		"running":      {controller.Config{}, true, 6 * time.Hour, "outcome unknown"},
		"pending, set": {controller.Config{PendingTimeout: time.Minute}, false, time.Minute, "never started"},
		"running, set": {controller.Config{RunningTimeout: time.Minute}, true, time.Minute, "outcome unknown"},
	} {
		for way, look := range map[string]func(*fixture){
			"sample": func(d *fixture) { require.Empty(d.t, d.offered()) },
			"post":   func(d *fixture) { require.False(d.t, d.post("a", "running", "")) },
			"list":   func(d *fixture) { d.list() },
			"cancel": func(d *fixture) {
				require.ErrorIs(d.t, errorOf(d.Cancel(d.t.Context(), node("n1"), "a")), controller.ErrActionNotPending)
			},
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				d := newFixture(t, tc.cfg)
				if d.enqueue("a"); tc.started {
					d.Advance(time.Second)
					d.post("a", "running", "")
				}
				d.Advance(tc.after - time.Millisecond)
				require.Nil(t, d.list()[0].FinishedAt)
				d.Advance(time.Millisecond)
				due := d.millis()
				look(d)
				require.Equal(t, "n1 a failed", d.heard[len(d.heard)-1])
				d.Advance(-24 * time.Hour) // does not bring it back
				require.Equal(t, tc.text, d.list()[0].ResultText)
				require.Equal(t, &due, d.list()[0].FinishedAt)
			})
		}
	}
}

func TestEnqueueWithAnIDIsRepeatable(t *testing.T) {
	d := newFixture(t, controller.Config{})
	require.Equal(t, d.enqueue("a"), d.enqueue("a"))
	d.post("a", "running", "half")
	require.Equal(t, "half", d.enqueue("a").ResultText)
	d.post("a", "succeeded", "whole")
	require.EqualValues(t, "succeeded", d.enqueue("a").Status)
	require.Equal(t, "whole", d.enqueue("a").ResultText)
	require.Empty(t, d.offered())
	require.ErrorIs(t, errorOf(d.Enqueue(t.Context(), node("n1"), "systemUpgrade", controller.EnqueueOptions{ID: "a"})), controller.ErrInvalid)
}

func TestQueueBounds(t *testing.T) {
	d := newFixture(t, controller.Config{})
	var ids []string
	for i := range 100 {
		ids = append(ids, d.enqueue(fmt.Sprint(i)).ID)
	}
	require.ErrorIs(t, errorOf(d.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{})), controller.ErrQueueFull)
	d.Advance(2 * time.Hour)
	d.enqueue("last")
	require.Equal(t, append(ids, "last"), idsOf(d.list()))
	require.Equal(t, epoch.Add(time.Hour), *d.list()[0].FinishedAt, "when it fell due, not when that was noticed")

	d.post("last", "failed", "")
	require.Equal(t, append(ids[1:], "last"), idsOf(d.list()))
	require.False(t, d.post("0", "failed", ""))
	require.Len(t, storedKeys(t, d.store, "actions/prod"), 102)

	require.NoError(t, errorOf(d.Forget(t.Context(), node("n1"))))
	require.Empty(t, storedKeys(t, d.store, "actions/prod"))
}

func TestActionsSeesOneStateOfTheQueue(t *testing.T) {
	d := newFixture(t, controller.Config{})
	d.enqueue("a")
	d.post("a", "failed", "first")
	other := newController(t, controller.Config{Store: d.store.Store, Now: d.Now})
	gets := d.store.gets.Load()
	d.store.before = func(ctx context.Context, _ string) error {
		if d.store.gets.Load() == gets+2 { // between the read of the lists and the read of the texts
			require.NoError(t, errorOf(other.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{ID: "b"})))
			require.NoError(t, errorOf(other.SubmitActionResult(ctx, node("n1"), "b", "running", "second")))
		}
		return nil
	}
	list := d.list()
	require.Equal(t, []string{"first", "second"}, []string{list[0].ResultText, list[1].ResultText})
}

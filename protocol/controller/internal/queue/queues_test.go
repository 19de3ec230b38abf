package queue_test

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/queue"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

var n1 = queue.Node{ClusterID: "prod", NodeID: "n1"}

type fixture struct {
	*queue.Queues
	store   *controller.MemoryStore
	now     time.Time
	changes []string
}

func newFixture() *fixture {
	f := &fixture{store: controller.NewMemoryStore(), now: time.UnixMilli(1000)}
	f.Queues = queue.New(queue.Config{
		Store: f.store, PendingTimeout: time.Minute, RunningTimeout: time.Hour, Reader: record.NewReader(f.store, slog.New(slog.DiscardHandler)),
		Now: func() (time.Time, error) { return f.now, nil },
		OnChange: func(_ queue.Node, a contract.NodeAction) {
			f.changes = append(f.changes, fmt.Sprintf("%s %s %q", a.ID, a.Status, a.ResultText))
		},
	})
	return f
}

func (f *fixture) add(t *testing.T, id string) error {
	_, err := f.Add(t.Context(), n1, contract.NodeAction{ID: id, NodeID: "n1", ActionName: "reboot", Status: "pending"})
	return err
}

func TestActionsEndByCancelOrTimeout(t *testing.T) {
	f := newFixture()
	for _, id := range []string{"a", "b", "a"} {
		require.NoError(t, f.add(t, id))
	}
	_, err := f.Cancel(t.Context(), n1, "a")
	require.NoError(t, err)
	pending, err := f.Pending(t.Context(), n1)
	require.NoError(t, err)
	require.Equal(t, []contract.NodeAction{{ID: "b", NodeID: "n1", ActionName: "reboot", Status: "pending", RequestedAt: 1000}}, pending)

	f.now = f.now.Add(time.Minute)
	pending, err = f.Pending(t.Context(), n1)
	require.NoError(t, err)
	require.Empty(t, pending)
	require.Equal(t, []string{`a pending ""`, `b pending ""`, `a failed "cancelled"`, `b failed "never started"`}, f.changes)
}

func TestAFullQueueIsDeletedWhole(t *testing.T) {
	f := newFixture()
	for i := range 100 {
		require.NoError(t, f.add(t, fmt.Sprint(i)))
	}
	require.ErrorIs(t, f.add(t, "more"), queue.ErrFull)
	f.now = f.now.Add(time.Minute)
	actions, err := f.List(t.Context(), n1)
	require.NoError(t, err)
	require.Len(t, actions, 100)

	require.NoError(t, f.Delete(t.Context(), n1))
	left, err := f.store.List(t.Context(), "actions/prod")
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAnotherClaimIsRefused(t *testing.T) {
	type post struct {
		claimID  string
		status   contract.NodeActionStatus
		accepted bool
	}
	for name, posts := range map[string][]post{
		"the first claim keeps it": {
			{"a", "running", true}, {"b", "running", false}, {"a", "running", true}, {"b", "failed", false},
			{"a", "succeeded", true}, {"b", "succeeded", false}, {"a", "succeeded", true},
		},
		"a result claims too":    {{"a", "failed", true}, {"b", "failed", false}, {"a", "failed", true}},
		"a post without a claim": {{"a", "running", true}, {"", "running", true}, {"b", "running", false}, {"", "failed", true}},
		"claimed without an id":  {{"", "running", true}, {"a", "running", true}, {"b", "running", true}, {"b", "failed", true}, {"a", "failed", true}},
	} {
		f := newFixture()
		require.NoError(t, f.add(t, "x"))
		for i, p := range posts {
			response, err := f.Result(t.Context(), n1, "x", p.claimID, p.status, "")
			require.NoError(t, err)
			require.Equal(t, p.accepted, response.Accepted, "%s, post %d", name, i)
		}
	}
}

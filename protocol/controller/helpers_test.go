package controller_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// epoch is where a controllertest.Clock starts.
const epoch contract.Millis = 1_800_000_000_000

type clock struct{ controllertest.Clock }

func (c *clock) millis() contract.Millis { return contract.MillisOf(c.Now()) }

// spy is a store that counts calls, and lets a test delay or fail them.
type spy struct {
	controller.Store
	gets, lists, commits atomic.Int64
	before               func(ctx context.Context, call string) error
}

func newSpy() *spy { return &spy{Store: controller.NewMemoryStore()} }

// distant returns a view of the store in which each call takes a round trip, and acts halfway through it.
// At most 20 calls are in flight, as with the default pool of go-redis on two cores.
func distant(store controller.Store, roundTrip time.Duration) *spy {
	return &spy{Store: distantStore{store, roundTrip, make(chan struct{}, 20)}}
}

type distantStore struct {
	store     controller.Store
	roundTrip time.Duration
	pool      chan struct{}
}

// travel waits for the way there, and returns the wait for the way back.
func (s distantStore) travel(ctx context.Context) (back func()) {
	wait := func() {
		select {
		case <-time.After(s.roundTrip / 2):
		case <-ctx.Done():
		}
	}
	s.pool <- struct{}{}
	wait()
	return func() {
		wait()
		<-s.pool
	}
}

func (s distantStore) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	defer s.travel(ctx)()
	return s.store.Get(ctx, partition, keys)
}

func (s distantStore) List(ctx context.Context, partition string) ([]controller.Record, error) {
	defer s.travel(ctx)()
	return s.store.List(ctx, partition)
}

func (s distantStore) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	defer s.travel(ctx)()
	return s.store.Commit(ctx, partition, tx)
}

func (s *spy) calls() int64 { return s.gets.Load() + s.lists.Load() + s.commits.Load() }

func (s *spy) enter(ctx context.Context, call string, count *atomic.Int64) error {
	if count.Add(1); s.before == nil {
		return nil
	}
	return s.before(ctx, call)
}

func (s *spy) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if err := s.enter(ctx, "get", &s.gets); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, partition, keys)
}

func (s *spy) List(ctx context.Context, partition string) ([]controller.Record, error) {
	if err := s.enter(ctx, "list", &s.lists); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, partition)
}

func (s *spy) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	if err := s.enter(ctx, "commit", &s.commits); err != nil {
		return err
	}
	return s.Store.Commit(ctx, partition, tx)
}

func node(nodeID string) controller.Identity {
	return controller.Identity{ClusterID: "prod", NodeID: nodeID}
}

func newController(t testing.TB, cfg controller.Config) *controller.Controller {
	t.Helper()
	if cfg.Store == nil {
		cfg.Store = controller.NewMemoryStore()
	}
	c, err := controller.New(cfg)
	require.NoError(t, err)
	return c
}

// listed returns a healthy node, which is a manager if its id begins with m.
func listed(id string) contract.SnapshotNode {
	n := contract.SnapshotNode{SwarmNodeID: id, NodeName: "host-" + id, Platform: "linux/amd64", Role: "worker", Availability: "active", State: "ready"}
	if id[0] == 'm' {
		n.Role, n.ManagerStatus = "manager", &contract.ManagerStatus{Leader: id == "m1", Reachability: "reachable"}
	}
	return n
}

func manager(t *testing.T, id string, nodes ...contract.SnapshotNode) contract.ObservationV2 {
	t.Helper()
	snapshot, err := digest.SealManagerSnapshot("swarm", nodes)
	require.NoError(t, err)
	return contract.NewObservationV2Manager("swarm", id, &snapshot)
}

func worker(id string) contract.ObservationV2 { return contract.NewObservationV2Worker(id) }

// accept submits an observation that must be accepted.
func accept(t *testing.T, c *controller.Controller, id controller.Identity, o contract.ObservationV2) contract.ObservationV2Response {
	t.Helper()
	receipt, err := c.SubmitObservationV2(t.Context(), id, o)
	require.NoError(t, err)
	require.Equal(t, contract.ReceiptStateAccepted, receipt.State, receipt.Code)
	return receipt
}

func read(t testing.TB, c *controller.Controller) contract.TargetSet {
	t.Helper()
	set, err := c.TargetSet(t.Context(), "prod")
	require.NoError(t, err)
	return set
}

func storedKeys(t *testing.T, store controller.Store, partition string) (keys []string) {
	t.Helper()
	records, err := store.List(t.Context(), partition)
	require.NoError(t, err)
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	return keys
}

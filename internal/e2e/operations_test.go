package e2e_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// The agents' schedule is a day long, so a change reaches the watcher only through Docker's node events,
// and a restarted controller knows only what its file holds.
func TestLiveOperationsLoseNothing(t *testing.T) {
	d := deploy(t)
	d.awaitTargets(1, 2, 3, 4)
	d.awaitReadings()

	for range 3 {
		d.lab.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityDrain })
		drained := time.Now()
		d.awaitTargets(1, 2, 3)
		t.Logf("a drain reached the watcher in %v", time.Since(drained).Round(time.Millisecond))
		d.lab.UpdateNode(4, func(spec *swarm.NodeSpec) { spec.Availability = swarm.NodeAvailabilityActive })
		d.awaitTargets(1, 2, 3, 4)
	}

	// While node 2 runs an action, its token changes, another action arrives, and it is told to shut down.
	first := d.enqueue(2)
	require.Equal(t, first, receive(t, d.started))
	old, next := d.tokens[2], contract.NewSecret(rand.Text())
	require.NoError(t, d.auth.Rotate(identity(2).NodeID, next))
	require.NoError(t, d.agents[2].SetToken(next))
	d.auth.RevokeOld(identity(2).NodeID)
	d.tokens[2] = next
	_, err := d.auth.Authenticate(t.Context(), identity(2).NodeID, old)
	require.ErrorIs(t, err, controller.ErrUnauthenticated)
	second := d.enqueue(2)
	impatient, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	require.ErrorIs(t, d.agents[2].Shutdown(impatient), context.DeadlineExceeded, "the action is still running")

	// The action ends while the controller is down.
	before := d.awaitTargets(1, 2, 3, 4)
	d.stopController()
	d.finish <- struct{}{}
	time.Sleep(time.Second)
	d.startController()
	require.NoError(t, d.agents[2].Shutdown(t.Context()))
	after := d.awaitTargets(1, 2, 3, 4)
	require.Equal(t, before.Generation, after.Generation)
	require.Equal(t, before.TargetSetDigest, after.TargetSetDigest)
	d.awaitActions(2, first+" succeeded upgraded", second+" pending ")

	// The node's next process takes the action that was left.
	d.startAgent(2)
	require.Equal(t, second, receive(t, d.started))
	d.finish <- struct{}{}
	d.awaitActions(2, first+" succeeded upgraded", second+" succeeded upgraded")

	require.NoError(t, d.agents[4].Retire(t.Context()))
	require.Greater(t, d.awaitTargets(1, 2, 3).Generation, after.Generation)
	require.Empty(t, d.started, "no action ran twice")
}

// deployment is a controller with a file store and a watcher, and an agent on each node of the lab.
type deployment struct {
	t   *testing.T
	lab *labtest.Lab

	file, address  string
	auth           *controller.TokenAuthenticator
	controller     *controller.Controller
	stopController func()

	tokens  map[int]contract.Secret
	agents  map[int]*agent.Agent
	started chan string   // the id of each action whose handler is called
	finish  chan struct{} // lets one handler return

	mu         sync.Mutex
	watched    contract.TargetSet
	generation int64 // the highest that any watcher has seen
	samples    map[controller.Identity]contract.NodeMetricsSample
	runtimes   map[controller.Identity]contract.NodeRuntimeInfo
}

func identity(node int) controller.Identity {
	return controller.Identity{ClusterID: clusterID, NodeID: fmt.Sprint("agent-", node)}
}

func deploy(t *testing.T) *deployment {
	d := &deployment{
		t: t, lab: labtest.Open(t),
		file: filepath.Join(t.TempDir(), "controller.db"), address: "127.0.0.1:0", auth: controller.NewTokenAuthenticator(),
		tokens: map[int]contract.Secret{}, agents: map[int]*agent.Agent{}, started: make(chan string, 10), finish: make(chan struct{}),
		samples: map[controller.Identity]contract.NodeMetricsSample{}, runtimes: map[controller.Identity]contract.NodeRuntimeInfo{},
	}
	d.startController()
	for node := 1; node <= labtest.Nodes; node++ {
		d.tokens[node] = contract.NewSecret(rand.Text())
		require.NoError(t, d.auth.Add(identity(node), d.tokens[node]))
		d.startAgent(node)
	}
	return d
}

func (d *deployment) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *deployment) startController() {
	t := d.t
	store, err := boltstore.Open(d.file, boltstore.Config{})
	require.NoError(t, err)
	c, err := controller.New(controller.Config{
		Store: store, FreshFor: time.Hour,
		OnSample: func(id controller.Identity, sample contract.NodeMetricsSample) {
			d.locked(func() { d.samples[id] = sample })
		},
		OnHeartbeat: func(id controller.Identity, _ contract.NodeMetrics, info contract.NodeRuntimeInfo) {
			d.locked(func() { d.runtimes[id] = info })
		},
	})
	require.NoError(t, err)
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: d.auth})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", d.address)
	require.NoError(t, err)

	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.ErrorIs(t, server.Serve(listener), http.ErrServerClosed) })
	running.Go(func() { d.watch(ctx, c) })
	d.controller, d.address = c, listener.Addr().String()
	d.stopController = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, server.Close())
		running.Wait()
		assert.NoError(t, store.Close())
		d.locked(func() { d.watched = contract.TargetSet{} })
	})
	t.Cleanup(d.stopController)
}

func (d *deployment) watch(ctx context.Context, c *controller.Controller) {
	for set, err := range c.Watch(ctx, clusterID) {
		assert.NoError(d.t, err)
		d.locked(func() {
			assert.GreaterOrEqual(d.t, set.Generation, d.generation)
			d.watched, d.generation = set, set.Generation
		})
	}
}

func (d *deployment) startAgent(node int) {
	t := d.t
	docker, err := engine.New(engine.Config{}, client.WithHost(d.lab.Host(node)))
	require.NoError(t, err)
	machine := host.New(host.Config{Docker: docker.NodeStatus})
	a, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: "http://" + d.address, NodeID: identity(node).NodeID, Token: d.tokens[node]},
		Observe: docker.Observe, ObservationInterval: 24 * time.Hour, SourceTimeout: time.Minute,
		Sample: machine.Sample, SampleInterval: 200 * time.Millisecond,
		Heartbeat: machine.Heartbeat,
		Actions:   map[contract.NodeActionName]agent.ActionFunc{contract.NodeActionNameSystemUpgrade: d.upgrade},
		OnObservation: func(outcome agent.ObservationOutcome) {
			assert.True(t, outcome.Err != nil || outcome.Receipt.State == contract.ReceiptStateAccepted, "node %d was rejected: %v", node, outcome.Receipt)
		},
	})
	require.NoError(t, err)
	d.agents[node] = a
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, a.Run(t.Context())) })
	running.Go(func() { assert.ErrorIs(t, docker.WatchNodes(t.Context(), a.Trigger), context.Canceled) })
	t.Cleanup(running.Wait)
}

func (d *deployment) upgrade(ctx context.Context, action contract.NodeAction) (string, error) {
	d.started <- action.ID
	select {
	case <-d.finish:
		return "upgraded", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (d *deployment) enqueue(node int) string {
	action, err := d.controller.Enqueue(d.t.Context(), identity(node), contract.NodeActionNameSystemUpgrade, controller.EnqueueOptions{})
	require.NoError(d.t, err)
	return action.ID
}

// awaitTargets returns the watcher's set once it has exactly these nodes.
func (d *deployment) awaitTargets(nodes ...int) (set contract.TargetSet) {
	d.t.Helper()
	d.lab.Await("the watcher", func(context.Context) error {
		d.locked(func() { set = d.watched })
		return checkTargets(d.lab, set, nodes)
	})
	require.True(d.t, set.Fresh(time.Now()))
	return set
}

// awaitReadings waits for a sample and a heartbeat with real values from each node.
func (d *deployment) awaitReadings() {
	d.t.Helper()
	d.lab.Await("the readings", func(context.Context) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		for node := 1; node <= labtest.Nodes; node++ {
			sample, info := d.samples[identity(node)], d.runtimes[identity(node)]
			if sample.MemoryUsedMB == 0 || !info.DockerAvailable || info.SwarmNodeID != d.lab.NodeID(node) {
				return fmt.Errorf("node %d sent %+v and %+v", node, sample, info)
			}
		}
		return nil
	})
}

// awaitActions waits until a node has exactly these actions, each as "id status result".
func (d *deployment) awaitActions(node int, want ...string) {
	d.t.Helper()
	d.lab.Await("the actions", func(ctx context.Context) error {
		actions, err := d.controller.Actions(ctx, identity(node))
		var got []string
		for _, action := range actions {
			got = append(got, fmt.Sprint(action.ID, " ", action.Status, " ", action.ResultText))
		}
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("they are %q", got)
		}
		return err
	})
}

func receive(t *testing.T, ids <-chan string) string {
	t.Helper()
	select {
	case id := <-ids:
		return id
	case <-time.After(time.Minute):
		require.FailNow(t, "no action started")
		return ""
	}
}

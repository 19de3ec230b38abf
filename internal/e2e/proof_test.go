package e2e_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

const clusterID = "prod"

func TestLiveFromAgentsToAProvenJob(t *testing.T) {
	c := startCluster(t)

	first := c.awaitTargets(1, 2, 3, 4)
	oldJob := c.install("first", first, 1, 2, 3, 4)

	// The node's agent dies with it, so the controller learns of this from the managers alone.
	c.stopAgent[4]()
	c.lab.StopNode(4)
	second := c.awaitTargets(1, 2, 3)
	require.Greater(t, second.Generation, first.Generation)
	require.NotEqual(t, first.TargetSetDigest, second.TargetSetDigest)
	newJob := c.install("second", second, 1, 2, 3)

	// The old options fail even when they are given the new job's version, arguments and labels.
	stale, current := oldJob.ProofOptions(first), newJob.ProofOptions(second)
	_, err := c.manager.ProveJob(t.Context(), newJob.ID, stale)
	require.ErrorIs(t, err, engine.ErrFailed)
	stale.ExpectedServiceVersionIndex, stale.ExpectedArgs, stale.RequiredServiceLabels = current.ExpectedServiceVersionIndex, current.ExpectedArgs, nil
	_, err = c.manager.ProveJob(t.Context(), newJob.ID, stale)
	require.ErrorIs(t, err, engine.ErrFailed)
	assert.Equal(t, swarmspec.CauseConstraints, firstReason(t, err).Cause)

	// With nothing left of them but the old targets, the stopped node is still missed.
	_, err = c.manager.ProveJob(t.Context(), newJob.ID, newJob.ProofOptions(first))
	require.ErrorIs(t, err, engine.ErrPending)
	assert.Equal(t, c.lab.NodeID(4), firstReason(t, err).NodeID)
}

func firstReason(t *testing.T, err error) swarmspec.Reason {
	t.Helper()
	refusal, ok := errors.AsType[*swarmspec.ProofError](err)
	require.True(t, ok, "not a refusal: %v", err)
	return refusal.Reasons[0]
}

type cluster struct {
	t         *testing.T
	lab       *labtest.Lab
	manager   *engine.Engine
	writer    *controller.Controller // the one that the agents report to
	reader    *controller.Controller // the two share only Redis
	stopAgent map[int]func()
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t, lab: labtest.Open(t), stopAgent: map[int]func(){}}
	redis := redistest.Start(t)
	newController := func() *controller.Controller {
		store, err := redisstore.New(redis.Client(), redisstore.Config{})
		require.NoError(t, err)
		made, err := controller.New(controller.Config{Store: store})
		require.NoError(t, err)
		return made
	}
	c.writer, c.reader, c.manager = newController(), newController(), c.engine(1)

	tokens := controller.NewTokenAuthenticator()
	handler, err := controller.NewHandler(c.writer, controller.HandlerConfig{Authenticator: tokens})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for node := 1; node <= labtest.Nodes; node++ {
		client := agent.ClientConfig{URL: server.URL, NodeID: fmt.Sprint("agent-", node), Token: contract.NewSecret(rand.Text())}
		require.NoError(t, tokens.Add(controller.Identity{ClusterID: clusterID, NodeID: client.NodeID}, client.Token))
		c.startAgent(node, client)
	}
	return c
}

func (c *cluster) engine(node int) *engine.Engine {
	e, err := engine.New(engine.Config{}, client.WithHost(c.lab.Host(node)))
	require.NoError(c.t, err)
	return e
}

func (c *cluster) startAgent(node int, client agent.ClientConfig) {
	a, err := agent.New(agent.Config{Client: client, Observe: c.engine(node).Observe, ObservationInterval: 500 * time.Millisecond})
	require.NoError(c.t, err)
	ctx, cancel := context.WithCancel(c.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		assert.NoError(c.t, a.Run(ctx))
	}()
	c.stopAgent[node] = func() { cancel(); <-ended }
	c.t.Cleanup(c.stopAgent[node])
}

// awaitTargets returns the controller's set once it has exactly these nodes.
func (c *cluster) awaitTargets(nodes ...int) (set contract.TargetSet) {
	c.t.Helper()
	c.lab.Await("the target set", func(ctx context.Context) (err error) {
		if set, err = c.reader.TargetSet(ctx, clusterID); err != nil {
			return err
		}
		return checkTargets(c.lab, set, nodes)
	})
	return set
}

// checkTargets returns an error unless the set is valid and has exactly these nodes, each under its agent's id.
func checkTargets(lab *labtest.Lab, set contract.TargetSet, nodes []int) error {
	var want, got []string
	for _, node := range nodes {
		want = append(want, fmt.Sprintf("%s agent-%d node%[2]d", lab.NodeID(node), node))
	}
	slices.Sort(want)
	for _, target := range set.Targets {
		got = append(got, target.SwarmNodeID+" "+target.CloudlyNodeID+" "+target.NodeName)
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("it is %s %s with %q", set.State, set.Reason, got)
	}
	return validate.Check(set)
}

// install proves a job on the set, and checks on the nodes' disks that it ran once on these and on no other.
func (c *cluster) install(name string, set contract.TargetSet, nodes ...int) engine.Service {
	t := c.t
	t.Helper()
	image, err := c.manager.Pull(t.Context(), c.lab.V1.Tag)
	require.NoError(t, err)
	constraint, err := c.manager.LabelTargets(t.Context(), set)
	require.NoError(t, err)
	job, err := c.manager.Create(t.Context(), swarmspec.Descriptor{
		Name:                    name,
		Image:                   c.lab.V1.Tag,
		ImmutableImageReference: image.DigestReference,
		Labels:                  map[string]string{"target-set": string(set.TargetSetDigest)},
		Args:                    []string{"sh", "-c", "echo ran >>/host/" + name},
		Mode:                    swarmspec.NewGlobalJobMode(),
		Placement:               &swarmspec.Placement{Constraints: []string{constraint}},
		RestartPolicy:           &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
		Resources:               &swarmspec.Resources{VolumeMounts: []swarmspec.BindMount{{HostFSPath: labtest.HostPath, ContainerFSPath: "/host"}}},
	}, engine.CreateOptions{Image: &image})
	require.NoError(t, err)
	proof, err := c.manager.WaitJob(t.Context(), job.ID, job.ProofOptions(set), engine.WaitOptions{Timeout: 2 * time.Minute})
	require.NoError(t, err)

	var want []string
	for node := 1; node <= labtest.Nodes; node++ {
		trace, _ := os.ReadFile(filepath.Join(c.lab.HostDir(node), name))
		if slices.Contains(nodes, node) {
			want = append(want, c.lab.NodeID(node))
			assert.Equal(t, "ran\n", string(trace), "node %d", node)
		} else {
			assert.Empty(t, trace, "node %d", node)
		}
	}
	assert.ElementsMatch(t, want, proof.TargetNodeIDs)
	return job
}

package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

const observeTimeout = 2 * time.Second

// observe also insists that the answer is valid and in time. Docker itself would take 20 s.
func (l live) observe(node int) contract.ObservationV2 {
	l.t.Helper()
	began := time.Now()
	observation, err := engineAt(l.t, l.Host(node), engine.Config{ObserveTimeout: observeTimeout}).Observe(l.t.Context())
	require.NoError(l.t, err)
	require.Less(l.t, time.Since(began), 2*observeTimeout)
	require.NoError(l.t, validate.Check(observation.Stamped("session", 1, 0)))
	return observation
}

func TestLiveManagersAgreeOnOneSnapshot(t *testing.T) {
	l := openLive(t)
	first := l.observe(1)
	require.NotNil(t, first.ManagerSnapshot)
	assert.EqualValues(t, labtest.Nodes, first.ManagerSnapshot.NodeCount)
	assert.EqualValues(t, labtest.Managers, first.ManagerSnapshot.ManagerCount)
	for node := 1; node <= labtest.Managers; node++ {
		assert.Equal(t, contract.NewObservationV2Manager(first.SwarmClusterID, l.NodeID(node), first.ManagerSnapshot), l.observe(node))
	}
	assert.Equal(t, contract.NewObservationV2Worker(l.NodeID(4)), l.observe(4))
}

func TestLiveLostQuorumGivesNoSnapshot(t *testing.T) {
	l := openLive(t)
	l.StopNode(2)
	l.StopNode(3)
	assert.Equal(t, contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable), l.observe(2))

	// A last leader goes on answering for some seconds, until it notices.
	l.Await("the snapshot to go", func(context.Context) error {
		if l.observe(1).ManagerSnapshot != nil {
			return errors.New("node 1 still has one")
		}
		return nil
	})
	for range 3 {
		assert.Equal(t, contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed), l.observe(1))
	}
	assert.Equal(t, contract.NewObservationV2Worker(l.NodeID(4)), l.observe(4))
}

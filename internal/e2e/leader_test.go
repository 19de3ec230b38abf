package e2e_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmpact/swarmpact/contract"
)

// While a leader is elected the other managers cannot answer, and the new one lists every node as unknown.
func TestLiveRestartOfTheLeaderDropsNoOtherNode(t *testing.T) {
	c := startCluster(t)
	c.awaitTargets(1, 2, 3, 4)
	leader := c.lab.Leader()

	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	began := time.Now()
	watching.Go(func() {
		for set, err := range c.writer.Watch(ctx, clusterID) {
			var others int
			for _, target := range set.Targets {
				if target.CloudlyNodeID != fmt.Sprint("agent-", leader) {
					others++
				}
			}
			t.Logf("after %.1f s: %s %s with %d targets", time.Since(began).Seconds(), set.State, set.Reason, len(set.Targets))
			if assert.NoError(t, err) && set.State == contract.TargetSetStateReady {
				assert.Equal(t, 3, others, "generation %d", set.Generation)
			}
		}
	})

	c.lab.HaltNode(leader)
	c.lab.StartNode(leader)
	restarted := contract.MillisOf(time.Now())
	c.lab.Await("all managers to list all nodes as ready again", func(ctx context.Context) error {
		e, err := c.reader.Explain(ctx, clusterID)
		if err != nil {
			return err
		}
		if e.Snapshot == nil || len(e.Votes[0].NodeIDs) < 3 {
			return fmt.Errorf("the votes are %v", e.Votes)
		}
		for i, listed := range e.Snapshot.Nodes {
			if listed.State != contract.SwarmNodeStateReady || e.Nodes[i].AcceptedAt < restarted {
				return fmt.Errorf("%s is %s", listed.NodeName, listed.State)
			}
		}
		return checkTargets(c.lab, e.TargetSet, []int{1, 2, 3, 4})
	})
}

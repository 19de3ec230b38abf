package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

// targetSet reads a controller's target set from a file. With no file it builds one, as a controller would,
// from the nodes that one manager lists as ready and active.
func targetSet(ctx context.Context, e *engine.Engine, file string) (contract.TargetSet, error) {
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return contract.TargetSet{}, err
		}
		set, err := validate.Parse[contract.TargetSet](data)
		if err != nil {
			return contract.TargetSet{}, fmt.Errorf("%s is not a valid target set:\n%w", file, err)
		}
		return set, nil
	}

	observation, err := e.Observe(ctx)
	if err != nil {
		return contract.TargetSet{}, err
	}
	if observation.ManagerSnapshot == nil {
		return contract.TargetSet{}, errors.New("--docker must name a manager of a swarm that has a quorum")
	}
	var targets []contract.Target
	for _, node := range observation.ManagerSnapshot.Nodes {
		if node.State == contract.SwarmNodeStateReady && node.Availability == contract.AvailabilityActive {
			targets = append(targets, contract.Target{
				CloudlyNodeID:  node.SwarmNodeID,
				SwarmClusterID: observation.SwarmClusterID,
				SwarmNodeID:    node.SwarmNodeID,
				NodeName:       node.NodeName,
				Platform:       node.Platform,
			})
		}
	}
	now := contract.MillisOf(time.Now())
	return digest.SealTargetSet(contract.NewReadyTargetSet("rollout", observation.SwarmClusterID, 1, now, now.Add(time.Minute), targets))
}

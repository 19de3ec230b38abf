package digest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
)

// SealManagerSnapshot builds a snapshot from a sorted copy of nodes, with its counts and digest. It can fail with
// [ErrRepeatedNode].
func SealManagerSnapshot(swarmClusterID string, nodes []contract.SnapshotNode) (contract.ManagerSnapshot, error) {
	nodes, err := sortedByID(nodes, func(n contract.SnapshotNode) string { return n.SwarmNodeID })
	if err != nil {
		return contract.ManagerSnapshot{}, err
	}
	snapshot := contract.ManagerSnapshot{SnapshotVersion: 1, NodeCount: int64(len(nodes)), Nodes: nodes}
	for i := range nodes {
		if nodes[i].Role == contract.SwarmRoleManager {
			snapshot.ManagerCount++
		}
	}
	if snapshot.SnapshotDigest, err = ManagerSnapshot(swarmClusterID, snapshot); err != nil {
		return contract.ManagerSnapshot{}, err
	}
	return snapshot, nil
}

// SealTargetSet returns set with a sorted copy of its targets, and its digest. It can fail with [ErrRepeatedNode]
// or [ErrNotReady].
func SealTargetSet(set contract.TargetSet) (contract.TargetSet, error) {
	var err error
	if set.Targets, err = sortedByID(set.Targets, func(t contract.Target) string { return t.SwarmNodeID }); err != nil {
		return contract.TargetSet{}, err
	}
	if set.TargetSetDigest, err = TargetSet(set); err != nil {
		return contract.TargetSet{}, err
	}
	return set, nil
}

func sortedByID[T any](list []T, id func(T) string) ([]T, error) {
	list = slices.Clone(list)
	slices.SortFunc(list, func(a, b T) int { return strings.Compare(id(a), id(b)) })
	for i := 1; i < len(list); i++ {
		if id(list[i]) == id(list[i-1]) {
			return nil, fmt.Errorf("%w: %.64q", ErrRepeatedNode, id(list[i]))
		}
	}
	return list, nil
}

package digest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/validate"
)

func TestSealManagerSnapshot(t *testing.T) {
	sorted := wiretest.Snapshot().Nodes
	given := []contract.SnapshotNode{sorted[1], sorted[0]}
	snapshot, err := digest.SealManagerSnapshot("swarm-1", given)
	require.NoError(t, err)
	require.NoError(t, validate.Check(contract.SnapshotDocument{SwarmClusterID: "swarm-1", Snapshot: snapshot}))
	require.EqualValues(t, sorted, snapshot.Nodes)
	require.Equal(t, "w1", given[0].SwarmNodeID, "the caller's slice keeps its order")

	_, err = digest.SealManagerSnapshot("swarm-1", append(given, given[0]))
	require.ErrorIs(t, err, digest.ErrRepeatedNode)
	require.ErrorContains(t, err, `"w1"`)
	_, err = digest.SealManagerSnapshot("\xff", given)
	require.ErrorIs(t, err, digest.ErrNoJSONForm)
}

func TestSealTargetSet(t *testing.T) {
	set := wiretest.TargetSet()
	earlier := set.Targets[0]
	earlier.CloudlyNodeID, earlier.SwarmNodeID = "node-2", "a"
	set.Targets = append(set.Targets, earlier)
	sealed, err := digest.SealTargetSet(set)
	require.NoError(t, err)
	require.NoError(t, validate.Check(sealed))
	require.Equal(t, earlier, sealed.Targets[0])
	require.Equal(t, earlier, set.Targets[1], "the caller's slice keeps its order")

	set.Targets = append(set.Targets, earlier)
	_, err = digest.SealTargetSet(set)
	require.ErrorIs(t, err, digest.ErrRepeatedNode)
	_, err = digest.SealTargetSet(contract.TargetSet{})
	require.ErrorIs(t, err, digest.ErrNotReady)
}

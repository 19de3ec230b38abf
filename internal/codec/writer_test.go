package codec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

func TestResetLeavesNoSecretAndNoReference(t *testing.T) {
	var w Writer
	node := contract.ClusterNode{ID: "n", Data: contract.ClusterNodeData{
		ClusterID: "c", NodeType: "vm", Status: "online", Role: "worker",
		SSHKeys: []contract.SSHKey{{KeyName: "a", Private: contract.NewSecret("hunter2")}, {KeyName: "b", Private: contract.NewSecret("hunter2\n")}},
	}}
	require.Contains(t, string(w.Encode(&node)), "hunter2")
	w.Reset()
	require.NotContains(t, string(w.buf[:cap(w.buf)]), "hunter2")
	require.Zero(t, w.list)
}

func TestAListIsReusedOnlyForTheSameSlice(t *testing.T) {
	nodes := []contract.SnapshotNode{{SwarmNodeID: "a"}, {SwarmNodeID: "b"}}
	var shared Writer
	for _, list := range [][]contract.SnapshotNode{nodes, nodes, nodes[:1], nodes[1:], nodes[:0], nodes} {
		document := contract.SnapshotDocument{Snapshot: contract.ManagerSnapshot{Nodes: list}}
		require.Equal(t, new(Writer).SnapshotDocumentDigest(document), shared.SnapshotDocumentDigest(document))
	}
}

package codec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

func TestResetLeavesNoSecretAndNoReference(t *testing.T) {
	var w Writer
	node := contract.ClusterNode{ID: "n", Data: contract.ClusterNodeData{
		ClusterID: "c", NodeType: "vm", Status: "online", Role: "worker",
		SSHKeys: []contract.SSHKey{{KeyName: "a", Private: contract.NewSecret("hunter2").Wire()}, {KeyName: "b", Private: contract.NewSecret("hunter2\n").Wire()}},
	}}
	require.Contains(t, string(w.Encode(&node)), "hunter2")
	w.Reset()
	require.NotContains(t, string(w.buf[:cap(w.buf)]), "hunter2")
	require.Zero(t, w.list)
}

func TestASecretStaysOutOfTheSharedStrings(t *testing.T) {
	for _, token := range []string{`hunter2`, `hunter2\"`} {
		var d decoder
		var request contract.ActionResultRequest
		body := `{"nodeId":"node-1","nodeToken":"` + token + `","ignored":"hunter2","actionId":"action-1","status":"failed"}`
		require.NotNil(t, d.document([]byte(body), &request))
		require.Equal(t, "node-1action-1", d.block.String())
	}
}

func TestAListIsReusedOnlyForTheSameSlice(t *testing.T) {
	nodes := []contract.SnapshotNode{{SwarmNodeID: "a"}, {SwarmNodeID: "b"}}
	var shared Writer
	for _, list := range [][]contract.SnapshotNode{nodes, nodes, nodes[:1], nodes[1:], nodes[:0], nodes} {
		document := contract.SnapshotDocument{Snapshot: contract.ManagerSnapshot{Nodes: list}}
		require.Equal(t, new(Writer).SnapshotDocumentDigest(document), shared.SnapshotDocumentDigest(document))
	}
}

func TestIsPlainSeesEveryByteAtEveryPlace(t *testing.T) {
	for c := range 256 {
		for i := range 19 {
			text := []byte("abcdefghijklmnopqrs")
			text[i] = byte(c)
			require.Equal(t, c >= ' ' && c < 0x80 && c != '"' && c != '\\', isPlain(string(text)), "%q", text)
		}
	}
}

func TestOnlyACanonicalListIsTakenFromTheInput(t *testing.T) {
	const list = `[{"availability":"active","managerStatus":{"leader":true,"reachability":"unknown"},` +
		`"nodeName":"é","platform":"a/b","role":"manager","state":"down","swarmNodeId":"a"}]`
	taken := func(nodes string) string {
		var w Writer
		require.True(t, w.Decode([]byte(`{"swarmClusterId": "s", "snapshot": {"snapshotVersion":1,"nodes": `+nodes+
			` ,"nodeCount":1,"managerCount":1,"snapshotDigest":"sha256:`+strings.Repeat("0", 64)+`"}}`), new(contract.SnapshotDocument)), nodes)
		return string(w.list.text)
	}
	require.Equal(t, list, taken(list))
	for _, change := range [][2]string{
		{"[", "[ "}, {"]", "\n]"}, {":", ":\t"}, {",", "\r,"}, {"a/b", `a\/b`}, {"é", `\u00e9`},
		{`"role":"manager","state":"down"`, `"state":"down","role":"manager"`},
		{`"leader":true,"reachability":"unknown"`, `"reachability":"unknown","leader":true`},
	} {
		require.Empty(t, taken(strings.Replace(list, change[0], change[1], 1)), change)
	}
}

package swarmspec_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

// The rules themselves are held by testdata/vectors/observe.json, through ObserveJSON.

func fourNodes(t *testing.T) (swarm.Info, []swarm.Node) {
	info := decoded[struct{ Swarm swarm.Info }](t, captured(t, "four-nodes/leader.info"))
	return info.Swarm, decoded[[]swarm.Node](t, captured(t, "four-nodes/leader.nodes"))
}

func TestObserveAgreesWithObserveJSONOnEveryCapture(t *testing.T) {
	snapshots := 0
	for _, nodesName := range captures(t, "nodes") {
		nodes := captured(t, nodesName)
		listing := decoded[[]swarm.Node](t, nodes)
		for _, infoName := range captures(t, "info") {
			info := captured(t, infoName)
			want, err := swarmspec.ObserveJSON(info, nodes)
			require.NoError(t, err)
			got := swarmspec.Observe(decoded[struct{ Swarm swarm.Info }](t, info).Swarm, listing)
			require.Equal(t, want, got, "%s, %s", infoName, nodesName)
			require.NoError(t, validate.Check(got.Stamped("s", 1, 0)), "%s, %s", infoName, nodesName)
			if got.ManagerSnapshot != nil {
				snapshots++
			}
		}
	}
	assert.Greater(t, snapshots, 100)
}

func TestObserveDoesNotDependOnTheListingsOrder(t *testing.T) {
	info, nodes := fourNodes(t)
	want := swarmspec.Observe(info, nodes)
	slices.Reverse(nodes)
	before := slices.Clone(nodes)
	assert.Equal(t, want, swarmspec.Observe(info, nodes))
	assert.Equal(t, before, nodes)
}

func TestHostNameThatIsNotUnicodeGivesWayToTheID(t *testing.T) {
	info, nodes := fourNodes(t)
	require.Equal(t, "node4", nodes[1].Description.Hostname)
	nodes[1].Description.Hostname = "node\xff"
	want := swarmspec.Observe(info, nodes)
	require.NotNil(t, want.ManagerSnapshot)
	assert.Equal(t, nodes[1].ID, want.ManagerSnapshot.Nodes[1].NodeName)

	for _, spelling := range []string{"node\xff", `node\ud800`} {
		listing := bytes.Replace(captured(t, "four-nodes/leader.nodes"), []byte("node4"), []byte(spelling), 1)
		got, err := swarmspec.ObserveJSON(captured(t, "four-nodes/leader.info"), listing)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestListingBeyondTheWiresLimitGivesNoSnapshot(t *testing.T) {
	info, nodes := fourNodes(t)
	for len(nodes) < contract.MaxArrayLength {
		nodes = append(nodes, swarm.Node{ID: strconv.Itoa(len(nodes))})
	}
	assert.NotNil(t, swarmspec.Observe(info, nodes).ManagerSnapshot)
	assert.Nil(t, swarmspec.Observe(info, append(nodes, swarm.Node{ID: "one-more"})).ManagerSnapshot)
}

func TestObserveJSONRefusesWhatIsNoAnswer(t *testing.T) {
	for _, c := range []struct{ info, nodes, want string }{
		{"", "", "info is not JSON"},
		{"{", "", "info is not JSON"},
		{"null", "", "not a JSON object"},
		{"[{}]", "", "not a JSON object"},
		{"{}", "[{}", "listing is not JSON"},
	} {
		_, err := swarmspec.ObserveJSON([]byte(c.info), []byte(c.nodes))
		assert.ErrorContains(t, err, c.want)
	}
}

func FuzzObserveJSON(f *testing.F) {
	info := captured(f, "four-nodes/leader.info")
	f.Add(captured(f, "node-joining/manager-2.nodes"))
	f.Add([]byte(`[null,7,{"ID":1}]`))
	f.Fuzz(func(t *testing.T, nodes []byte) {
		if observation, err := swarmspec.ObserveJSON(info, nodes); err == nil {
			require.NoError(t, validate.Check(observation.Stamped("s", 1, 0)))
		}
	})
}

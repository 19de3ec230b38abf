package exchange_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func exchangeVectors(t *testing.T) []vector.Vector {
	all, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	found := slices.DeleteFunc(all, func(v vector.Vector) bool {
		return !strings.HasPrefix(v.Suite, "exchange") && v.ID() != "examples/exchange"
	})
	require.NotEmpty(t, found)
	return found
}

func TestRightPortPasses(t *testing.T) {
	for _, v := range exchangeVectors(t) {
		assert.Empty(t, v.Judge(port{}.answer(v.Line())), v.ID())
	}
}

func wrongPorts() map[string]port {
	ports := map[string]port{}
	// Rows 1 to 4 exclude each other and rows 5 and 6, and row 7 excludes row 8.
	pairs := [][2]int{{5, 6}, {7, 9}, {8, 9}}
	for row := 1; row <= 6; row++ {
		pairs = append(pairs, [2]int{row, 7}, [2]int{row, 8}, [2]int{row, 9})
	}
	for _, pair := range pairs {
		ports[fmt.Sprintf("rows %d and %d swapped", pair[0], pair[1])] = port{swapped: pair}
	}
	for row := 1; row <= 9; row++ {
		ports[fmt.Sprintf("no row %d", row)] = port{without: row}
	}
	for _, bound := range []string{"gap", "retired", "age", "future", "advance", "exception", "skew", "start", "expiry", "freshUntil", "majority"} {
		for _, offBy := range []int64{-1, 1} {
			ports[fmt.Sprintf("bound %s %+d", bound, offBy)] = port{bound: bound, offBy: offBy}
		}
	}
	for _, mistake := range []string{
		"node ids are not checked", "an invalid step derives", "freshFor is ignored", "V1 has its own state",

		"the age limit is freshFor", "row 9 compares with acceptedAt", "row 9 compares with the report's time",
		"row 9 holds only within a session", "row 9 has no exception", "a new node's last time is 0",
		"a new node may start anywhere", "the rows go by t", "the oldest retired sessions are kept",
		"a replay is told by its time", "a replay derives", "a replay is dated now", "a replay has the current generation",
		"a rejection derives", "a rejection uses up its sequence", "a receipt has the generation before it", "a receipt is dated t",

		"forgetting an unknown node is an error", "forget always begins a generation", "forgetting the last node restarts the generations",
		"a read stores no generation", "the set is derived before storing too", "a new reason is no new generation",
		"a generation begins at now", "each derivation restarts the generation's time", "t is now", "t never goes back",

		"a report's time is observedAt", "a report's time is acceptedAt", "future reports are fresh", "no fresh member is stale",
		"expired reports conflict", "expired reports vote", "expired reports are targets",
		"outsiders conflict", "node ids may be shared", "V1 workers name no swarm", "only snapshots name a swarm",
		"consensus comes before conflicts", "the majority is of the voters", "the majority is of all nodes", "all managers must agree",
		"any snapshot is a vote", "two agreed snapshots are accepted", "more votes settle a split",

		"a target may be pause", "a target may be drain", "a target may be down", "a target may be disconnected",
		"a target may be unknown", "a target may be unknown/unknown", "managers are no targets", "targets are in reverse order",
		"the times are the votes'", "the times are the targets'", "the times are all members'", "acceptedAt may be after t",
	} {
		ports[mistake] = port{mistake: mistake}
	}
	return ports
}

func TestWrongPortsFail(t *testing.T) {
	vectors := exchangeVectors(t)
	for name, wrong := range wrongPorts() {
		t.Run(name, func(t *testing.T) {
			caught := slices.IndexFunc(vectors, func(v vector.Vector) bool { return len(v.Judge(wrong.answer(v.Line()))) > 0 })
			require.NotEqual(t, -1, caught, "it passes every vector")
			t.Log("caught by", vectors[caught].ID())
		})
	}
}

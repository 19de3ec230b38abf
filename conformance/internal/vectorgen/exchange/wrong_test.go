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
	// The replay and sequence rules exclude each other and the session rules, and the two limits on time each other.
	rules := acceptanceRules()
	pairs := [][2]string{{rules[4], rules[5]}, {rules[6], rules[8]}, {rules[7], rules[8]}}
	for _, early := range rules[:6] {
		for _, late := range rules[6:] {
			pairs = append(pairs, [2]string{early, late})
		}
	}
	for _, pair := range pairs {
		ports[fmt.Sprintf("%s and %s swapped", pair[0], pair[1])] = port{swapped: pair}
	}
	for _, rule := range rules {
		ports["no "+rule] = port{without: rule}
	}
	for _, bound := range []string{"gap", "retired", "age", "future", "advance", "exception", "skew", "start", "expiry", "freshUntil", "majority", "grace", "long", "shared", "clock"} {
		for _, offBy := range []int64{-1, 1} {
			ports[fmt.Sprintf("bound %s %+d", bound, offBy)] = port{bound: bound, offBy: offBy}
		}
	}
	for _, mistake := range []string{
		"node ids are not checked", "an invalid step derives", "freshFor is ignored", "V1 has its own state",

		"the age limit is freshFor", "time must pass acceptedAt", "time must pass the report's time",
		"time must advance only within a session", "time must always advance", "a new node's last time is 0",
		"a new node may start anywhere", "acceptance goes by t", "the oldest retired sessions are kept",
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

		"a generation is the time", "the grace ignores freshFor", "a clock that goes back makes no silence", "only a first report ends a silence",
		"the next report clears a silence", "each failure begins a grace", "a failing worker stays", "a lost quorum is no election",
		"any change is an election", "a cluster never settles", "no report accounts for a node", "only a fresh report accounts for a node",
		"a new manager is a doubter", "one witness is enough", "only a vote's silence counts",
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

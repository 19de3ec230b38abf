package exchange_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

var seeds = flag.Uint64("seeds", 60, "how many random exchanges to compare")

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomAgent mostly repeats itself correctly, so that the controller skips derivations.
type randomAgent struct {
	id       string
	sees     contract.ObservationV2
	session  int
	sequence int64
	last     any
}

func (a *randomAgent) look(t *testing.T, r *rand.Rand) {
	var listing []contract.SnapshotNode
	for _, id := range pick(r, []string{"m1", "m2", "w1", "w2"}, []string{"m1", "m2", "w1", "w2"}, []string{"m1", "w1"}, []string{"m1", "m2", "w2", "w3"}) {
		node := contract.SnapshotNode{SwarmNodeID: id, NodeName: id, Platform: "linux/amd64", Role: "worker", Availability: "active", State: "ready"}
		if id[0] == 'm' {
			node.Role, node.ManagerStatus = "manager", &contract.ManagerStatus{Reachability: "reachable"}
		}
		if r.IntN(8) == 0 {
			node.Availability = "drain"
		}
		if r.IntN(8) == 0 {
			node.State = "unknown"
		}
		listing = append(listing, node)
	}
	snapshot, err := digest.SealManagerSnapshot("swarm", listing)
	require.NoError(t, err)
	usual := contract.NewObservationV2Worker(a.id)
	if a.id[0] == 'm' { // m2 is sometimes not listed, which makes an invalid step
		usual = contract.NewObservationV2Manager("swarm", a.id, &snapshot)
	}
	a.sees = usual
	if r.IntN(5) == 0 {
		a.sees = pick(r, contract.NewObservationV2NotMember(), contract.NewObservationV2Unknown("query-failed"), contract.NewObservationV2Worker("w1"), contract.NewObservationV2Manager("other", a.id, nil))
	}
}

func (a *randomAgent) next(r *rand.Rand, now int64) any {
	switch r.IntN(20) {
	case 0:
		return a.last
	case 1:
		a.sequence += pick[int64](r, -2, -1, 1)
	case 2, 3, 4, 5, 6, 7:
		a.session, a.sequence = a.session+pick(r, 1, 1, 1, 1, -1), 0
	}
	a.sequence++
	skew := pick[int64](r, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -10_000, 30_000, 40_000, -300_000, -310_000)
	o := a.sees.Stamped(fmt.Sprint("s", a.session), a.sequence, contract.Millis(now+skew))
	if a.last = o; r.IntN(10) == 0 && (o.ControlAvailable || o.State != "member") {
		o.SchemaVersion = 1
		a.last = contract.ObservationV1(o)
	}
	return a.last
}

func randomExchange(t *testing.T, r *rand.Rand) map[string]any {
	agents := []*randomAgent{{id: "m1"}, {id: "m2"}, {id: "w1"}, {id: "w2"}}
	for _, a := range agents {
		a.look(t, r)
	}
	var steps []any
	now := int64(1_800_000_000_000)
	for range 100 {
		now += pick[int64](r, 1, 10_000, 10_000, 10_000, 20_000)
		if r.IntN(10) == 0 {
			now += pick[int64](r, -10_000, -30_000, -60_000, -330_000, 100_000, 250_000)
		}
		switch a, kind := pick(r, agents...), r.IntN(40); {
		case kind == 0:
			steps = append(steps, map[string]any{"now": now, "forget": a.id})
		case kind < 8:
			steps = append(steps, map[string]any{"now": now, "read": true})
		case kind < 12:
			a.look(t, r)
		default:
			steps = append(steps, map[string]any{"now": now, "nodeId": a.id, "observation": a.next(r, now)})
		}
	}
	return map[string]any{"op": "exchange", "cloudlyClusterId": "c", "freshFor": pick(r, 300_000, 300_000, 60_000), "steps": steps,
		"grace": r.IntN(4) > 0, "clockGenerations": r.IntN(2) > 0}
}

// The controller skips derivations, but must answer like the naive port, which derives every time.
func TestControllerEqualsNaivePort(t *testing.T) {
	seen := map[string]bool{}
	for seed := range *seeds {
		request := randomExchange(t, rand.New(rand.NewPCG(seed, 0)))
		want := port{certain: true}.answer(vector.New("random", "", request, nil).Line())
		var reply struct {
			Results []struct{ State, Code, Reason string }
		}
		require.NoError(t, json.Unmarshal(want, &reply))
		request["steps"] = request["steps"].([]any)[:len(reply.Results)]
		v := vector.New("random", "", request, json.RawMessage(want))
		require.Empty(t, v.Judge(adapter.Answer(v.Line())), "seed %d", seed)
		for _, result := range reply.Results {
			seen[result.State], seen[result.Code], seen[result.Reason] = true, true, true
		}
	}
	require.Subset(t, slices.Collect(maps.Keys(seen)), []string{
		"accepted", "sequence-conflict", "sequence-stale", "sequence-gap", "session-retired", "session-sequence-invalid",
		"observation-too-old", "observation-from-future", "observation-time-not-advancing",
		"ready", "never-observed", "stale", "identity-conflict", "no-manager-consensus", "no-schedulable-targets",
	}, "the random exchanges must reach every answer")
}

package engine_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestASupersededSetIsRefused(t *testing.T) {
	start := time.Now().Add(-time.Minute)
	set := func(generation int64, second time.Duration) contract.TargetSet {
		set := readySet(t, start.Add(second*time.Second))
		set.Generation = generation
		set, err := digest.SealTargetSet(set)
		require.NoError(t, err)
		return set
	}
	node := swarm.Node{ID: "n"}
	node.Spec.Labels = map[string]string{engine.DefaultGenerationLabel: "9"} // with no time beside it
	var interfere func()
	handlers := routes{
		"GET /info":    ok(`{"Swarm":{"Cluster":{"ID":"s"}}}`),
		"GET /nodes":   func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode([]swarm.Node{node}) },
		"GET /nodes/n": func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(node) },
		"POST /nodes/n/update": func(w http.ResponseWriter, r *http.Request) {
			if other := interfere; other != nil {
				interfere = nil
				other()
				answer(500, capture(t, "errors/stale-version-500"))(w, r)
				return
			}
			node.Spec = swarm.NodeSpec{}
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&node.Spec))
		},
	}
	label := func(set contract.TargetSet) error { // each time as another program
		return second(replay(t, "1.41", engine.Config{}, handlers).LabelTargets(t.Context(), set))
	}
	for _, step := range []struct {
		why        string
		set        contract.TargetSet
		want       error
		labelledAs string
	}{
		{"a label without a time supersedes nothing", set(5, 10), nil, "5"},
		{"lower and earlier", set(4, 9), engine.ErrPrecondition, "5"},
		{"the same generation, renewed", set(5, 20), nil, "5"},
		{"the same generation, as it was before", set(5, 10), nil, "5"},
		{"earlier than the renewal", set(4, 15), engine.ErrPrecondition, "5"},
		{"a controller that lost its state", set(1, 21), nil, "1"},
		{"a controller whose clock went back", set(2, 1), nil, "2"},
	} {
		assert.ErrorIs(t, label(step.set), step.want, step.why)
		assert.Equal(t, step.labelledAs, node.Spec.Labels[engine.DefaultGenerationLabel], step.why)
	}

	interfere = func() { assert.NoError(t, label(set(4, 31))) }
	assert.ErrorIs(t, label(set(3, 30)), engine.ErrConflict, "superseded while it was being labelled")
	assert.Equal(t, "4", node.Spec.Labels[engine.DefaultGenerationLabel])
}

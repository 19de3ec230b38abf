// Package simulation has only tests. They run the real agent and the real controller against each other
// on a fake clock: five nodes, and two controllers that share a store with clocks 3 s apart.
//
// For 15 minutes requests and replies are lost, repeated, delayed and swapped, the store stalls and
// fails, processes on both sides restart, and clocks step by up to a day. Then all is calm. Judged only
// by what the two ends show through their APIs:
//
//   - no observation is accepted twice or out of order, except as row 9 allows after one was accepted
//     from a clock that was a day off;
//   - a generation never falls, and never names two target sets;
//   - an action runs at most once, never beside another, and never after it was cancelled;
//   - within 6 minutes of calm every agent is accepted again, and the set has every node.
//
// A seed decides every fault, so a failure can be run again:
//
//	go test ./protocol/internal/simulation -run TestSimulation -v -sim.seeds 5000
//	go test ./protocol/internal/simulation -run TestSimulation -v -sim.first 42 -sim.seeds 1 -sim.trace
package simulation

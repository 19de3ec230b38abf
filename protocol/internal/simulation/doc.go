// Package simulation has only tests. They run the real agent and the real controller against each other
// on a fake clock: five nodes, and two controllers that share a store with clocks up to 30 s apart.
//
// For 15 minutes requests and replies are lost, repeated, delayed and swapped, the store stalls, fails and
// panics, processes on both sides restart, and clocks step by up to a day. With every third seed the store
// is also emptied, restored, failed over and damaged. Then the faults stop. These promises are checked,
// using only what the two ends show through their APIs:
//
//   - no observation is accepted twice or out of order, unless the store lost it, or one was accepted
//     from a clock that was a day off;
//   - a generation never falls and never names two target sets: for one controller process whatever the
//     store does, and across controllers for as long as the store loses nothing;
//   - a set has only targets that the managers reported;
//   - an action never runs beside another, or twice in one agent process; unless the store lost its claim
//     or its cancellation, it runs at most once, and never after it was cancelled;
//   - within 6 minutes after the faults every agent is accepted again, and the set, read or watched, has
//     every node.
//
// A second kind of run has no random faults, so that it is known who is healthy. It plays a first start, outages, a
// crash loop, a lost store, elections and a restored backup. No ready set may leave out a healthy node, no generation
// may name two sets even across a loss, and neither a drain nor a dead agent may make the set unavailable.
//
// A seed decides every fault, so a failure can be run again:
//
//	go test ./protocol/internal/simulation -run TestSimulation -v -sim.seeds 5000
//	go test ./protocol/internal/simulation -run TestSimulation -v -sim.first 42 -sim.seeds 1 -sim.trace
package simulation

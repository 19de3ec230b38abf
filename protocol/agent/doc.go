// Package agent reports a swarm's node to the cluster controller, and runs the actions queued for it.
//
// Call [New] and [Agent.Run], and stop with [Agent.Shutdown]. Packages swarmspec/engine and
// protocol/agent/host have the sources and handlers for a real machine. [Client] makes single requests. The
// manual is docs/agent.md.
package agent

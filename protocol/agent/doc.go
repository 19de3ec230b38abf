// Package agent runs on each node of a swarm. It reports the node's state to the cluster controller, and
// runs the actions that the controller queues for the node.
//
// Most programs call [New] and [Agent.Run], which runs these loops:
//
//   - The reporter sends what [Config.Observe] sees of the swarm, on a schedule and after [Agent.Trigger].
//   - The sampler sends what [Config.Sample] reads. Pending actions arrive in the replies.
//   - The action runner passes each pending action to its handler in [Config.Actions], one at a time and
//     at most once.
//   - Once a minute, the agent sends what [Config.Heartbeat] reads.
//
// To stop the agent, call [Agent.Shutdown], which lets a running action finish. Cancelling Run's context
// also stops it, but interrupts the action.
//
// The application supplies the sources (Observe, Sample and Heartbeat) and the action handlers. This
// package neither talks to Docker nor reboots anything. Package swarmspec/engine has a source for Docker,
// and package protocol/agent/host has sources for the machine.
//
// [Client] makes single requests, for a program with loops of its own.
//
// # The token
//
// The node's token is sent in every request body. To protect it, the agent follows no redirect, and uses
// plain HTTP only on loopback unless [ClientConfig.AllowPlainHTTP] is set. No log line or error text shows
// the token, even when the controller sends it back.
//
// [Agent.SetToken] replaces the token while the agent runs.
package agent

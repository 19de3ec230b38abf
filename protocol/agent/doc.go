// Package agent is a node's end of the exchange with its cluster controller.
//
// Most programs call [New] and [Agent.Run], which runs these loops:
//
//   - The reporter sends what [Config.Observe] sees of the swarm, on a schedule and after [Agent.Trigger].
//   - The sampler sends what [Config.Sample] reads. Pending actions arrive in the replies.
//   - The action runner gives those to [Config.Actions], one at a time and each at most once.
//   - Once a minute, the agent sends what [Config.Heartbeat] reads.
//
// [Agent.Shutdown] ends Run after the running action; the end of Run's context interrupts the action.
//
// The application supplies the sources and the handlers. This package neither talks to Docker nor
// reboots anything. Package swarmspec/engine observes Docker, and package host reads the machine.
//
// [Client] makes single requests, for a program with loops of its own.
//
// # The token
//
// The node's token travels in every request body. So no redirect is followed, plain HTTP goes only to
// loopback unless [ClientConfig.AllowPlainHTTP] is set, and no log line or error text shows the token,
// even when the controller sends it back. [Agent.SetToken] replaces it while the agent runs.
package agent

// Package protocol is an overview of the exchange between node agents and their cluster controller. It
// has no code: each end is a package of its own, and neither imports the other.
//
//   - [github.com/swarmpact/swarmpact/protocol/agent] runs on each node.
//   - [github.com/swarmpact/swarmpact/protocol/controller] answers the agents.
//
// The agent starts every exchange, with a POST of JSON that carries its node's id and token.
//
// # Observations
//
// An agent reports what its node sees of the swarm, numbered within a random session. The controller
// accepts each observation once and in order, and answers with a receipt that is bound to it by a digest.
// A repeat gets the same receipt, so an agent that heard nothing can safely send again.
//
// # Target sets
//
// From each node's last observation the controller derives the nodes that work may be placed on. That
// takes a majority of the managers to agree on the node list. The set's generation rises whenever its
// targets, or the reason for having none, change.
//
// # Samples and actions
//
// An agent also sends a metrics sample about once a second. The reply lists the actions that an operator
// has queued for the node. The agent claims each before it starts it, runs it at most once, and posts
// the result.
//
// The module's docs/protocol.md has the rules in full, and examples/cluster runs both ends on loopback.
package protocol

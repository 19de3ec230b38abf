// Package controller is the controller's end of the exchange with node agents. It accepts their
// observations with replay protection, derives each cluster's target set, and queues actions for nodes.
//
// # Embedding
//
// [New] returns a [Controller], and [NewHandler] serves it over HTTP. One controller serves any number of
// clusters: [Controller.Enroll] adds a node to one and makes its token, and [Controller.Nodes] lists them. The
// application reads a set with [Controller.TargetSet] or follows it with [Controller.Watch], asks
// [Controller.Explain] why a node is left out, and gives nodes work with [Controller.Enqueue]. Package
// controllertest has a made-up fleet for tests.
//
// # Terms
//
// An observation is what a node's agent sees of the swarm, and a report is the part of it that the controller
// keeps. A manager's report includes a snapshot, its list of the swarm's nodes, and counts as a vote for that
// snapshot while it is fresh. The target set lists the nodes that can take work, according to the snapshot that
// a majority of the managers votes for. Its generation is a number that rises whenever the set changes.
//
// # State
//
// All state is in a [Store]. A [MemoryStore] ends with the process. Package boltstore keeps it
// in a file, package redisstore lets several controllers share it, and package storetest checks a store of
// your own. A Controller runs no goroutine unless it is called or watched, so there is nothing to close.
//
// # With your own server
//
// The decisions are pure functions: [NewReport] and [ClusterState.Accept] check an observation, and [Derive] and
// [Explain] compute the target set. The caller must store a node's state and the generation in its receipt
// together, and only if nothing that they were computed from has changed.
package controller

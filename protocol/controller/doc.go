// Package controller is the controller's end of the exchange with node agents. It accepts their
// observations with replay protection, derives each cluster's target set, and queues actions for nodes.
//
// # Embedding
//
// [New] returns a [Controller], and [NewHandler] serves it over HTTP behind an [Authenticator]. One
// controller serves any number of clusters; the authenticator says which one a node belongs to. The
// application reads [Controller.TargetSet], asks [Controller.Explain] why a set is as it is, and gives
// nodes work with [Controller.Enqueue].
//
// # State
//
// All state is in a [Store]. The default, [MemoryStore], ends with the process. Package redisstore lets
// several controllers share state that outlives them, and package storetest checks a store of your own.
// A Controller runs no goroutine while it is idle, so there is nothing to close.
//
// # With your own server
//
// The decisions are pure functions: [NewReport] and [Accept] judge an observation, [Derive] and [Explain]
// compute the target set. Whoever calls them must store a node's state and the generation in its receipt
// together, and only if nothing that they were computed from has changed.
package controller

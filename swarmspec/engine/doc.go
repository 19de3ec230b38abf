// Package engine does what package swarmspec describes against a live Docker engine, through a moby
// client that you supply.
//
// [Engine.Observe], [Engine.WatchNodes] and [Engine.NodeStatus] work on any node, and supply an agent. The rest
// needs a manager. To run an installer on exactly the nodes of a target set:
//
//  1. [Engine.Pull] the image, which gives its digest reference.
//  2. [Engine.LabelTargets], which gives the constraint that selects the set's nodes.
//  3. [Engine.Create] a global job with that reference, that constraint and no restarts.
//  4. [Engine.WaitJob] for the proof, with [Service.ProofOptions].
//  5. [Engine.Remove] the job, especially when it has failed.
//
// To change a service's image while none of its containers runs:
//
//  1. [Engine.Stop] it, and keep the result's PreviousReplicas.
//  2. [Engine.Pin] it to the new digest.
//  3. [Engine.Scale] it back to that count.
//  4. [Engine.WaitRunning].
//
// # Names
//
// A service is named by its full id or its exact name. The engine would also take a prefix of an id, or a
// name in another case; this package answers those with [ErrNotFound].
//
// # Errors
//
// Test with errors.Is for [ErrInvalid], [ErrNotFound], [ErrConflict], [ErrPrecondition], [ErrPending],
// [ErrFailed] and [ErrTimeout]. Use errors.As for a *swarmspec.ProofError, which names each node, task and
// cause, and for the validate.Problems of an invalid descriptor, target set or options.
//
// # Updates
//
// Docker replaces a service's whole spec in an update. Stop, Scale and Pin never lose a member that way: they
// return [ErrPrecondition], and name the member, if moby's types would drop it or if the daemon would clear it
// because the client is pinned to an older API version.
//
// # Engines
//
// Each call negotiates the API version anew, so Docker can be upgraded under a running program. A version that
// you pinned on the client is kept. Every call refuses an API below 1.41, where a job silently becomes a
// replicated service. The tests have run against Docker 20.10, 26.1 and 28.5.
package engine

// Package engine does what package swarmspec describes against a live Docker engine, through a moby
// client that you supply.
//
// [Engine.Observe] works on any node, and is an agent's source as it stands. The rest needs a manager.
// To run an installer on exactly the nodes of a target set:
//
//  1. [Engine.Pull] the image, for its digest reference and the evidence of it.
//  2. [Engine.LabelTargets], for the constraint that selects the set's nodes.
//  3. [Engine.Create] a global job with that reference, that constraint and no restarts.
//  4. [Engine.WaitJob] for the proof, with [Service.ProofOptions].
//  5. [Engine.Remove] the job, above all when it has failed.
//
// To change a service's image while nothing runs, [Engine.Stop] it and [Engine.Pin] it.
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
// # Engines
//
// Every call refuses an API below 1.41, where a job silently becomes a replicated service. Leave the client
// to negotiate its version. The tests run against Docker 20.10 only.
package engine

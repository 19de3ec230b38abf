// Package engine runs the operations of package swarmspec against a live Docker engine, through moby's client.
// It also creates, stops and updates services.
//
// [Engine.Observe], [Engine.WatchNodes] and [Engine.NodeStatus] work on any node, and provide an agent's inputs.
// [Engine.Pull] works on any node too. The other methods need a manager.
//
// To run an installer on exactly the nodes of a target set:
//
//  1. Call [Engine.Pull], which returns the image's digest reference.
//  2. Call [Engine.LabelTargets], which returns the constraint that selects the set's nodes.
//  3. Call [Engine.Create] for a global job with that reference, that constraint and no restarts.
//  4. Call [Engine.WaitJob], with the options from [Service.ProofOptions], to get the proof.
//  5. Call [Engine.Remove], especially if the job has failed.
//
// To change a service's image while none of its containers runs:
//
//  1. Call [Engine.Stop], and keep the result's PreviousReplicas.
//  2. Call [Engine.Pin] with the new digest.
//  3. Call [Engine.Scale] with the count that you kept.
//  4. Call [Engine.WaitRunning].
//
// # Names
//
// Name a service by its full id or its exact name. Docker also accepts a prefix of an id, or a name in another
// case, but this package returns [ErrNotFound] for those.
//
// # Errors
//
// Use errors.Is with [ErrInvalid], [ErrNotFound], [ErrConflict], [ErrPrecondition], [ErrPending], [ErrFailed] and
// [ErrTimeout]. Use errors.As to get a *swarmspec.ProofError, which names each node, task and cause, or the
// validate.Problems of an invalid descriptor, target set or options.
//
// # Updates
//
// An update sends back the rest of a service's spec as it came, so it restarts no task. The daemon clears fields
// that are newer than the API version in use; an update names such a field in an [ErrPrecondition], and changes nothing.
//
// # Docker versions
//
// Each call negotiates the API version again, so Docker can be upgraded under a running program. A version that
// you pinned in the client options is kept. Every call refuses an API below 1.41, where a job silently becomes a
// replicated service. The tests have run against Docker 20.10, 26.1 and 28.5.
package engine

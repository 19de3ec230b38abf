// Package engine runs rollouts, and the operations of package swarmspec, against a live Docker engine.
//
// [Engine.RunJob] runs an installer once on each node of a target set. [Engine.Upgrade] changes a service's image
// while none of its containers runs. Both keep their state in the swarm, so after a crash the same call finishes the
// work. Their steps are methods too, such as [Engine.Stop] and [Engine.Pin].
//
// [Engine.Observe], [Engine.WatchNodes] and [Engine.NodeStatus] provide an agent's inputs. They and [Engine.Pull]
// work on any node; the other methods need a manager.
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
// replicated service.
package engine

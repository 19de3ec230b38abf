// Package swarmspec turns Docker API responses into observations and proofs, and service descriptors into
// Swarm service specs. It makes no network calls and reads no clock, and every function is safe for
// concurrent use. Package [github.com/swarmpact/swarmpact/swarmspec/engine] does the same against a live
// Docker engine.
//
// # Observations
//
// An observation is what a node's agent reports to the controller: whether the node is in a swarm and, on a
// manager, a snapshot of all the nodes. [Observe] builds one from moby's types, and [ObserveJSON] from raw
// response bodies. An unexpected value in one node does not prevent the snapshot.
//
// # Descriptors
//
// A [Descriptor] is a short description of a service, which [Compile] turns into Docker's own spec. Docker
// accepts many specs that cannot do what was meant, so [ParseDescriptor], [CheckDescriptor] and [ValidateDescriptor]
// are stricter than Docker is. Compile also checks that the image, networks, secrets and configs exist in a
// [Resolved]. Each reports all problems at once, with the paths and rule ids of package validate.
//
// # Proofs
//
// A proof is a check of a service and its tasks, as the managers list them. [ProveJob] proves that a global job
// completed once on each target node and nowhere else. [CheckStopped] proves that a replicated service has no
// task that may still run. Both read a [Service] and its [Task] list, which you decode from Docker's JSON or
// convert from moby's types with [ServiceFrom] and [TasksFrom]. When there is no proof, the error is a
// [*ProofError], which says whether waiting can help and names each node, task and cause.
//
// A proof trusts the managers' listing. It does not show what a container did, and it is not signed.
package swarmspec

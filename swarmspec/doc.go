// Package swarmspec turns Docker Swarm's answers into observations and proofs, and service descriptors into
// service specs. It is pure: it reaches no engine and reads no clock, and every function is safe for
// concurrent use. Package [github.com/swarmpact/swarmpact/swarmspec/engine] does the same against a live engine.
//
// # Observations
//
// [Observe] takes moby's types and [ObserveJSON] the engine's raw answers. Odd values in one node do not
// prevent a manager's snapshot.
//
// # Descriptors
//
// An engine accepts many specs that no node can run. [ParseDescriptor], [CheckDescriptor] and
// [ValidateDescriptor] refuse those, and [Compile] also checks the names against a [Resolved]. Each reports
// all problems at once, with the paths and rule ids of package validate. [Warnings] finds what is valid but
// almost certainly a mistake, such as a file mode typed as octal.
//
// # Proofs
//
// [ProveJob] proves that a global job completed once on each target and nowhere else, and [CheckStopped] that
// a replicated service has no task which may still run. They read a [Service] and its [Task] list, which
// decode from the engine's JSON or come from moby's types through [ServiceFrom] and [TasksFrom]. A refusal is
// a [*ProofError], which says whether waiting can help and names each node, task and cause.
//
// A proof is as good as the managers' listing. It does not show what a container did, and it is not signed.
package swarmspec

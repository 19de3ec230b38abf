// Package registry tells a gateway which workers serve a namespace on a hostname.
//
// It runs in memory by default, and on Redis or Redis Cluster through
// [github.com/swarmpact/swarmpact/registry/redisbackend]. The two give the same
// replies and store the same bytes.
//
// # Roles
//
// A worker calls [Registry.Register] and gets a [Session], which renews its
// lease until it ends and then says why. A gateway calls [Registry.Lookup]. An
// operator calls [Registry.Drain] and [Registry.List]. Some process calls
// [Registry.Sweep] about once a lease.
//
// # Bindings
//
// A [Binding] gives a namespace on a hostname to one env, so that two
// deployments never serve it at once. Another env is refused with a
// [*ConflictError] unless its epoch is higher. If it is, the old sessions end
// with a [*DisplacedError], and look-ups return a [*QuarantineError] until the
// old leases have run out everywhere.
//
// # Buckets
//
// The registry is copied into buckets, each in its own Redis Cluster slot, to
// spread look-ups over the cluster. Bucket 0 decides, and the others mirror it.
// See [Registry.RaiseBuckets].
//
// # Guarantees
//
// Calls may be lost, repeated or delayed, and sessions may pause or crash. At no
// instant do two buckets route one namespace to different envs. Once calls get
// through again and sweeps run, all buckets agree within eight leases.
//
// Time comes from the Redis that holds bucket 0, so a process with a wrong clock
// does no harm. Both guarantees also hold when a mirror loses writes. When
// bucket 0 loses writes, as in a failover, two envs can be routed at once for up
// to one lease, and then the highest epoch that is still running has the
// namespace.
package registry

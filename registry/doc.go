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
// [Registry.Sweep] about once a lease. As a length of time, a lease is
// [Config.LeaseTTL].
//
// # Bindings
//
// Each worker names its deployment, which is called its env, and gives an epoch,
// a number that orders releases. A [Binding] gives a namespace on a hostname to
// one env, so that two deployments never serve it at once. A worker of another
// env is refused with a [*ConflictError] unless its epoch is higher. If it is
// higher, the old sessions end with a [*DisplacedError], and look-ups return a
// [*QuarantineError] until the old leases have run out everywhere.
//
// To deploy without that pause, keep the env and raise the epoch, as the example
// of [Registry.Drain] does.
//
// # Buckets
//
// The registry is copied into buckets, each in its own Redis Cluster slot, to
// spread look-ups over the cluster. Bucket 0 is the primary, and the others are
// its mirrors. See [Registry.RaiseBuckets].
//
// # Guarantees
//
// Two guarantees hold even if calls are lost, repeated or delayed, sessions pause
// or crash, or a mirror loses writes:
//
//   - Two buckets never route one namespace to different envs at the same time.
//   - Once calls get through again and sweeps run, all buckets agree within eight
//     leases.
//
// When bucket 0 loses writes, as in a failover, two envs can get traffic at once
// for up to one lease. After that, the running env with the highest epoch has the
// namespace.
//
// Time comes from the Redis that holds bucket 0, so a process with a wrong clock
// does no harm.
package registry

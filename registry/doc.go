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
// operator calls [Registry.Drain] and [Registry.List].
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
// docs/registry.md gives the guarantees, and says how to run Redis.
package registry

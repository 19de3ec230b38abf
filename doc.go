// Package swarmpact is the root of a library of the wire contracts between node agents and a cluster
// controller on Docker Swarm. Agents report what they see of the swarm, the controller derives a set
// of target nodes from their reports, and the application runs work on those nodes and gets a proof
// that it completed.
//
// # Packages
//
//   - [github.com/swarmpact/swarmpact/contract]: the messages, their enums and constants, and freshness.
//   - [github.com/swarmpact/swarmpact/digest]: canonical digests, and sealing.
//   - [github.com/swarmpact/swarmpact/validate]: strict parsing and validators.
//   - [github.com/swarmpact/swarmpact/protocol/agent]: the node's end of the exchange. Its subpackage
//     host reads the machine's CPU, memory, disk and network use, and upgrades and reboots it.
//   - [github.com/swarmpact/swarmpact/protocol/controller]: the controller's end. Its subpackages
//     boltstore and redisstore keep the state in a file or on Redis. controllertest has a made-up
//     fleet for your tests, and storetest tests a store of your own.
//   - [github.com/swarmpact/swarmpact/swarmspec]: observations from Docker's listings, service
//     descriptors, and job and stop proofs. Its subpackage engine runs jobs and upgrades on a
//     live swarm.
//   - [github.com/swarmpact/swarmpact/registry]: a registry of workers that hold leases. Its subpackage
//     redisbackend keeps it on Redis.
//   - [github.com/swarmpact/swarmpact/conformance]: golden vectors, schemas, and test suites for
//     ports and for other agents and controllers.
//
// Only contract does without other modules. Docker code comes only with swarmspec and conformance,
// and Redis code with redisstore and redisbackend. This package holds only [Testdata].
package swarmpact

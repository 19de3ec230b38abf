// Package redisstore keeps a controller's state in Redis, Valkey or Redis Cluster, so that several
// controllers can share it and it survives their restarts.
//
// Each partition is one hash, named by the prefix and the partition, so every call touches one key. A
// field is a record's key. Its value is "1:", the record's version as 16 hex digits, ":" and the record's
// bytes. The 1 is the version of this format: a value with another is refused, and never overwritten by a
// commit that has a condition on it.
//
// A receipt is as durable as the server makes it. With "appendonly yes" and "appendfsync always" it
// survives a crash; a failover to a replica can lose the last ones. docs/registry.md has the advice on
// clients and eviction.
package redisstore

// Package redisbackend keeps a [registry.Registry] in Redis or Redis Cluster.
//
// A Redis user that may only read can look up and list. docs/registry.md has the
// ACL rules, and what happens at maxmemory.
//
// The logic runs on the server, in the Lua scripts under lua/. Programs in other
// languages can share a registry by running the same scripts: [Source] returns
// each one whole, and the head of each file gives its KEYS, ARGV and reply.
package redisbackend

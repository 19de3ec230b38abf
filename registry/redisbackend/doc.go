// Package redisbackend keeps a [registry.Registry] in Redis or Redis Cluster.
//
// docs/registry.md says how to set up Redis and its client.
//
// The logic runs on the server, in the Lua scripts under lua/. Programs in other
// languages can share a registry by running the same scripts: [Source] returns
// each complete script, and the comment at the top of each file gives its KEYS,
// ARGV and reply.
package redisbackend

// Package redisclient refuses go-redis clients that would split shared state or read an old copy of it.
package redisclient

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/redis/go-redis/v9"
)

// roleTimeout bounds the question that Check puts to a Sentinel client's server.
const roleTimeout = 2 * time.Second

// ErrReplica reports a Sentinel client that is connected to a replica.
var ErrReplica = errors.New("the Redis client is connected to a replica; unset ReplicaOnly")

// Check returns an error for a client that is nil, reads from replicas, or is a Ring of several shards.
//
// Only a Sentinel client causes a call to Redis, because go-redis does not reveal its ReplicaOnly option.
// Such a client passes if its server cannot be reached.
func Check(client redis.UniversalClient) error {
	if v := reflect.ValueOf(client); client == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("the Redis client is nil")
	}
	switch client := client.(type) {
	case *redis.ClusterClient:
		if client.Options().ReadOnly {
			return errors.New("the Redis client reads from replicas; unset ReadOnly, ReplicaOnly, RouteByLatency and RouteRandomly")
		}
	case *redis.Ring:
		// Len counts the shards that are up, and Addrs misses those given to SetAddrs.
		if max(client.Len(), len(client.Options().Addrs)) > 1 {
			return errors.New("the Redis client is a Ring of several shards, which moves keys when a shard pauses; use one server, Sentinel or Redis Cluster")
		}
	}
	if IsSentinel(client) {
		ctx, cancel := context.WithTimeout(context.Background(), roleTimeout)
		defer cancel()
		if err := FromMaster(ctx, client); errors.Is(err, ErrReplica) {
			return err
		}
	}
	return nil
}

// IsSentinel reports whether the client came from redis.NewFailoverClient.
func IsSentinel(client redis.UniversalClient) bool {
	single, ok := client.(*redis.Client)
	return ok && single.Options().Addr == "FailoverClient"
}

// FromMaster sends the commands in one pipeline, and returns [ErrReplica] if a replica answered them, or
// else the first error. The client must not be a cluster client.
//
// It asks with HELLO, which unlike ROLE needs no ACL permission.
func FromMaster(ctx context.Context, client redis.UniversalClient, cmds ...redis.Cmder) error {
	hello := redis.NewMapStringInterfaceCmd(ctx, "hello")
	pipeline := client.Pipeline()
	_ = pipeline.BatchProcess(ctx, append(cmds[:len(cmds):len(cmds)], hello)...) // it only queues them
	_, err := pipeline.Exec(ctx)
	if hello.Val()["role"] == "replica" {
		return ErrReplica
	}
	if _, isReply := errors.AsType[redis.Error](hello.Err()); !isReply {
		return err
	}
	for _, cmd := range cmds { // Redis before 6.2 refuses this HELLO, which must not fail the rest
		if err := cmd.Err(); err != nil {
			return err
		}
	}
	return nil
}

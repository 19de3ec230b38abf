package redisstore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/internal/redisclient"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const defaultPrefix = "swarmpact:controller"

// Config sets up a [Store].
type Config struct {
	// Prefix is put before every key, with a colon. The default is "swarmpact:controller". Controllers with the
	// same prefix share their state. A hash tag in it puts all state on one master of a cluster.
	Prefix string
}

// Store is a [controller.Store] on Redis. It is safe for concurrent use, and each call takes one round trip.
type Store struct {
	client   redis.UniversalClient
	sentinel bool
	prefix   string
	script   *redis.Script
}

// New returns a store that uses the client, which remains the caller's to close.
//
// Every controller must see the latest state, so New refuses a client that reads from replicas, and a Ring
// of several shards. Do not use client-side caching or a MultiDBClient either. New contacts the server only
// for a Sentinel client, to ask whether it is a replica, and does not fail if it gets no answer.
func New(client redis.UniversalClient, cfg Config) (*Store, error) {
	if err := redisclient.Check(client); err != nil {
		return nil, fmt.Errorf("%w: %w", controller.ErrInvalid, err)
	}
	return &Store{client, redisclient.IsSentinel(client), cmp.Or(cfg.Prefix, defaultPrefix) + ":", redis.NewScript(commitScript)}, nil
}

// read runs a command that a replica would answer too. A Sentinel client that reached a master or no
// server in New can still reach a replica later, so the server's role is asked in the same round trip.
func (s *Store) read(ctx context.Context, cmd redis.Cmder) error {
	if s.sentinel {
		return redisclient.FromMaster(ctx, s.client, cmd)
	}
	return cmp.Or(s.client.Process(ctx, cmd), cmd.Err())
}

// Get implements [controller.Store].
func (s *Store) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if len(keys) == 0 {
		return nil, ctx.Err()
	}
	args := append(make([]any, 0, 2+len(keys)), "hmget", s.prefix+partition)
	for _, key := range keys {
		args = append(args, key)
	}
	cmd := redis.NewSliceCmd(ctx, args...)
	err := s.read(ctx, cmd)
	if err != nil {
		return nil, fmt.Errorf("redis: get: %w", err)
	}
	values := cmd.Val()
	if len(values) != len(keys) {
		return nil, fmt.Errorf("redis: get: %d values for %d keys", len(values), len(keys))
	}
	records := make([]controller.Record, len(keys))
	for i, key := range keys {
		records[i].Key = key
		if value, present := values[i].(string); present {
			if records[i], err = decode(key, value); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// List implements [controller.Store].
func (s *Store) List(ctx context.Context, partition string) ([]controller.Record, error) {
	cmd := redis.NewMapStringStringCmd(ctx, "hgetall", s.prefix+partition)
	if err := s.read(ctx, cmd); err != nil {
		return nil, fmt.Errorf("redis: list: %w", err)
	}
	fields := cmd.Val()
	records := make([]controller.Record, 0, len(fields))
	for key, value := range fields {
		record, err := decode(key, value)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

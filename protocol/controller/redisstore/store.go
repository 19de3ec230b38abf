package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/internal/redisclient"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
)

const defaultPrefix = "swarmpact:controller"

// Config sets up a [Store].
type Config struct {
	// Prefix is put before every key, with a colon. The default is "swarmpact:controller". Controllers with the
	// same prefix share their state. A hash tag in it puts all state on one master of a cluster.
	Prefix string
}

// Store is a [controller.Store] on Redis. It is safe for concurrent use, and each call takes one round
// trip. Under load, calls share pipelines, so the client's default pool serves any number of clusters.
type Store struct {
	client   redis.UniversalClient
	sentinel bool
	prefix   string
	script   *redis.Script

	alone     chan struct{} // a semaphore; see maxAlone
	pipelines batcher.Batcher[redis.Cmder, struct{}]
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
	s := &Store{
		client: client, sentinel: redisclient.IsSentinel(client), prefix: cmp.Or(cfg.Prefix, defaultPrefix) + ":",
		script: redis.NewScript(commitScript), alone: make(chan struct{}, maxAlone),
	}
	s.pipelines.Run, s.pipelines.Logger = s.runPipeline, slog.New(slog.DiscardHandler)
	return s, nil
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
	err := s.send(ctx, s.prefix+partition, cmd)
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
	if err := s.send(ctx, s.prefix+partition, cmd); err != nil {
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

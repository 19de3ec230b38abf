package redisstore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

const defaultPrefix = "swarmpact:controller"

// Config sets up a [Store].
type Config struct {
	// Prefix and a colon begin every key. The default is "swarmpact:controller". Controllers share their
	// state when they have the same one. A hash tag in it puts all state on one master of a cluster.
	Prefix string
}

// Store is a [controller.Store] on Redis. It is safe for concurrent use, and each call takes one round trip.
type Store struct {
	client redis.UniversalClient
	prefix string
	commit *redis.Script
}

// New returns a store that uses the client, which remains the caller's to close. It does not contact the
// server. The client must read from masters: a replica can answer with state that is out of date.
func New(client redis.UniversalClient, cfg Config) (*Store, error) {
	single, isSingle := client.(*redis.Client)
	cluster, isCluster := client.(*redis.ClusterClient)
	switch {
	case client == nil || isSingle && single == nil || isCluster && cluster == nil:
		return nil, fmt.Errorf("%w: the Redis client is nil", controller.ErrInvalid)
	case isCluster && cluster.Options().ReadOnly:
		return nil, fmt.Errorf("%w: the Redis client reads from replicas; unset ReadOnly, RouteByLatency and RouteRandomly", controller.ErrInvalid)
	}
	return &Store{client, cmp.Or(cfg.Prefix, defaultPrefix) + ":", redis.NewScript(commitScript)}, nil
}

// Get implements [controller.Store].
func (s *Store) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if len(keys) == 0 {
		return nil, ctx.Err()
	}
	values, err := s.client.HMGet(ctx, s.prefix+partition, keys...).Result()
	if err != nil {
		return nil, fmt.Errorf("redis: get: %w", err)
	}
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
	fields, err := s.client.HGetAll(ctx, s.prefix+partition).Result()
	if err != nil {
		return nil, fmt.Errorf("redis: list: %w", err)
	}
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

// commitScript makes a transaction's changes if its conditions hold.
//
//	KEYS[1]  the partition's hash
//	ARGV[1]  the number of conditions
//	ARGV[2]  the number of puts
//	then     for each condition, a field and the header that it must have, or "" for none
//	then     for each put, a field and its value
//	then     the fields to delete
//
// It returns 1 if the changes are made and 0 if a condition does not hold. The client sends a command
// again when it loses the reply, so a first put that is already in place counts as made.
const commitScript = `
local hash = KEYS[1]
local puts = 3 + 2 * tonumber(ARGV[1])
local deletes = puts + 2 * tonumber(ARGV[2])
for i = 3, puts - 1, 2 do
	local value = redis.call('HGET', hash, ARGV[i])
	if (value and string.sub(value, 1, 19) or '') ~= ARGV[i + 1] then
		if puts < deletes and redis.call('HGET', hash, ARGV[puts]) == ARGV[puts + 1] then
			return 1
		end
		return 0
	end
end
for i = puts, deletes - 1, 2 do
	redis.call('HSET', hash, ARGV[i], ARGV[i + 1])
end
for i = deletes, #ARGV do
	redis.call('HDEL', hash, ARGV[i])
end
return 1
`

// Commit implements [controller.Store].
func (s *Store) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	args := make([]any, 0, 2+2*len(tx.Conditions)+2*len(tx.Puts)+len(tx.Deletes))
	args = append(args, len(tx.Conditions), len(tx.Puts))
	for _, condition := range tx.Conditions {
		var header []byte
		if condition.Version != 0 {
			header = encode(condition.Version, nil)
		}
		args = append(args, condition.Key, header)
	}
	for _, record := range tx.Puts {
		args = append(args, record.Key, encode(record.Version, record.Value))
	}
	for _, key := range tx.Deletes {
		args = append(args, key)
	}
	made, err := s.commit.Run(ctx, s.client, []string{s.prefix + partition}, args...).Bool()
	if err != nil {
		return fmt.Errorf("redis: commit: %w", err)
	}
	if !made {
		return controller.ErrConflict
	}
	return nil
}

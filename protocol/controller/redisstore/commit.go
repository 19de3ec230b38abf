package redisstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

var errOutcomeUnknown = errors.New("the reply was lost and the records have changed since, so the commit may or may not have been made")

// commitScript makes a transaction's changes if its conditions hold.
//
//	KEYS[1]  the partition's hash
//	ARGV[1]  the number of conditions
//	ARGV[2]  the number of puts
//	then     for each condition, a field and the header that it must have, or "" for none
//	then     for each put, a field and its value
//	then     the fields to delete
//
// It returns 1 if the changes are made and 0 if a condition does not hold. A first put that is
// already in place counts as made, since only this transaction can have written its version.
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
//
// When a reply is lost, the commit is sent again. If its conditions have failed by then, it may have
// been made and overwritten, so the error is not [controller.ErrConflict].
func (s *Store) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	hash, args := s.prefix+partition, scriptArgs(tx)
	made, err := s.sendOnce(ctx, "evalsha", s.script.Hash(), hash, args)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		made, err = s.sendOnce(ctx, "eval", commitScript, hash, args)
	}
	if err == nil && !made {
		return controller.ErrConflict
	}
	if err != nil && ctx.Err() == nil {
		if made, err = s.script.Run(ctx, s.client, []string{hash}, args...).Bool(); err == nil && !made {
			err = s.findPuts(ctx, partition, tx.Puts)
		}
	}
	if err != nil {
		return fmt.Errorf("redis: commit: %w", err)
	}
	return nil
}

func scriptArgs(tx controller.Transaction) []any {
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
	return args
}

// noRetry is a command that go-redis does not send again after a network error. A retry that the caller
// cannot see would report a commit that was made as a conflict.
type noRetry struct{ *redis.Cmd }

func (noRetry) NoRetry() bool { return true }

func (s *Store) sendOnce(ctx context.Context, command, script, hash string, args []any) (made bool, err error) {
	cmd := redis.NewCmd(ctx, append([]any{command, script, 1, hash}, args...)...)
	cmd.SetFirstKeyPos(3)
	if err := s.send(ctx, hash, noRetry{cmd}); err != nil {
		return false, err
	}
	return cmd.Bool()
}

// findPuts returns nil if any of a transaction's puts is stored, which proves that all of it was made.
func (s *Store) findPuts(ctx context.Context, partition string, puts []controller.Record) error {
	keys := make([]string, len(puts))
	for i, put := range puts {
		keys[i] = put.Key
	}
	stored, err := s.Get(ctx, partition, keys)
	for i, record := range stored {
		if record.Version == puts[i].Version {
			return nil
		}
	}
	return errors.Join(errOutcomeUnknown, err)
}

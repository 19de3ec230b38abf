package redisstore

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/internal/redisclient"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
)

// maxAlone is how many commands may have a connection each. Further ones share pipelines, so the pool does not
// bound the rate of calls, and the samples of many clusters cannot take every connection from their reports.
const maxAlone = 16

// send runs a command on one key. Under load it waits for at most one pipeline before its own.
func (s *Store) send(ctx context.Context, key string, cmd redis.Cmder) error {
	select {
	case s.alone <- struct{}{}:
		defer func() { <-s.alone }()
		return s.process(ctx, cmd)
	default:
	}
	// go-redis retries a pipeline only if it may retry all of it, and answers only when each master in it has.
	group := strconv.FormatBool(cmd.NoRetry())
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, key)
		if err != nil {
			return err
		}
		group += master.Options().Addr
	}
	_, err := s.pipelines.Do(ctx, group, cmd)
	return err
}

func (s *Store) runPipeline(ctx context.Context, _ string, calls []*batcher.Call[redis.Cmder, struct{}]) error {
	cmds := make([]redis.Cmder, len(calls))
	for i, call := range calls {
		cmds[i] = call.In
	}
	err := s.process(ctx, cmds...)
	if _, isReply := errors.AsType[redis.Error](err); err != nil && !isReply {
		return err
	}
	for _, call := range calls {
		call.Answer(struct{}{}, call.In.Err())
	}
	return nil
}

// process runs commands in one round trip, and returns the first error. A Sentinel client that reached a master
// or no server in New can still reach a replica later, which would answer reads, so those ask for its role too.
func (s *Store) process(ctx context.Context, cmds ...redis.Cmder) error {
	switch {
	case s.sentinel && !cmds[0].NoRetry():
		return redisclient.FromMaster(ctx, s.client, cmds...)
	case len(cmds) == 1:
		return cmp.Or(s.client.Process(ctx, cmds[0]), cmds[0].Err())
	}
	_, err := s.client.Pipelined(ctx, func(pipeline redis.Pipeliner) error { return pipeline.BatchProcess(ctx, cmds...) })
	return err
}

package redisbackend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/registry"
)

// Backend is a [registry.Backend] on Redis. It is safe for concurrent use.
type Backend struct {
	client  redis.UniversalClient
	scripts map[registry.Script]*redis.Script
}

// New returns a backend that uses the client, which stays the caller's to close.
// It does not call Redis: scripts are loaded when first needed, and again after
// a restart, a failover or SCRIPT FLUSH.
//
// A context's deadline cuts a call short only if the client was made with
// ContextTimeoutEnabled. Otherwise keep its timeouts well under the lease.
func New(client redis.UniversalClient) (*Backend, error) {
	if client == nil {
		return nil, fmt.Errorf("%w: the Redis client is nil", registry.ErrInvalid)
	}
	entries, err := files.ReadDir("lua")
	if err != nil {
		return nil, err
	}
	b := &Backend{client: client, scripts: map[registry.Script]*redis.Script{}}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".lua"); ok {
			source, err := Source(registry.Script(name))
			if err != nil {
				return nil, err
			}
			b.scripts[registry.Script(name)] = redis.NewScript(source)
		}
	}
	return b, nil
}

// Run sends the calls in one pipeline, which a cluster client splits by node
// and sends to all of them at once. It takes one round trip, and a second if a
// server lacks a script.
func (b *Backend) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := make([]registry.Result, len(calls))
	pending := make([]int, 0, len(calls))
	for i, call := range calls {
		if b.scripts[call.Script] == nil {
			results[i].Err = unknownScript(call.Script)
		} else {
			pending = append(pending, i)
		}
	}

	// EVAL, unlike SCRIPT LOAD, goes to the very node that lacks the script.
	for _, eval := range []evalFunc{(*redis.Script).EvalSha, (*redis.Script).Eval} {
		var missing []int
		for n, cmd := range b.send(ctx, eval, calls, pending) {
			results[pending[n]] = resultOf(cmd)
			if err := cmd.Err(); errors.Is(err, redis.ErrNoScript) || redis.HasErrorPrefix(err, "NOSCRIPT") {
				missing = append(missing, pending[n])
			}
		}
		if pending = missing; len(pending) == 0 {
			break
		}
	}
	return results
}

type evalFunc func(*redis.Script, context.Context, redis.Scripter, []string, ...any) *redis.Cmd

// send runs the calls at the given indexes.
func (b *Backend) send(ctx context.Context, eval evalFunc, calls []registry.Call, indexes []int) []*redis.Cmd {
	cmds := make([]*redis.Cmd, len(indexes))
	issue := func(to redis.Scripter) {
		for n, i := range indexes {
			cmds[n] = eval(b.scripts[calls[i].Script], ctx, to, calls[i].Keys, calls[i].Args)
		}
	}
	if len(indexes) == 1 {
		issue(b.client)
		return cmds
	}
	pipeline := b.client.Pipeline()
	issue(pipeline)
	if _, err := pipeline.Exec(ctx); err != nil {
		for _, cmd := range cmds {
			if cmd.Err() == nil && cmd.Val() == nil { // it was never sent
				cmd.SetErr(err)
			}
		}
	}
	return cmds
}

func resultOf(cmd *redis.Cmd) registry.Result {
	if text, ok := cmd.Val().(string); ok && cmd.Err() == nil {
		return registry.Result{Reply: []string{text}}
	}
	reply, err := cmd.StringSlice()
	if len(reply) == 0 {
		reply = nil
	}
	return registry.Result{Reply: reply, Err: err}
}

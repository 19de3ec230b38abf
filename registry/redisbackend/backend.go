package redisbackend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/internal/redisclient"
	"github.com/swarmpact/swarmpact/registry"
)

// Backend is a [registry.Backend] on Redis. It is safe for concurrent use.
type Backend struct {
	client  redis.UniversalClient
	scripts map[registry.Script]*redis.Script

	// readOnly is set once the Redis user has turned out to need EVALSHA_RO.
	readOnly atomic.Bool
}

// New returns a backend that uses the client. The caller still closes the client.
// Scripts are loaded when first needed, and again after a restart, a failover or
// SCRIPT FLUSH.
//
// New returns [registry.ErrInvalid] for a nil client, a Ring of several shards or
// a Sentinel client that is connected to a replica. It asks a Sentinel client's
// server for its role, and waits at most 2 s. It makes no other call to Redis.
func New(client redis.UniversalClient) (*Backend, error) {
	// A cluster client may read from replicas: it still sends EVALSHA to masters.
	if cluster, _ := client.(*redis.ClusterClient); cluster == nil {
		if err := redisclient.Check(client); err != nil {
			return nil, fmt.Errorf("%w: %w", registry.ErrInvalid, err)
		}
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
//
// If the Redis user may not use EVALSHA on the keys, scripts that only read are
// sent with EVALSHA_RO, which needs Redis 7.
func (b *Backend) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := make([]registry.Result, len(calls))
	pending := make([]attempt, 0, len(calls))
	for i, call := range calls {
		if b.scripts[call.Script] == nil {
			results[i].Err = unknownScript(call.Script)
		} else {
			pending = append(pending, attempt{index: i, readOnly: b.readOnly.Load() && onlyReads(call.Script)})
		}
	}
	for len(pending) > 0 {
		var again []attempt
		for n, cmd := range b.send(ctx, calls, pending) {
			a, err := pending[n], cmd.Err()
			results[a.index] = resultOf(cmd)
			switch {
			case err == nil:
				if a.denied != nil {
					b.readOnly.Store(true)
				}
			case !a.withSource && (errors.Is(err, redis.ErrNoScript) || redis.HasErrorPrefix(err, "NOSCRIPT")):
				a.withSource = true // EVAL, unlike SCRIPT LOAD, goes to the very node that lacks the script
				again = append(again, a)
			case !a.readOnly && redis.IsPermissionError(err) && onlyReads(calls[a.index].Script):
				a.readOnly, a.denied = true, err
				again = append(again, a)
			case isDeniedCommand(err):
				results[a.index].Err = fmt.Errorf("%w; the Redis user needs %s", err, commandsOf(calls[a.index].Script))
			case a.denied != nil:
				results[a.index].Err = fmt.Errorf("%w; as a read-only script: %w", a.denied, err)
			}
		}
		pending = again
	}
	return results
}

func onlyReads(script registry.Script) bool {
	switch script {
	case registry.ScriptLookup, registry.ScriptList, registry.ScriptClient, registry.ScriptTime:
		return true
	default:
		return false
	}
}

// isDeniedCommand reports whether an ACL stopped a command inside a script. Not
// every version of Redis says which.
func isDeniedCommand(err error) bool {
	return strings.Contains(err.Error(), "user executing the script") || strings.Contains(err.Error(), "ACL failure in script")
}

func commandsOf(script registry.Script) string {
	if onlyReads(script) {
		return "+hget +hmget +hkeys on the registry's keys"
	}
	return "+hget +hmget +hkeys +hgetall +hlen +hscan +hset +hdel on the registry's keys"
}

// attempt says how to send one call of a batch.
type attempt struct {
	index      int
	withSource bool
	readOnly   bool
	denied     error // why an earlier attempt without readOnly failed
}

func (a attempt) eval(script *redis.Script) func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd {
	switch {
	case a.withSource && a.readOnly:
		return script.EvalRO
	case a.withSource:
		return script.Eval
	case a.readOnly:
		return script.EvalShaRO
	default:
		return script.EvalSha
	}
}

// send makes the attempts in one round trip.
func (b *Backend) send(ctx context.Context, calls []registry.Call, attempts []attempt) []*redis.Cmd {
	cmds := make([]*redis.Cmd, len(attempts))
	issue := func(to redis.Scripter) {
		for n, a := range attempts {
			call := calls[a.index]
			cmds[n] = a.eval(b.scripts[call.Script])(ctx, to, call.Keys, call.Args)
		}
	}
	if len(attempts) == 1 {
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

package registry

import (
	"context"

	"github.com/swarmpact/swarmpact/registry/internal/twin"
)

// Backend runs the registry's scripts. [NewMemoryBackend] and the redisbackend
// package provide one; wrap either to add metrics or to inject faults.
// A backend must run every [Script].
type Backend interface {
	// Run returns one result for each call, in the same order. Each call is
	// atomic, but the batch is not: its calls may run in any order or at once,
	// and fail one by one. A call that failed may still take effect, even later.
	//
	// Run must be safe for concurrent use, and must not change the calls.
	Run(ctx context.Context, calls []Call) []Result
}

// Call is one run of a script.
type Call struct {
	// Script says which script to run.
	Script Script

	// Keys are the script's KEYS. They all belong to one bucket.
	Keys []string

	// Args are the script's ARGV.
	Args []string
}

// Result is the outcome of a [Call].
type Result struct {
	// Reply is the script's list of strings. A single string is a list of one.
	Reply []string

	// Err is the error that the script returned, or the reason why no reply came.
	Err error
}

// Script names a script. The comment at the top of its Lua file, in the
// redisbackend package, gives its keys, arguments and reply.
type Script string

// The scripts. A later release may add more.
const (
	ScriptRegister  Script = "register"  // admits a worker on bucket 0
	ScriptMirror    Script = "mirror"    // copies a worker and its bindings to another bucket
	ScriptHeartbeat Script = "heartbeat" // renews a record on one bucket
	ScriptGC        Script = "gc"        // sweeps one bucket
	ScriptNSWorkers Script = "nsWorkers" // edits the list of one hostname and namespace
	ScriptLookup    Script = "lookup"    // reads the binding and records of one hostname and namespace
	ScriptClose     Script = "close"     // deletes a record from one bucket
	ScriptList      Script = "list"      // reads every record of one bucket
	ScriptClient    Script = "client"    // reads a client's drain config or metadata, or the settings
	ScriptCheckIn   Script = "checkin"   // reads what a session must know before it renews its lease
	ScriptDrain     Script = "drain"     // sets or deletes a client's drain config
	ScriptTime      Script = "time"      // reads a server's clock
	ScriptScan      Script = "scan"      // reads a slice of one hash
	ScriptPrune     Script = "prune"     // deletes what a sweep found stale
	ScriptSwap      Script = "swap"      // changes members of one hash that have not changed since they were read
)

// MemoryBackend is a [Backend] in this process's memory, which behaves as Redis
// does. Several registries may share it.
type MemoryBackend struct{ store twin.Store }

// NewMemoryBackend returns an empty backend.
func NewMemoryBackend() *MemoryBackend { return new(MemoryBackend) }

// Run implements [Backend].
func (m *MemoryBackend) Run(ctx context.Context, calls []Call) []Result {
	results := make([]Result, len(calls))
	for i, call := range calls {
		if results[i].Err = ctx.Err(); results[i].Err == nil {
			results[i].Reply, results[i].Err = m.store.Run(string(call.Script), call.Keys, call.Args)
		}
	}
	return results
}

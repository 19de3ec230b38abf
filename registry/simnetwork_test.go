package registry_test

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/registry"
)

var errLost = errors.New("no reply")

// task is one call of the API, which the simulation moves on step by step. It
// stops before each batch is sent, and again before its replies arrive.
type task struct {
	step  func() (struct{}, bool)
	crash func()
}

type pauseKey struct{}

func newTask(call func(context.Context)) *task {
	step, crash := iter.Pull(func(yield func(struct{}) bool) {
		call(context.WithValue(context.Background(), pauseKey{}, func() bool { return yield(struct{}{}) }))
	})
	return &task{step, crash}
}

// network is a backend that loses, repeats and delays calls.
type network struct {
	rand    *rand.Rand
	server  registry.Backend
	trouble [simBuckets]float64 // the chance that a call to each bucket goes wrong
	delayed []registry.Call
	tally   tally

	afterCall func(bucket int)
}

func (n *network) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := slices.Repeat([]registry.Result{{Err: errLost}}, len(calls))
	pause := ctx.Value(pauseKey{}).(func() bool)
	if !pause() {
		return results // the process has crashed
	}
	for _, i := range n.rand.Perm(len(calls)) {
		results[i] = n.send(calls[i])
	}
	pause()
	return results
}

func (n *network) send(call registry.Call) registry.Result {
	if n.rand.Float64() >= n.trouble[bucketOf(call)] {
		return n.deliver(call)
	}
	fate := []string{"call lost", "reply lost", "call delayed", "call repeated"}[n.rand.IntN(4)]
	n.tally[fate]++
	switch fate {
	case "reply lost":
		n.deliver(call)
	case "call delayed":
		n.delayed = append(n.delayed, call)
	case "call repeated":
		n.delayed = append(n.delayed, call)
		return n.deliver(call)
	}
	return registry.Result{Err: errLost}
}

func (n *network) deliver(call registry.Call) registry.Result {
	result := n.server.Run(context.Background(), []registry.Call{call})[0]
	if result.Err != nil {
		panic(result.Err) // a session sent what a script refuses
	}
	n.afterCall(bucketOf(call))
	return result
}

// deliverDelayed lets any one of the delayed calls arrive.
func (n *network) deliverDelayed() {
	if len(n.delayed) > 0 {
		i := n.rand.IntN(len(n.delayed))
		call := n.delayed[i]
		n.delayed = slices.Delete(n.delayed, i, i+1)
		n.deliver(call)
	}
}

func bucketOf(call registry.Call) int {
	tag, _, _ := strings.Cut(call.Keys[0], "}")
	bucket, _ := strconv.Atoi(tag[strings.LastIndexByte(tag, '.')+1:])
	return bucket
}

// backendFunc makes a backend of a function that runs one call.
type backendFunc func(context.Context, registry.Call) registry.Result

func (f backendFunc) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := make([]registry.Result, len(calls))
	for i, call := range calls {
		results[i] = f(ctx, call)
	}
	return results
}

func runOne(ctx context.Context, backend registry.Backend, call registry.Call) registry.Result {
	return backend.Run(ctx, []registry.Call{call})[0]
}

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

// network loses, repeats and delays calls.
type network struct {
	rand      *rand.Rand
	faultRate [simBuckets]float64 // the chance that a call to each bucket goes wrong
	delayed   []packet
	tally     tally

	afterCall func(registry.Call)
}

// packet is a call on its way to a server.
type packet struct {
	call   registry.Call
	server registry.Backend
}

// link is a backend that reaches a server through the network.
type link struct {
	*network
	server registry.Backend
}

func (l link) Run(ctx context.Context, calls []registry.Call) []registry.Result {
	results := slices.Repeat([]registry.Result{{Err: errLost}}, len(calls))
	pause, ok := ctx.Value(pauseKey{}).(func() bool)
	if !ok { // RaiseBuckets takes no context
		pause = func() bool { return true }
	}
	if !pause() {
		return results // the process has crashed
	}
	sent := len(calls)
	if calls[sent-1].Script == registry.ScriptTime {
		sent--
	}
	for _, i := range l.rand.Perm(sent) {
		results[i] = l.send(packet{calls[i], l.server})
	}
	if sent < len(calls) && (sent == 0 || results[0].Err == nil) { // it shares a connection with the first call
		results[sent] = runOne(ctx, l.server, calls[sent])
	}
	pause()
	return results
}

func (n *network) send(p packet) registry.Result {
	if n.rand.Float64() >= n.faultRate[bucketOf(p.call)] {
		return n.deliver(p)
	}
	fate := []string{"call lost", "reply lost", "call delayed", "call repeated"}[n.rand.IntN(4)]
	n.tally[fate]++
	switch fate {
	case "reply lost":
		n.deliver(p)
	case "call delayed":
		n.delayed = append(n.delayed, p)
	case "call repeated":
		n.delayed = append(n.delayed, p)
		return n.deliver(p)
	}
	return registry.Result{Err: errLost}
}

func (n *network) deliver(p packet) registry.Result {
	result := runOne(context.Background(), p.server, p.call)
	if result.Err != nil {
		panic(result.Err) // a session sent what a script refuses
	}
	n.tally[string(p.call.Script)]++
	n.afterCall(p.call)
	return result
}

// deliverDelayed lets any one of the delayed calls arrive.
func (n *network) deliverDelayed() {
	if len(n.delayed) > 0 {
		i := n.rand.IntN(len(n.delayed))
		p := n.delayed[i]
		n.delayed = slices.Delete(n.delayed, i, i+1)
		n.deliver(p)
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

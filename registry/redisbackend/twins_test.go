package redisbackend_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

const (
	callsPerSeed  = 1000
	callsPerBatch = 10
)

var seeds = flag.Uint64("seeds", 27, "how many thousand random calls to compare between Redis and the twins")

// agree runs a call on both machines, and compares the replies and all that the
// bucket then holds.
func agree(t *testing.T, server, twins machine, prefix, bucket string, call registry.Call) outcome {
	t.Helper()
	got := server.run(call)
	require.Equal(t, got, twins.run(call), "reply to %q", call)
	requireSameBytes(t, server, twins, keysOf(prefix, bucket, allHashes...), call)
	return got
}

func requireSameBytes(t *testing.T, server, twins machine, keys []string, after ...registry.Call) {
	t.Helper()
	if a, b := server.dump(keys...), twins.dump(keys...); !slices.EqualFunc(a, b, maps.Equal) {
		require.Equal(t, a, b, "bytes after %q", after)
	}
}

// pad makes a bucket large and one of its lists long, with members that no sweep
// deletes. Another list gets a full queue.
func pad(prefix, bucket string, machines ...machine) {
	keys := keysOf(prefix, bucket, allHashes...)
	for _, m := range machines {
		var ids []string
		for i := range 126 {
			m.put(keys[2], fmt.Sprint("pad/", i), "blue")
			m.put(keys[3], fmt.Sprint("/pad/", i), "999999999999999")
		}
		for i := range 17 {
			id := fmt.Sprintf("%0250d", i)
			ids = append(ids, id)
			m.put(keys[0], id, `{"sessionId":"`+id+`","clientId":"c","hostname":"h","env":"a/b","namespaces":["/a"],"draining":false,"expiresAt":999999999999999}`)
		}
		m.put(keys[1], "h/a", `["`+strings.Join(ids, `","`)+`"]`)
		m.put(keys[1], "h/B ", `["`+strings.Join(ids, `","`)+`"]`)
	}
}

func TestTwinsMatchRedis(t *testing.T) {
	t.Parallel()
	server, counts := newRedisMachine(t, redistest.Start(t).Client()), map[string]int{}
	// With every script loaded, one server runs a batch in order.
	paths, err := filepath.Glob("lua/*.lua")
	require.NoError(t, err)
	for _, path := range paths {
		server.run(registry.Call{Script: registry.Script(strings.TrimSuffix(filepath.Base(path), ".lua"))})
	}
	for seed := range *seeds {
		twins := new(twinMachine)
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), prefix: fmt.Sprint("seed", seed), now: 1_700_000_000_000}
		var keys []string
		for _, bucket := range []string{"0", "1", "2"} {
			keys = append(keys, keysOf(g.prefix, bucket, allHashes...)...)
		}
		if seed%27 < 2 {
			pad(g.prefix, "0", server, twins)
			pad(g.prefix, "1", server, twins)
		}
		for range callsPerSeed / callsPerBatch {
			if seed%2 == 1 {
				key, field, value := g.corruption()
				server.put(key, field, value)
				twins.put(key, field, value)
			}
			calls, want := make([]registry.Call, callsPerBatch), make([]outcome, callsPerBatch)
			for i := range calls {
				calls[i] = g.call()
				want[i] = twins.run(calls[i])
				g.learn(calls[i], want[i].Reply)
				counts[string(calls[i].Script)]++
				counts[kindOf(want[i])]++
			}
			for i, got := range server.backend.Run(t.Context(), calls) {
				require.Equal(t, outcomeOf(got.Reply, got.Err), want[i], "reply to %q", calls[i])
			}
			requireSameBytes(t, server, twins, keys, calls...)
			if twins.dump(keys[1])[0]["h/a "] != "" {
				counts["queue"]++
			}
		}
	}
	t.Log(counts)
	assert.GreaterOrEqual(t, counts["queue"], 10)
	assert.GreaterOrEqual(t, counts["register"]+counts["mirror"]+counts["heartbeat"]+counts["gc"]+counts["nsWorkers"], 20_000)
	for _, kind := range []string{"refused", "conflict", "quarantined", "lookup", "close", "list", "client", "drain", "checkin", "swap", "prune"} {
		assert.GreaterOrEqual(t, counts[kind], 100, kind)
	}
}

func TestScanIsTheSameOnBoth(t *testing.T) {
	t.Parallel()
	server, twins := newRedisMachine(t, redistest.Start(t).Client()), new(twinMachine)
	pad("p", "0", server, twins)
	for _, m := range []machine{server, twins} {
		read := map[string]string{}
		for cursor := "0"; len(read) == 0 || cursor != "0"; {
			reply := m.run(callOf("p", "0", "scan:workers", cursor, "2")).Reply
			for pair := range slices.Chunk(reply[1:], 2) {
				read[pair[0]] = pair[1]
			}
			cursor = reply[0]
		}
		require.Equal(t, m.dump("p:{p.0}:workers")[0], read)
	}
	for _, args := range [][]string{{"", "1"}, {"-1", "1"}, {"0", "0"}, {"0", "x"}, {"0"}} {
		require.NotEmpty(t, agree(t, server, twins, "p", "0", callOf("p", "0", "scan:workers", args...)).Error)
	}
}

func kindOf(got outcome) string {
	switch {
	case got.Error != "":
		return "refused"
	case len(got.Reply) == 2 && got.Reply[0] == "conflict":
		return "conflict"
	case len(got.Reply) == 3 && strings.Contains(got.Reply[2], `quarantinedUntil\":1`):
		return "quarantined"
	}
	return "other"
}

func TestLimitsAreTheSameOnBoth(t *testing.T) {
	t.Parallel()
	server, twins := newRedisMachine(t, redistest.Start(t).Client()), new(twinMachine)
	record := func(id string, namespaces, size int) string {
		list := make([]string, namespaces)
		for i := range list {
			list[i] = fmt.Sprintf(`"/%d"`, i)
		}
		head := `{"sessionId":"` + id + `","clientId":"c","hostname":"h","env":"e","namespaces":[` + strings.Join(list, ",") + `],"metadata":"`
		return head + strings.Repeat("x", max(0, size-len(head)-2)) + `"}`
	}
	for _, c := range []struct{ record, refusal string }{
		{record(strings.Repeat("s", 256), 1, 0), "ERR invalid record: sessionId"},
		{record("s", 257, 0), "ERR invalid record: namespaces"},
		{record("s", 1, 65537), "ERR invalid record: size"},
		{record(strings.Repeat("s", 255), 256, 65536), ""},
	} {
		got := agree(t, server, twins, "p", "0", callOf("p", "0", "register", c.record, "999999999999999", "999999999999999", "0", "1"))
		require.Equal(t, c.refusal, got.Error)
		if c.refusal == "" {
			require.Empty(t, agree(t, server, twins, "p", "1", callOf("p", "1", "mirror", got.Reply[1], "1", "1", got.Reply[2])).Error)
		}
	}
}

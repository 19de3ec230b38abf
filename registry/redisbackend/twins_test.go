package redisbackend_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
)

const callsPerSeed = 1000

var seeds = flag.Uint64("seeds", 24, "how many thousand random calls to compare between Redis and the twins")

// agree runs a call on both machines, and compares the replies and all that the
// bucket then holds.
func agree(t *testing.T, server, twins machine, prefix, bucket string, call registry.Call) outcome {
	t.Helper()
	got := server.run(call)
	require.Equal(t, got, twins.run(call), "reply to %q", call)
	keys := keysOf(prefix, bucket, allHashes...)
	if a, b := server.dump(keys...), twins.dump(keys...); !slices.EqualFunc(a, b, maps.Equal) {
		require.Equal(t, a, b, "bytes after %q", call)
	}
	return got
}

func TestTwinsMatchRedis(t *testing.T) {
	t.Parallel()
	server, counts := newRedisMachine(t, redistest.Start(t).Client()), map[string]int{}
	for seed := range *seeds {
		twins := new(twinMachine)
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), prefix: fmt.Sprint("seed", seed), now: 1_700_000_000_000}
		for range callsPerSeed {
			if seed%2 == 1 && g.IntN(10) == 0 {
				key, field, value := g.corruption()
				server.put(key, field, value)
				twins.put(key, field, value)
			}
			bucket, call := g.call()
			got := agree(t, server, twins, g.prefix, bucket, call)
			g.learn(call, got.Reply)
			counts[string(call.Script)]++
			counts[kindOf(got)]++
		}
	}
	t.Log(counts)
	assert.GreaterOrEqual(t, counts["register"]+counts["mirror"]+counts["heartbeat"]+counts["gc"]+counts["nsWorkers"], 20_000)
	for _, kind := range []string{"refused", "conflict", "quarantined", "lookup", "close", "list", "client", "drain", "forget"} {
		assert.GreaterOrEqual(t, counts[kind], 100, kind)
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

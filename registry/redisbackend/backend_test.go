package redisbackend_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/redisbackend"
)

func TestNewRefusesAClientThatWouldSplitTheState(t *testing.T) {
	first, second := redistest.Start(t).Addr(), redistest.Start(t).Addr()
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": first, "b": second}})
	defer ring.Close()
	for _, client := range []redis.UniversalClient{nil, (*redis.Client)(nil), (*redis.ClusterClient)(nil), ring} {
		_, err := redisbackend.New(client)
		require.ErrorIs(t, err, registry.ErrInvalid, "%T", client)
	}

	for _, client := range []redis.UniversalClient{
		redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": first}}),
		redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{first}, ReadOnly: true}),
	} {
		_, err := redisbackend.New(client)
		require.NoError(t, err, "%T", client)
		require.NoError(t, client.Close())
	}
}

func TestCallsOfABatchFailOneByOne(t *testing.T) {
	m := newRedisMachine(t, redistest.Start(t).Client())
	calls := []registry.Call{
		callOf("p", "0", "absent"),
		callOf("p", "0", "gc", "soon", "1000"),
		callOf("p", "1", "close", "s1"),
	}
	results := m.backend.Run(t.Context(), calls)
	require.ErrorContains(t, results[0].Err, `unknown script "absent"`)
	require.EqualError(t, results[1].Err, "ERR invalid now")
	require.Equal(t, registry.Result{Reply: []string{"ok"}}, results[2])
	require.Empty(t, m.backend.Run(t.Context(), nil))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, result := range m.backend.Run(ctx, calls[1:]) {
		require.ErrorIs(t, result.Err, context.Canceled)
	}
}

func TestSourceRunsByItself(t *testing.T) {
	for _, script := range []registry.Script{"", "absent", "lib/json"} {
		_, err := redisbackend.Source(script)
		require.ErrorContains(t, err, "unknown script")
	}
	source, err := redisbackend.Source(registry.ScriptRegister)
	require.NoError(t, err)

	// The record is spelled as Python's json.dumps would.
	const head = `{"env": "blue", "sessionId": "s1", "clientId": "c", "metadata": "\ud83d\udc1d", "hostname": "h", "namespaces": ["/\u00e9"]`
	client, call := redistest.Start(t).Client(), callOf("p", "0", "register", head+"}", "5000", "1000", "0", "1")
	reply, err := client.Eval(t.Context(), source, call.Keys, call.Args).StringSlice()
	require.NoError(t, err)
	require.Equal(t, []string{
		"ok", head + `,"draining":false,"expiresAt":6000}`, `{"h/é":"{\"epoch\":1,\"since\":5000,\"quarantinedUntil\":0}"}`,
	}, reply)

	r, err := registry.New(registry.Config{
		Backend: newRedisMachine(t, client).backend, Prefix: "p", Now: func() time.Time { return time.UnixMilli(5000) },
	})
	require.NoError(t, err)
	workers, err := r.Lookup(t.Context(), "h", "/é", registry.LookupOptions{})
	require.NoError(t, err)
	require.Len(t, workers, 1)
	require.Equal(t, `"\ud83d\udc1d"`, string(workers[0].Metadata))
}

func TestMoreWorkersThanLuaCanUnpack(t *testing.T) {
	m := newRedisMachine(t, redistest.Start(t).Client())
	keys := keysOf("p", "0", allHashes...)
	var ids, records []string
	for i := range 8500 {
		id := strconv.Itoa(i)
		ids, records = append(ids, id), append(records, id, id)
	}
	require.NoError(t, m.client.HSet(t.Context(), keys[0], records).Err())
	m.put(keys[1], "h/a", `["absent","`+strings.Join(ids, `","`)+`"]`)
	m.put(keys[2], "h/a", "blue")
	require.Equal(t, outcome{Reply: append([]string{"blue", ""}, ids...)}, m.run(callOf("p", "0", "lookup", "h/a")))
	require.Len(t, m.run(callOf("p", "0", "list")).Reply, len(ids))

	require.Empty(t, m.run(callOf("p", "0", "gc", "1", "1")), "these records are corrupt")
	require.Zero(t, m.client.Exists(t.Context(), keys...).Val())
}

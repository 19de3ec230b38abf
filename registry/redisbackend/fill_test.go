package redisbackend_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// population describes workers like those of fleetWorker.
type population struct {
	prefix, bucket        string
	workers, perNamespace int

	// Leases end from firstExpiry on, evenly spread over 10 s, as under heartbeats.
	firstExpiry time.Time
}

// fill writes the workers in the stored format, which is far quicker than registering them.
func (p population) fill(tb testing.TB, client redis.UniversalClient) {
	keys, ctx := keysOf(p.prefix, p.bucket, allHashes...), tb.Context()
	pipeline := client.Pipeline()
	for first := 0; first < p.workers; first += p.perNamespace {
		namespace := fmt.Sprintf("/jobs/%04d", first/p.perNamespace)
		var ids, records, clients []string
		var expiry int64
		for i := first; i < first+p.perNamespace; i++ {
			id, worker := fmt.Sprintf("%026d", i), fleetWorker(i)
			expiry = p.firstExpiry.UnixMilli() + int64(i*10_000/p.workers)
			ids, clients = append(ids, id), append(clients, worker.ClientID, string(worker.Metadata))
			records = append(records, id, fmt.Sprintf(
				`{"sessionId":%q,"clientId":%q,"hostname":%q,"env":"prod","namespaces":[%q],"metadata":%s,"draining":false,"expiresAt":%d}`,
				id, worker.ClientID, worker.Hostname, namespace, worker.Metadata, expiry))
		}
		field := "api.example.com" + namespace
		pipeline.HSet(ctx, keys[0], records)
		pipeline.HSet(ctx, keys[1], field, `["`+strings.Join(ids, `","`)+`"]`)
		pipeline.HSet(ctx, keys[2], field, "prod")
		pipeline.HSet(ctx, keys[3], field, `{"epoch":1,"since":1,"quarantinedUntil":0}`)
		if p.bucket == "0" {
			pipeline.HSet(ctx, keys[3], "/"+field, expiry)
			pipeline.HSet(ctx, keys[5], clients)
		}
	}
	pipeline.HSet(ctx, keys[3], "watermark", p.firstExpiry.UnixMilli())
	_, err := pipeline.Exec(ctx)
	require.NoError(tb, err)
}

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
)

const want = `Two workers register
  12:00:00  blue-1 registers for api.example.com/invoices at epoch 1
  12:00:00  blue-2 registers for api.example.com/invoices at epoch 1
  12:00:00  look-up on each bucket: [blue-1 blue-2] [blue-1 blue-2]
Another env at the same epoch meets a conflict
  12:00:00  green-1 is refused: blue holds /invoices at epoch 1
  12:00:00  look-up on each bucket: [blue-1 blue-2] [blue-1 blue-2]
A higher epoch displaces them
  12:00:00  green-1 registers for api.example.com/invoices at epoch 2
  12:00:00  green-2 registers for api.example.com/invoices at epoch 2
  12:00:00  blue-1 ends: displaced: api.example.com/invoices is bound to green at epoch 2
  12:00:00  blue-2 ends: displaced: api.example.com/invoices is bound to green at epoch 2
  12:00:00  look-up on each bucket: [quarantined until 12:00:30] [quarantined until 12:00:30]
The quarantine passes
  12:00:30  look-up on each bucket: [green-1 green-2] [green-1 green-2]
A client is drained
  12:00:30  green-1 has 20s to finish its work
  12:00:30  look-up on each bucket: [green-2] [green-2]
  12:00:50  green-1 ends: drain deadline reached
  12:00:50  look-up on each bucket: [green-2] [green-2]
A bucket is added
  12:00:50  the gateway asked for 3 buckets, and the workers write 3
  12:00:50  look-up on each bucket: [green-2] [green-2] [green-2]
A worker that went silent is forgotten
  12:02:50  green-3 registers for api.example.com/invoices at epoch 2
  12:02:50  records stored: 1
  12:02:50  look-up on each bucket: [green-3] [green-3] [green-3]
`

func checkOutput(t *testing.T, addrs string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, addrs))
	require.Equal(t, want, out.String())
}

func TestInMemory(t *testing.T) { checkOutput(t, "") }

func TestOnRedis(t *testing.T) {
	server := redistest.Start(t)
	checkOutput(t, server.Addr())
	keys, err := server.Client().Keys(t.Context(), "*").Result()
	require.NoError(t, err)
	require.Empty(t, keys)
}

func TestOnCluster(t *testing.T) {
	addrs := redistest.StartCluster(t).Addrs()
	checkOutput(t, strings.Join(addrs, ","))
	checkOutput(t, addrs[0])
}

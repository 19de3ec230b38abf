package redisstore_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// lossyConn drops one reply when onLoss is set, and calls that before the client notices.
type lossyConn struct {
	*net.TCPConn
	onLoss *atomic.Pointer[func()]
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 && p[0] == ':' { // the script answers with an integer
		if meanwhile := c.onLoss.Swap(nil); meanwhile != nil {
			(*meanwhile)()
			_ = c.CloseRead() // so that later reads fail too
			return 0, io.EOF
		}
	}
	return n, err
}

func TestLostReplyIsNeverAConflict(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), redistest.Start(t)
	var onLoss atomic.Pointer[func()]
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return lossyConn{conn.(*net.TCPConn), &onLoss}, nil
	}})
	defer client.Close()
	put := func(version int64, keys ...string) (tx controller.Transaction) {
		for _, key := range keys {
			tx.Puts = append(tx.Puts, controller.Record{Key: key, Version: version})
		}
		return tx
	}

	for _, test := range []struct {
		name        string
		mine, rival controller.Transaction
		known       bool
	}{
		{"no rival", put(2, "a", "b"), controller.Transaction{}, true},
		{"one put overwritten", put(2, "a", "b"), put(3, "a"), true},
		{"all puts overwritten", put(2, "a", "b"), put(3, "a", "b"), false},
		{"only deletes", controller.Transaction{Deletes: []string{"a"}}, controller.Transaction{}, false},
	} {
		prefix := rand.Text()
		mine, rival := newStore(t, client, prefix), newStore(t, server.Client(), prefix)
		require.NoError(t, rival.Commit(ctx, "x", put(1, "a")))
		onLoss.Store(new(func() { require.NoError(t, rival.Commit(ctx, "x", test.rival)) }))
		test.mine.Conditions = []controller.Condition{{Key: "a", Version: 1}}

		err := mine.Commit(ctx, "x", test.mine)
		require.Nil(t, onLoss.Load(), "%s: the reply was not lost", test.name)
		if test.known {
			require.NoError(t, err, test.name)
		} else {
			require.NotErrorIs(t, err, controller.ErrConflict, test.name)
			require.ErrorContains(t, err, "may or may not", test.name)
		}
	}
}

package agent_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

func TestSwitchingProtocolsIsAnHTTPError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
		_, err = io.Copy(io.Discard, conn)
		assert.NoError(t, err, "the client must hang up")
	}))
	defer server.Close()
	client, err := agent.NewClient(agent.ClientConfig{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token)})
	require.NoError(t, err)
	requireStatus(t, endpoints[contract.ObservationV2Endpoint](t.Context(), client), 101)
}

// droppingListener can make the connections that it has accepted so far go silent, as a firewall that
// forgets them does.
type droppingListener struct {
	net.Listener
	accepted, dropped atomic.Int64
}

func (l *droppingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &droppableConn{Conn: conn, listener: l, number: l.accepted.Add(1)}, nil
}

func (l *droppingListener) dropAll() { l.dropped.Store(l.accepted.Load()) }

type droppableConn struct {
	net.Conn
	listener *droppingListener
	number   int64
}

func (c *droppableConn) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || c.number > c.listener.dropped.Load() {
			return n, err
		}
	}
}

func TestDroppedConnectionIsGivenUp(t *testing.T) {
	for name, tt := range map[string]struct {
		configure func(*agent.ClientConfig, *http.Transport)
		protocol  string
		timeouts  int
	}{
		"the application's transport": {func(c *agent.ClientConfig, h2 *http.Transport) { c.Transport = h2 }, "HTTP/2.0", 2},
		"TLSConfig":                   {func(c *agent.ClientConfig, h2 *http.Transport) { c.TLSConfig = h2.TLSClientConfig }, "HTTP/1.1", 1},
		"a wrapped transport":         {func(c *agent.ClientConfig, h2 *http.Transport) { c.Transport = transport(h2.RoundTrip) }, "HTTP/2.0", 2},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprintf(w, `{"accepted":true,"message":%q}`, r.Proto)
			}))
			listener := &droppingListener{Listener: server.Listener}
			server.Listener, server.EnableHTTP2 = listener, true
			server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
			server.StartTLS()
			defer server.Close()
			cfg := agent.ClientConfig{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token)}
			tt.configure(&cfg, server.Client().Transport.(*http.Transport))
			client, err := agent.NewClient(cfg)
			require.NoError(t, err)
			defer client.CloseIdleConnections()

			reply, err := client.SendSample(t.Context(), contract.NodeMetricsSample{})
			require.NoError(t, err)
			require.Equal(t, tt.protocol, reply.Message)

			listener.dropAll()
			for range tt.timeouts {
				ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
				_, err = client.SendSample(ctx, contract.NodeMetricsSample{})
				cancel()
				require.ErrorIs(t, err, context.DeadlineExceeded)
			}
			for range 5 {
				_, err = client.SendSample(t.Context(), contract.NodeMetricsSample{})
				require.NoError(t, err)
			}
			assert.LessOrEqual(t, listener.accepted.Load(), int64(3), "connections are kept alive again")
		})
	}
}

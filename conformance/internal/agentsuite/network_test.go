package agentsuite_test

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"
)

// network is loopback in memory, so that a whole run fits on the fake clock of testing/synctest.
type network struct {
	// stall is the longest that a busy machine holds up a request, and then its reply.
	stall time.Duration

	mu        sync.Mutex
	listeners map[string]*listener
	random    *rand.Rand
}

func newNetwork(stall time.Duration) *network {
	return &network{stall: stall, listeners: map[string]*listener{}, random: rand.New(rand.NewPCG(1, 2))}
}

// draw returns a duration from 0 to limit.
func (n *network) draw(limit time.Duration) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Duration(n.random.Int64N(int64(limit) + 1))
}

type listener struct {
	address net.Addr
	conns   chan net.Conn
	closed  context.Context
	close   context.CancelFunc
}

func (n *network) listen() (net.Listener, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := &listener{address: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1000 + len(n.listeners)}, conns: make(chan net.Conn)}
	l.closed, l.close = context.WithCancel(context.Background())
	n.listeners[l.address.String()] = l
	return l, nil
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	l := n.listeners[address]
	n.mu.Unlock()
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// transport returns the transport of one run of an agent.
func (n *network) transport() http.RoundTripper {
	inner := &http.Transport{DialContext: n.dial}
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		sleep(r.Context(), n.draw(n.stall))
		defer func() { sleep(r.Context(), n.draw(n.stall)) }()
		return inner.RoundTrip(r)
	})
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
